//! Arrays in the host's memory.

use std::fmt;

use super::{Element, npy::Stored};

/// An array in row-major order, little-endian.
#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    pub(super) element: Option<Element>,
    pub(super) shape: Vec<u64>,
    pub(super) bytes: Vec<u8>,
    /// Its type in a `.npy` file.
    pub(super) stored: Stored,
}

/// As in NumPy.
const MAX_DIMENSIONS: usize = 64;

/// Zeroed bytes, unless the machine cannot give that many.
pub(super) fn allocate(size: u64) -> Result<Vec<u8>, String> {
    let size = usize::try_from(size).ok().filter(|&size| Vec::<u8>::new().try_reserve_exact(size).is_ok());
    size.map(|size| vec![0; size]).ok_or_else(|| "it is too large for this machine's memory".to_owned())
}

/// The size of an array. As in NumPy, a shape is refused if it would be too large without its zeros.
pub(super) fn byte_size(item: usize, shape: &[u64]) -> Result<u64, String> {
    if shape.len() > MAX_DIMENSIONS {
        return Err(format!("it has {} dimensions, but the limit is {MAX_DIMENSIONS}", shape.len()));
    }
    let factors = || shape.iter().copied().chain([item as u64]);
    let bound = factors().try_fold(1i64, |total, side| total.checked_mul(side.max(1).try_into().ok()?));
    bound.map(|_| factors().product()).ok_or_else(|| "its shape is too large".to_owned())
}

/// Each element's distance from the first, in row-major order.
pub(super) fn offsets<'s>(shape: &'s [u64], strides: &'s [i64]) -> impl Iterator<Item = i64> + 's {
    (0..shape.iter().product::<u64>()).map(move |mut rest| {
        let term = |(&side, &stride): (&u64, &i64)| {
            let index = rest % side;
            rest /= side;
            index as i64 * stride
        };
        shape.iter().zip(strides).rev().map(term).sum()
    })
}

impl Buffer {
    /// An array of zeros.
    pub fn zeros(element: Element, shape: &[u64]) -> Result<Self, String> {
        let bytes = allocate(byte_size(element.size(), shape)?)?;
        Ok(Self { element: Some(element), shape: shape.into(), bytes, stored: Stored::of(element) })
    }

    /// An array whose elements, counted in row-major order, have these bits.
    pub fn from_fn(element: Element, shape: &[u64], mut bits: impl FnMut(usize) -> u64) -> Result<Self, String> {
        let mut buffer = Self::zeros(element, shape)?;
        for (index, bytes) in buffer.bytes.chunks_exact_mut(element.size()).enumerate() {
            bytes.copy_from_slice(&bits(index).to_le_bytes()[..bytes.len()]);
        }
        Ok(buffer)
    }

    /// Its type of element. A buffer of records or complex numbers has none.
    pub fn element(&self) -> Option<Element> {
        self.element
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// Its contents.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The bits of each element, or each byte if it has no type of element.
    pub fn bits(&self) -> impl ExactSizeIterator<Item = u64> {
        let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
        self.bytes.chunks_exact(self.element.map_or(1, Element::size)).map(word)
    }
}

/// Its type, as in `f32[4x8]`.
impl fmt::Display for Buffer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sides: Vec<_> = self.shape.iter().map(u64::to_string).collect();
        match self.element {
            Some(element) => write!(formatter, "{element}[{}]", sides.join("x")),
            None => write!(formatter, "bytes[{}]", self.bytes.len()),
        }
    }
}
