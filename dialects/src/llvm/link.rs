//! Linking libraries, and linkage.

use std::{iter::successors, ptr::null_mut};

use llvm_sys::{
    LLVMAttributeFunctionIndex, LLVMLinkage, bit_reader::LLVMGetBitcodeModuleInContext2, comdat::LLVMSetComdat,
    core::*, linker::LLVMLinkModules2, prelude::*,
};

use super::{Context, Function, Module, llvm, name_of, non_null};

impl Module<'_> {
    /// Marks every function for the `always-inline` pass, and lets all but the kernels be dropped after it.
    pub fn inline_into_kernels(&mut self) {
        let kind = |name: &str| llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
        let always = llvm!(LLVMCreateEnumAttribute(self.context.raw, kind("alwaysinline"), 0));
        for list in [c"llvm.used", c"llvm.compiler.used"] {
            if let Some(list) = non_null(llvm!(LLVMGetNamedGlobal(self.raw, list.as_ptr()))) {
                llvm!(LLVMDeleteGlobal(list));
            }
        }
        for function in self.definitions() {
            for obstacle in ["noinline", "optnone"] {
                llvm!(LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind(obstacle)));
            }
            llvm!(LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, always));
            llvm!(LLVMSetComdat(function, null_mut()));
            let is_kernel = Function::wrap(function).is_kernel();
            let linkage = if is_kernel { LLVMLinkage::LLVMExternalLinkage } else { LLVMLinkage::LLVMInternalLinkage };
            llvm!(LLVMSetLinkage(function, linkage));
            let first = llvm!(LLVMGetFirstUse(function));
            let live = |usage: LLVMUseRef| (!usage.is_null()).then_some(usage);
            for usage in successors(live(first), |&usage| live(llvm!(LLVMGetNextUse(usage)))) {
                if let Some(call) = non_null(llvm!(LLVMIsACallInst(LLVMGetUser(usage)))) {
                    llvm!(LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, kind("noinline")));
                }
            }
        }
    }

    /// Links what this module calls from a bitcode library.
    pub fn link_used(&mut self, bitcode: &[u8]) -> Result<(), String> {
        self.link_named(bitcode, &self.unresolved())
    }

    /// Links these functions from a bitcode library, as internal ones. What they do not use is never decoded.
    pub fn link_named(&mut self, bitcode: &[u8], names: &[String]) -> Result<(), String> {
        let mut raw = null_mut();
        // The module takes over the buffer.
        let failed =
            llvm!(LLVMGetBitcodeModuleInContext2(self.context.raw, Context::buffer(bitcode, "library"), &mut raw));
        self.context.check(failed != 0)?;
        let library = Module { raw, context: self.context };
        // The linker brings in an internal definition only if the library's own code uses it.
        let variables = library.globals().filter(|&global| llvm!(LLVMIsDeclaration(global)) == 0);
        for value in library.definitions().chain(variables) {
            let name = name_of(value);
            if !names.contains(&name) && !name.starts_with("llvm.") {
                llvm!(LLVMSetLinkage(value, LLVMLinkage::LLVMInternalLinkage));
            }
        }
        self.link(library)?;
        for function in self.definitions().filter(|&function| names.contains(&name_of(function))) {
            llvm!(LLVMSetLinkage(function, LLVMLinkage::LLVMInternalLinkage));
        }
        Ok(())
    }

    /// Makes integer arithmetic wrap in all functions but the kernels.
    pub fn wrap_outside_kernels(&mut self) {
        self.definitions().map(Function::wrap).filter(|it| !it.is_kernel()).for_each(Function::clear_overflow_flags);
    }

    /// Adds the definitions in IR text.
    pub fn link_text(&mut self, text: &str) -> Result<(), String> {
        self.link(self.context.parse(text.as_bytes(), "definitions")?)
    }

    fn link(&mut self, other: Module<'_>) -> Result<(), String> {
        llvm!(LLVMSetTarget(other.raw, LLVMGetTarget(self.raw)));
        llvm!(LLVMSetDataLayout(other.raw, LLVMGetDataLayoutStr(self.raw)));
        self.context.check(llvm!(LLVMLinkModules2(self.raw, other.into_raw())) != 0)
    }
}
