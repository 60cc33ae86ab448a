//! Where an array lies, whichever library owns it.

#![allow(unsafe_code, reason = "it reads the memory of other libraries")]

use std::{fmt, ops::Range, ptr};

use kopt::runtime::host::Element;
use pyo3::{exceptions::PyValueError, prelude::*};

/// A view of memory. Whoever makes one keeps the memory alive until the launch has returned.
#[pyclass(frozen, skip_from_py_object, module = "kopt._native")]
#[derive(Clone)]
pub(crate) struct Array {
    /// Of the element whose indices are all 0.
    pub address: u64,
    /// The ordinal of its GPU. It is absent for the host.
    pub device: Option<u16>,
    /// It is absent for records, and for numbers that kopt has no type for.
    pub element: Option<Element>,
    pub item_bytes: u64,
    pub shape: Vec<u64>,
    /// In bytes.
    pub strides: Vec<i64>,
    pub is_read_only: bool,
    /// The addresses from its lowest byte to its highest.
    pub span: Range<u64>,
}

#[pymethods]
impl Array {
    /// `dtype` is a name of NumPy's. `strides` are in bytes, and row-major if absent.
    #[new]
    pub fn new(
        address: u64,
        device: Option<u16>,
        dtype: &str,
        mut item_bytes: u64,
        mut shape: Vec<u64>,
        strides: Option<Vec<i64>>,
        is_read_only: bool,
    ) -> PyResult<Self> {
        let mut strides = strides.unwrap_or_else(|| dense_strides(&shape, item_bytes));
        if dtype.starts_with("complex") {
            item_bytes /= 2;
            shape.push(2);
            strides.push(item_bytes as i64);
        }
        let span = span(address, item_bytes, &shape, &strides).filter(|_| shape.len() == strides.len());
        let span = span.ok_or_else(|| PyValueError::new_err("its shape and strides describe no memory"))?;
        let element = element_named(dtype).filter(|element| element.size() as u64 == item_bytes);
        Ok(Self { address, device, element, item_bytes, shape, strides, is_read_only, span })
    }
}

impl Array {
    /// Whether it is row-major with no gaps.
    pub fn is_contiguous(&self) -> bool {
        let mut dense = self.item_bytes;
        let fits = |(&side, &stride): (&u64, &i64)| {
            let expected = dense;
            dense = expected.saturating_mul(side);
            side == 1 || stride as u64 == expected
        };
        self.span.is_empty() || self.shape.iter().zip(&self.strides).rev().all(fits)
    }

    /// Whether a kernel takes its elements where it wants these. A kernel's integers have no sign, and NumPy has no
    /// `bf16` of its own.
    pub fn holds(&self, wanted: Element) -> bool {
        self.element.is_some_and(|given| {
            let are_bits = !given.is_float() && (!wanted.is_float() || wanted == Element::BF16);
            given == wanted || are_bits && given.size() == wanted.size()
        })
    }

    /// Copies the bytes of its span, which must be on the host.
    pub fn read_span(&self, to: &mut [u8]) {
        assert!(self.device.is_none() && to.len() as u64 == self.span.end - self.span.start);
        if !to.is_empty() {
            // SAFETY: the owner keeps the span alive, and it is as long as the slice.
            unsafe { ptr::copy(ptr::with_exposed_provenance(self.span.start as usize), to.as_mut_ptr(), to.len()) }
        }
    }

    /// Overwrites bytes of its span, from `offset` on. It must be on the host, and writable.
    pub fn write_span(&self, offset: usize, bytes: &[u8]) {
        let start = self.span.start as usize + offset;
        assert!(self.device.is_none() && !self.is_read_only && start + bytes.len() <= self.span.end as usize);
        // SAFETY: the owner keeps the span alive and lets it be written, and the bytes lie within it.
        unsafe { ptr::copy(bytes.as_ptr(), ptr::with_exposed_provenance_mut(start), bytes.len()) }
    }

    /// Its elements in row-major order. It must be on the host.
    pub fn gather(&self) -> Vec<u8> {
        let mut memory = vec![0; (self.span.end - self.span.start) as usize];
        self.read_span(&mut memory);
        if self.is_contiguous() {
            return memory;
        }
        let mut offsets = vec![(self.address - self.span.start) as i64];
        for (&side, &stride) in self.shape.iter().zip(&self.strides) {
            let along = |start| (0..side as i64).map(move |index| start + index * stride);
            offsets = offsets.into_iter().flat_map(along).collect();
        }
        offsets.into_iter().flat_map(|offset| &memory[offset as usize..][..self.item_bytes as usize]).copied().collect()
    }
}

/// Its type, as in `f32[4x8]`.
impl fmt::Display for Array {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sides: Vec<_> = self.shape.iter().map(u64::to_string).collect();
        let item = self.element.map_or(format!("({} bytes)", self.item_bytes), |element| element.to_string());
        write!(formatter, "{item}[{}]", sides.join("x"))
    }
}

fn dense_strides(shape: &[u64], item_bytes: u64) -> Vec<i64> {
    let (mut strides, mut dense) = (vec![0; shape.len()], item_bytes);
    for (stride, &side) in strides.iter_mut().zip(shape).rev() {
        *stride = dense as i64;
        dense = dense.saturating_mul(side.max(1));
    }
    strides
}

fn span(address: u64, item_bytes: u64, shape: &[u64], strides: &[i64]) -> Option<Range<u64>> {
    if shape.contains(&0) {
        return Some(address..address);
    }
    let mut span = address..address.checked_add(item_bytes)?;
    for (&side, &stride) in shape.iter().zip(strides) {
        let end = if stride < 0 { &mut span.start } else { &mut span.end };
        *end = end.checked_add_signed(stride.checked_mul((side - 1).try_into().ok()?)?)?;
    }
    (address != 0).then_some(span)
}

fn element_named(dtype: &str) -> Option<Element> {
    use Element::*;
    Some(match dtype {
        "bool" => Bool,
        "int8" => I8,
        "int16" => I16,
        "int32" => I32,
        "int64" => I64,
        "uint8" => U8,
        "uint16" => U16,
        "uint32" => U32,
        "uint64" => U64,
        "float16" | "complex32" => F16,
        "bfloat16" => BF16,
        "float32" | "complex64" => F32,
        "float64" | "complex128" => F64,
        _ => return None,
    })
}
