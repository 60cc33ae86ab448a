//! LLVM modules: reading, linking, optimising, and emitting PTX.
//!
//! Every `unsafe` block here calls LLVM with handles that the borrowed context or module keeps alive.

#![allow(unsafe_code, reason = "this crate wraps the C API of LLVM")]

// It links LLVM.
extern crate mlir_sys;

mod calls;
mod constants;
mod convergence;
mod error;
mod excerpts;
mod ffi;
mod function;
mod guard;
mod intrinsic;
mod lines;
mod link;
mod newer;
mod normalize;
mod target;

use std::{
    borrow::Cow,
    cell::{Cell, RefCell},
    ffi::{CStr, CString, c_char, c_void},
    iter::successors,
    ptr::null_mut,
};

pub use self::target::*;
pub use constants::{ADDRESSES_SUFFIX, read_addresses};
pub use convergence::NEVER;
pub use error::{Error, LaunchError, Result};
pub use function::Function;
pub use intrinsic::Intrinsic;
use llvm_sys::{
    LLVMDiagnosticSeverity, LLVMModuleFlagBehavior, core::*, prelude::*, target::*, transforms::pass_builder::*,
};
pub use normalize::ROUNDED_TRUNCATION;

/// Calls LLVM with live handles; see the module's comment.
macro_rules! llvm {
    ($call:expr) => {
        // SAFETY: the handles are live, and the caller has checked their kinds.
        unsafe { $call }
    };
}
use llvm;

/// An LLVM context. Errors that LLVM reports are kept, where by default they would end the process.
pub struct Context {
    raw: LLVMContextRef,
    errors: Box<RefCell<Vec<String>>>,
    is_abandoned: Cell<bool>,
}

/// An LLVM module.
pub struct Module<'l> {
    raw: LLVMModuleRef,
    context: &'l Context,
}

/// Takes over a message that LLVM allocated.
fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    let text = llvm!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    llvm!(LLVMDisposeMessage(message));
    text
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

fn non_null(value: LLVMValueRef) -> Option<LLVMValueRef> {
    (!value.is_null()).then_some(value)
}

fn name_of(value: LLVMValueRef) -> String {
    let mut length = 0;
    let name = llvm!(LLVMGetValueName2(value, &mut length));
    let bytes = if length == 0 { &[] } else { llvm!(std::slice::from_raw_parts(name.cast(), length)) };
    String::from_utf8_lossy(bytes).into_owned()
}

impl Default for Context {
    fn default() -> Self {
        extern "C" fn keep(info: LLVMDiagnosticInfoRef, errors: *mut c_void) {
            if llvm!(LLVMGetDiagInfoSeverity(info)) == LLVMDiagnosticSeverity::LLVMDSError {
                let message = take_message(llvm!(LLVMGetDiagInfoDescription(info)));
                llvm!(&*errors.cast::<RefCell<Vec<String>>>()).borrow_mut().push(message);
            }
        }
        let context = Self { raw: llvm!(LLVMContextCreate()), errors: Box::default(), is_abandoned: Cell::new(false) };
        llvm!(LLVMContextSetDiagnosticHandler(context.raw, Some(keep), (&raw const *context.errors).cast_mut().cast()));
        context
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if !self.is_abandoned.get() {
            llvm!(LLVMContextDispose(self.raw));
        }
    }
}

impl Context {
    /// The handle, for MLIR's translation.
    pub fn raw(&self) -> LLVMContextRef {
        self.raw
    }

    fn check(&self, failed: bool) -> Result<()> {
        let errors = self.errors.take();
        if failed || !errors.is_empty() { Err(Error::Reported(errors.join("\n"))) } else { Ok(()) }
    }

    fn buffer(bytes: &[u8], name: &str) -> LLVMMemoryBufferRef {
        llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), c_string(name).as_ptr()))
    }

    /// Reads and verifies IR text or bitcode.
    pub fn parse(&self, bytes: &[u8], name: &str) -> Result<Module<'_>> {
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = bytes {
            return Err(Error::Utf16);
        }
        let is_text = !bytes.iter().take(16).any(|&byte| byte == 0);
        let bytes = if is_text { newer::respell(bytes) } else { bytes.into() };
        let (name, mut failure) = (c_string(name), ffi::Failure { message: null_mut(), line: 0, column: 0 });
        let place = &raw mut failure;
        let raw =
            self.guarded(|| llvm!(ffi::koptReadLlvm(self.raw, bytes.as_ptr(), bytes.len(), name.as_ptr(), place)))?;
        llvm!(Module::from_raw(self, raw)).ok_or_else(|| {
            let mut message = take_message(failure.message).trim().to_owned();
            if newer::is_to_blame(&bytes, matches!(bytes, Cow::Owned(_)), &message) {
                message += "; this looks like the IR of a later LLVM, and kopt reads that of LLVM 22";
            }
            match failure.line as usize {
                0 => Error::Reported(message),
                line => Error::Syntax { line, column: failure.column as usize, message },
            }
        })
    }
}

impl<'l> Module<'l> {
    /// Takes over a module.
    ///
    /// # Safety
    /// `raw` must be null, or a module of `context` that nothing else owns.
    pub unsafe fn from_raw(context: &'l Context, raw: LLVMModuleRef) -> Option<Self> {
        (!raw.is_null()).then(|| Self { raw, context })
    }

    /// Gives up the module.
    pub fn into_raw(self) -> LLVMModuleRef {
        std::mem::ManuallyDrop::new(self).raw
    }

    fn functions(&self) -> impl Iterator<Item = LLVMValueRef> {
        successors(non_null(llvm!(LLVMGetFirstFunction(self.raw))), |&value| {
            non_null(llvm!(LLVMGetNextFunction(value)))
        })
    }

    fn globals(&self) -> impl Iterator<Item = LLVMValueRef> {
        successors(non_null(llvm!(LLVMGetFirstGlobal(self.raw))), |&value| non_null(llvm!(LLVMGetNextGlobal(value))))
    }

    fn definitions(&self) -> impl Iterator<Item = LLVMValueRef> {
        self.functions().filter(|&function| llvm!(LLVMIsDeclaration(function)) == 0)
    }

    /// The target triple.
    pub fn triple(&self) -> String {
        llvm!(CStr::from_ptr(LLVMGetTarget(self.raw))).to_string_lossy().into_owned()
    }

    /// The names of the functions that are used but not defined, intrinsics aside.
    pub fn unresolved(&self) -> Vec<String> {
        self.declarations().into_iter().map(Function::name).filter(|name| !name.starts_with("llvm.")).collect()
    }

    /// The data layout, which may be empty.
    pub fn data_layout(&self) -> String {
        llvm!(CStr::from_ptr(LLVMGetDataLayoutStr(self.raw))).to_string_lossy().into_owned()
    }

    /// Whether the data layout is little-endian, has 64-bit pointers, and aligns each number to its size.
    pub fn has_natural_layout(&self) -> bool {
        let (layout, context) = (llvm!(LLVMGetModuleDataLayout(self.raw)), self.context.raw);
        let integers = [8, 16, 32, 64].map(|bits| llvm!(LLVMIntTypeInContext(context, bits)));
        let floats =
            [LLVMHalfTypeInContext, LLVMFloatTypeInContext, LLVMDoubleTypeInContext].map(|make| llvm!(make(context)));
        let vectors = [2, 4, 8, 16, 32, 64, 128].map(|bytes| llvm!(LLVMVectorType(integers[0], bytes)));
        let pointers = [0, 1, 2, 3, 4, 5].map(|space| llvm!(LLVMPointerTypeInContext(context, space)));
        let wrapped = llvm!(LLVMStructTypeInContext(context, [integers[0]].as_mut_ptr(), 1, 0));
        let is_aligned =
            |&ty: &_| llvm!(u64::from(LLVMABIAlignmentOfType(layout, ty)) == LLVMStoreSizeOfType(layout, ty));
        llvm!(LLVMByteOrder(layout)) == LLVMByteOrdering::LLVMLittleEndian
            && [&integers[..], &floats, &vectors, &pointers, &[wrapped]].concat().iter().all(is_aligned)
            && pointers.into_iter().all(|ty| llvm!(LLVMStoreSizeOfType(layout, ty)) == 8)
    }

    /// Whether it has code that must run before any kernel.
    pub fn has_constructors(&self) -> bool {
        let list = non_null(llvm!(LLVMGetNamedGlobal(self.raw, c"llvm.global_ctors".as_ptr())));
        list.is_some_and(|list| llvm!(LLVMGetArrayLength2(LLVMGlobalGetValueType(list))) > 0)
    }

    /// Sets the target triple.
    pub fn set_triple(&mut self, triple: &str) {
        llvm!(LLVMSetTarget(self.raw, c_string(triple).as_ptr()));
    }

    /// Sets the data layout, from text that is known to be right.
    pub fn set_data_layout(&mut self, layout: &str) {
        llvm!(LLVMSetDataLayout(self.raw, c_string(layout).as_ptr()));
    }

    /// Takes the fast-math flags off every instruction.
    pub fn clear_fast_math(&mut self) {
        llvm!(ffi::koptClearFastMath(self.raw));
    }

    /// Whether it has metadata or a module flag of this name.
    pub fn declares(&self, name: &str) -> bool {
        let (text, length) = (name.as_ptr().cast(), name.len());
        llvm!(
            !LLVMGetNamedMetadata(self.raw, text, length).is_null()
                || !LLVMGetModuleFlag(self.raw, text, length).is_null()
        )
    }

    /// Gives each integer division, and each conversion of a float, a result for all operands.
    pub fn define_integer_results(&mut self) {
        llvm!(ffi::koptDefineIntegerResults(self.raw));
    }

    /// Adds fast-math flags, by LLVM's bits, to every instruction that takes them.
    pub fn add_fast_math(&mut self, flags: u32) {
        let instructions = self.definitions().flat_map(|function| Function::wrap(function).instructions());
        for instruction in instructions.filter(|&it| llvm!(LLVMCanValueUseFastMathFlags(it)) != 0) {
            llvm!(LLVMSetFastMathFlags(instruction, flags | LLVMGetFastMathFlags(instruction)));
        }
    }

    /// Sets a numeric module flag.
    pub fn set_flag(&mut self, name: &str, number: u32) {
        let value =
            llvm!(LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(self.context.raw), number.into(), 0)));
        let behaviour = LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorOverride;
        llvm!(LLVMAddModuleFlag(self.raw, behaviour, name.as_ptr().cast(), name.len(), value));
    }

    /// Runs passes, written as for `opt -passes=`.
    pub fn run_passes(&mut self, passes: &str, target: Option<&Target>) -> Result<()> {
        let options = llvm!(LLVMCreatePassBuilderOptions());
        // kopt decides what is wide.
        llvm!(LLVMPassBuilderOptionsSetLoopVectorization(options, 0));
        llvm!(LLVMPassBuilderOptionsSetSLPVectorization(options, 0));
        let machine = target.map_or(null_mut(), Target::raw);
        let passes = c_string(passes);
        let error = self.context.guarded(|| llvm!(LLVMRunPasses(self.raw, passes.as_ptr(), machine, options)))?;
        llvm!(LLVMDisposePassBuilderOptions(options));
        error::check(error).and_then(|()| self.context.check(false))
    }

    /// The module as text.
    pub fn print(&self) -> String {
        // The order of uses can change the code that LLVM makes, and its C API does not print that.
        take_message(llvm!(ffi::koptPrintLlvm(self.raw)))
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        if !self.context.is_abandoned.get() {
            llvm!(LLVMDisposeModule(self.raw));
        }
    }
}
