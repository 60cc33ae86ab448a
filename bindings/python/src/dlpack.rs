//! Reads the capsule that `__dlpack__` gives.
//!
//! The capsule is borrowed and never consumed, so its own destructor releases the array when Python drops it.

#![allow(unsafe_code, reason = "DLPack is a C interface")]

use std::{ffi::c_void, slice};

use pyo3::{exceptions::PyValueError, prelude::*, types::PyCapsule};

use crate::arguments::Array;

/// The bits of [`Versioned::flags`].
const READ_ONLY: u64 = 1;
const IS_COPIED: u64 = 2;

/// `DLTensor`, which is also the start of the unversioned `DLManagedTensor`.
#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device_type: i32,
    device_id: i32,
    rank: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const u64,
    /// In elements. Null stands for row-major.
    strides: *const i64,
    byte_offset: u64,
}

/// `DLManagedTensorVersioned`.
#[repr(C)]
struct Versioned {
    major: u32,
    minor: u32,
    manager: *mut c_void,
    deleter: *mut c_void,
    flags: u64,
    tensor: Tensor,
}

/// The array in a capsule. `is_read_only` is for producers that do not say so themselves.
#[pyfunction]
pub(crate) fn read_dlpack(capsule: &Bound<'_, PyCapsule>, is_read_only: bool) -> PyResult<Array> {
    let Ok(versioned) = capsule.pointer_checked(Some(c"dltensor_versioned")) else {
        // SAFETY: a capsule of this name holds this struct while it lives.
        return read(unsafe { capsule.pointer_checked(Some(c"dltensor"))?.cast().as_ref() }, is_read_only);
    };
    // SAFETY: every version of the struct starts with its major number.
    match unsafe { versioned.cast::<u32>().read() } {
        1 => {
            // SAFETY: that is this struct, and it lives as long as the capsule.
            let Versioned { flags, tensor, .. } = unsafe { versioned.cast().as_ref() };
            // What a kernel wrote to a copy would be lost.
            read(tensor, is_read_only || flags & (READ_ONLY | IS_COPIED) != 0)
        }
        major => Err(PyValueError::new_err(format!("it is of DLPack {major}, but kopt reads DLPack 1"))),
    }
}

fn read(tensor: &Tensor, is_read_only: bool) -> PyResult<Array> {
    let device = match tensor.device_type {
        // The host's memory, plain or pinned.
        1 | 3 => None,
        // A GPU's memory, plain or managed.
        2 | 13 => Some(u16::try_from(tensor.device_id)?),
        other => {
            return Err(PyValueError::new_err(format!("it is on DLPack's device type {other}, which is not CUDA")));
        }
    };
    if !tensor.bits.is_multiple_of(8) || tensor.lanes != 1 {
        return Err(PyValueError::new_err("its elements are vectors, or are not whole bytes"));
    }
    let dtype = match (tensor.code, tensor.bits) {
        (0, bits) => format!("int{bits}"),
        (1, bits) => format!("uint{bits}"),
        (2, bits) => format!("float{bits}"),
        (4, bits) => format!("bfloat{bits}"),
        (5, bits) => format!("complex{bits}"),
        (6, _) => "bool".to_owned(),
        _ => "void".to_owned(),
    };
    let (rank, item_bytes) = (usize::try_from(tensor.rank)?, tensor.bits / 8);
    // SAFETY: each is null, or has a number for each dimension.
    let (shape, strides) = unsafe { (numbers(tensor.shape, rank), numbers(tensor.strides, rank)) };
    let strides = strides.map(|all| all.iter().map(|stride| stride.saturating_mul(item_bytes.into())).collect());
    let address = (tensor.data.expose_provenance() as u64).wrapping_add(tensor.byte_offset);
    Array::new(address, device, &dtype, item_bytes.into(), shape.unwrap_or_default().into(), strides, is_read_only)
}

/// `start` must be null, or hold `count` items for `'a`.
unsafe fn numbers<'a, T>(start: *const T, count: usize) -> Option<&'a [T]> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { slice::from_raw_parts(start, count) })
}
