//! The part of a bitcode library that some functions need, kept for the whole process. Even a lazy reader decodes every
//! declaration, which for libdevice takes a tenth of a small compilation, and for libclc several times the whole.

use std::{
    collections::HashMap,
    ptr::null_mut,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use llvm_sys::{
    LLVMLinkage, bit_reader::LLVMGetBitcodeModuleInContext2, bit_writer::LLVMWriteBitcodeToMemoryBuffer, core::*,
};

use super::{Context, Module, Result, llvm, name_of};

const MAX_LIBRARIES: usize = 4;
const MAX_EXCERPTS: usize = 256;

struct Library {
    bitcode: Vec<u8>,
    excerpts: HashMap<Vec<String>, Arc<[u8]>>,
}

fn libraries() -> MutexGuard<'static, Vec<Library>> {
    static LIBRARIES: Mutex<Vec<Library>> = Mutex::new(Vec::new());
    LIBRARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Bitcode in which these functions are external, and all that they use is internal.
pub(crate) fn of(bitcode: &[u8], names: &[String]) -> Result<Arc<[u8]>> {
    let mut names = names.to_vec();
    names.sort();
    let known = libraries().iter().find(|it| it.bitcode == bitcode).and_then(|it| it.excerpts.get(&names).cloned());
    if let Some(known) = known {
        return Ok(known);
    }
    let excerpt = cut(bitcode, &names)?;
    let mut libraries = libraries();
    let position = libraries.iter().position(|it| it.bitcode == bitcode).unwrap_or_else(|| {
        libraries.truncate(MAX_LIBRARIES - 1);
        libraries.insert(0, Library { bitcode: bitcode.into(), excerpts: HashMap::new() });
        0
    });
    let excerpts = &mut libraries[position].excerpts;
    if excerpts.len() == MAX_EXCERPTS {
        excerpts.clear();
    }
    excerpts.insert(names, Arc::clone(&excerpt));
    Ok(excerpt)
}

/// A module whose functions are decoded only when they are linked.
pub(crate) fn read_lazily<'l>(context: &'l Context, bitcode: &[u8]) -> Result<Module<'l>> {
    let mut raw = null_mut();
    // The module takes over the buffer.
    let failed = llvm!(LLVMGetBitcodeModuleInContext2(context.raw, Context::buffer(bitcode, "library"), &mut raw));
    context.check(failed != 0).map(|()| Module { raw, context })
}

fn cut(bitcode: &[u8], names: &[String]) -> Result<Arc<[u8]>> {
    let context = Context::default();
    let library = read_lazily(&context, bitcode)?;
    // The linker brings in an internal definition only if the library's own code uses it.
    let variables = library.globals().filter(|&global| llvm!(LLVMIsDeclaration(global)) == 0);
    for value in library.definitions().chain(variables) {
        let name = name_of(value);
        if names.contains(&name) {
            llvm!(LLVMSetLinkage(value, LLVMLinkage::LLVMExternalLinkage));
        } else if !name.starts_with("llvm.") {
            llvm!(LLVMSetLinkage(value, LLVMLinkage::LLVMInternalLinkage));
        }
    }
    let raw = llvm!(LLVMModuleCreateWithNameInContext(c"library".as_ptr(), context.raw));
    let mut excerpt = Module { raw, context: &context };
    excerpt.set_triple(&library.triple());
    excerpt.set_data_layout(&library.data_layout());
    excerpt.link(library)?;

    let buffer = llvm!(LLVMWriteBitcodeToMemoryBuffer(excerpt.raw));
    let bytes = llvm!(std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer))).into();
    llvm!(LLVMDisposeMemoryBuffer(buffer));
    Ok(bytes)
}
