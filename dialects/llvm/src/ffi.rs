//! The functions of `cpp/`.

use std::ffi::{c_char, c_void};

use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef, LLVMValueRef};

#[repr(C)]
pub(crate) struct Failure {
    pub message: *mut c_char,
    pub line: u32,
    pub column: u32,
}

#[allow(improper_ctypes, reason = "LLVM's handles are opaque pointers")]
unsafe extern "C" {
    pub(crate) fn koptGuard(work: extern "C" fn(*mut c_void), state: *mut c_void) -> *const c_char;
    pub(crate) fn koptReadLlvm(
        context: LLVMContextRef,
        source: *const u8,
        size: usize,
        name: *const c_char,
        failure: *mut Failure,
    ) -> LLVMModuleRef;
    pub(crate) fn koptOmitBackEnds();
    pub(crate) fn koptPrintLlvm(module: LLVMModuleRef) -> *mut c_char;
    pub(crate) fn koptClearFastMath(module: LLVMModuleRef);
    pub(crate) fn koptPrepareForNvptx(module: LLVMModuleRef, forward_prefix: *const c_char);
    pub(crate) fn koptDefineIntegerResults(module: LLVMModuleRef);
    pub(crate) fn koptHasFunctionPointers(module: LLVMModuleRef) -> bool;
    pub(crate) fn koptCallDirectly(module: LLVMModuleRef);
    pub(crate) fn koptUnrolledSize(function: LLVMValueRef) -> u64;
    pub(crate) fn koptCutChains(module: LLVMModuleRef) -> bool;
    pub(crate) fn koptForwardAddresses(module: LLVMModuleRef) -> bool;
    pub(crate) fn koptWidenPointers(module: LLVMModuleRef) -> bool;
    pub(crate) fn koptNameRoundingModes(module: LLVMModuleRef, prefix: *const c_char);
    pub(crate) fn koptLeaveHeaders(module: LLVMModuleRef, marks: *const *const c_char, count: usize);
    pub(crate) fn koptApplyAnnotations(module: LLVMModuleRef);
    pub(crate) fn koptConstantBytes(constant: LLVMValueRef, bytes: *mut u8) -> bool;
    pub(crate) fn koptIntrinsicEffects(name: *const u8, length: usize, effects: *mut crate::Intrinsic) -> bool;
    pub(crate) fn koptMarkAssembly(module: LLVMModuleRef) -> *mut c_char;
    pub(crate) fn koptConstantAddress(
        module: LLVMModuleRef,
        constant: LLVMValueRef,
        variable: *mut LLVMValueRef,
        offset: *mut u64,
    ) -> bool;
}
