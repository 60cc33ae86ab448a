//! The functions of `cpp/`, and strings across the C boundary.

use std::ffi::c_void;

use mlir_sys::*;

pub(crate) type RunPass = unsafe extern "C" fn(*const c_void, MlirOperation, *const MlirStringRef) -> bool;

/// A scalar or a vector of one dimension, as `queries.cpp` describes it.
#[repr(C)]
pub(crate) struct TypeParts {
    /// The position of its case in [`Scalar`](crate::Scalar).
    pub scalar: u32,
    /// An integer's bits, or a pointer's address space.
    pub detail: u32,
    /// Negative for a scalar.
    pub length: i64,
}

/// Writes as many of an operation's values as there is room for, and returns how many there are.
pub(crate) type FillValues = unsafe extern "C" fn(MlirOperation, *mut MlirValue, usize) -> usize;

pub(crate) type Visit = unsafe extern "C" fn(MlirOperation, *mut c_void);

unsafe extern "C" {
    pub(crate) fn koptTypeParts(ty: MlirType) -> TypeParts;
    pub(crate) fn koptValueTypeParts(value: MlirValue) -> TypeParts;
    pub(crate) fn koptClass(op: MlirOperation) -> *const c_void;
    pub(crate) fn koptDefinition(value: MlirValue) -> MlirOperation;
    pub(crate) fn koptOperands(op: MlirOperation, out: *mut MlirValue, room: usize) -> usize;
    pub(crate) fn koptResults(op: MlirOperation, out: *mut MlirValue, room: usize) -> usize;
    pub(crate) fn koptWalk(block: MlirBlock, is_deep: bool, visit: Visit, state: *mut c_void);
    pub(crate) fn koptCopy(
        op: MlirOperation,
        location: MlirLocation,
        operands: *const MlirValue,
        operand_count: usize,
        results: *const MlirType,
        result_count: usize,
    ) -> MlirOperation;
    pub(crate) fn koptInsertDialects(registry: MlirDialectRegistry);
    pub(crate) fn koptPointerType(context: MlirContext, is_simt: bool, space: u32) -> MlirType;
    pub(crate) fn koptRegisterPass(
        name: MlirStringRef,
        summary: MlirStringRef,
        options: *const MlirStringRef,
        option_count: usize,
        definition: *const c_void,
        run: RunPass,
    );
    pub(crate) fn koptIsPassRegistered(name: MlirStringRef) -> bool;
    pub(crate) fn koptOrderUses(root: MlirOperation);
    pub(crate) fn koptParse(context: MlirContext, source: MlirStringRef, name: MlirStringRef) -> MlirModule;
    pub(crate) fn koptImportLlvm(context: MlirContext, module: *mut c_void) -> MlirModule;
    pub(crate) fn koptCanonicalize(root: MlirOperation);
    pub(crate) fn koptIsPure(op: MlirOperation) -> bool;
    pub(crate) fn koptIsEffectFree(op: MlirOperation) -> bool;
    pub(crate) fn koptIsDead(op: MlirOperation) -> bool;
    pub(crate) fn koptDropReferences(op: MlirOperation);
    pub(crate) fn koptFlags(op: MlirOperation) -> u32;
    pub(crate) fn koptSetFlags(op: MlirOperation, flags: u32);
    pub(crate) fn koptAttributeBits(attribute: MlirAttribute, bits: *mut u64) -> bool;
    pub(crate) fn koptAttributeFromBits(ty: MlirType, bits: u64) -> MlirAttribute;
    pub(crate) fn koptDenseElement(attribute: MlirAttribute, index: u64) -> MlirAttribute;
    pub(crate) fn koptLlvmArrayLength(ty: MlirType) -> i64;
    pub(crate) fn koptStrides(ty: MlirType, strides: *mut i64, offset: *mut i64) -> bool;
}

/// Lends bytes to C for the length of a call.
pub(crate) fn lend(bytes: &(impl AsRef<[u8]> + ?Sized)) -> MlirStringRef {
    let bytes = bytes.as_ref();
    MlirStringRef { data: bytes.as_ptr().cast(), length: bytes.len() }
}

/// # Safety
/// `string` must stay valid for `'a`. An empty one may have a null pointer.
pub(crate) unsafe fn bytes<'a>(string: MlirStringRef) -> &'a [u8] {
    if string.length == 0 {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(string.data.cast(), string.length) }
}

/// The text that a C function sends, piece by piece, to the callback and state that `print` hands it.
pub(crate) fn printed(print: impl FnOnce(MlirStringCallback, *mut c_void)) -> String {
    unsafe extern "C" fn append(piece: MlirStringRef, text: *mut c_void) {
        // SAFETY: `text` is the vector below, and `piece` lasts for this call.
        unsafe { (*text.cast::<Vec<u8>>()).extend_from_slice(bytes(piece)) }
    }
    let mut text = Vec::new();
    print(Some(append), (&raw mut text).cast());
    String::from_utf8_lossy(&text).into_owned()
}
