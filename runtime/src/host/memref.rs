//! A buffer as an MLIR `memref`.

use serde::{Deserialize, Serialize};

use super::{
    Buffer, Element,
    buffer::{allocate, offsets},
};

/// A `memref` type. A size, stride or offset that is dynamic is absent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MemRef {
    /// The type as MLIR writes it.
    #[serde(rename = "memref")]
    pub ty: String,
    /// The type of its elements, or of their components if they are vectors.
    pub element: Element,
    /// The vector length, if its elements are vectors.
    pub lanes: Option<u64>,
    /// The first element's distance from the pointer, in elements.
    pub offset: Option<i64>,
    /// The size of each dimension.
    pub sizes: Vec<Option<i64>>,
    /// The stride of each dimension, in elements.
    pub strides: Vec<Option<i64>>,
    /// Whether it is passed as one pointer.
    pub bare: bool,
}

/// Where an array's elements lie in the memory that the kernel gets.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Layout {
    /// The offset, sizes and strides of the descriptor.
    pub numbers: Vec<i64>,
    shape: Vec<u64>,
    /// In numbers, not in vectors.
    strides: Vec<i64>,
    start: i64,
    size: usize,
}

impl MemRef {
    /// A `memref` of rank 0.
    #[doc(hidden)]
    pub fn new(ty: String, element: Element) -> Self {
        Self { ty, element, lanes: None, offset: Some(0), sizes: Vec::new(), strides: Vec::new(), bare: false }
    }

    /// Lays out `buffer` as the type demands. What it leaves open is dense and row-major.
    pub(super) fn layout(&self, buffer: &Buffer) -> Result<Layout, String> {
        let wanted: Vec<_> = self.sizes.iter().copied().chain(self.lanes.map(|lanes| Some(lanes as i64))).collect();
        let fits = |(wanted, &side): (&Option<i64>, &u64)| wanted.is_none_or(|wanted| wanted as u64 == side);
        if !buffer.element.is_some_and(|element| element.can_stand_for(self.element))
            || wanted.len() != buffer.shape.len()
            || !wanted.iter().zip(&buffer.shape).all(fits)
        {
            let sides: Vec<_> = wanted.iter().map(|side| side.map_or("?".into(), |side| side.to_string())).collect();
            return Err(format!("it is {buffer}, but the memref needs {}[{}]", self.element, sides.join("x")));
        }

        let sizes: Vec<_> = buffer.shape[..self.sizes.len()].iter().map(|&side| side as i64).collect();
        let (mut strides, mut dense) = (vec![0; sizes.len()], 1i64);
        for dimension in (0..sizes.len()).rev() {
            strides[dimension] = self.strides[dimension].unwrap_or(dense);
            dense = dense.max(strides[dimension].saturating_abs().saturating_mul(sizes[dimension]));
        }
        let reach = |sign: i64| {
            let steps = sizes.iter().zip(&strides).filter(|(_, stride)| stride.signum() == sign);
            steps.fold(0i64, |sum, (size, stride)| sum.saturating_add((size - 1).max(0).saturating_mul(*stride)))
        };
        let offset = self.offset.unwrap_or(reach(-1).saturating_neg());
        if offset.saturating_add(reach(-1)) < 0 {
            return Err("the memref's layout reaches before its pointer".to_owned());
        }
        let pitch = self.lanes.unwrap_or(1).next_power_of_two() as i64;
        let count = if buffer.bytes.is_empty() { 0 } else { offset.saturating_add(reach(1)).saturating_add(1) };
        let scaled = strides.iter().map(|stride| stride.saturating_mul(pitch));
        Ok(Layout {
            shape: buffer.shape.clone(),
            strides: scaled.chain(self.lanes.map(|_| 1)).collect(),
            start: offset.saturating_mul(pitch),
            size: (count.saturating_mul(pitch) as usize).saturating_mul(self.element.size()),
            numbers: [vec![offset], sizes, strides].concat(),
        })
    }
}

impl Layout {
    /// Whether the array can be used as it is.
    pub fn is_dense(&self, buffer: &Buffer) -> bool {
        self.size == buffer.bytes.len() && self.places(1).enumerate().all(|(index, place)| index == place)
    }

    fn places(&self, element_size: usize) -> impl Iterator<Item = usize> {
        offsets(&self.shape, &self.strides).map(move |offset| (self.start + offset) as usize * element_size)
    }

    /// The memory that holds the array's elements in their places.
    pub fn scatter(&self, buffer: &Buffer) -> Result<Vec<u8>, String> {
        let (mut memory, size) = (allocate(self.size as u64)?, buffer.element.map_or(1, Element::size));
        for (bytes, place) in buffer.bytes.chunks(size).zip(self.places(size)) {
            memory[place..][..size].copy_from_slice(bytes);
        }
        Ok(memory)
    }

    /// The inverse of [`Self::scatter`].
    pub fn gather(&self, memory: &[u8], element_size: usize) -> Vec<u8> {
        self.places(element_size).flat_map(|place| &memory[place..][..element_size]).copied().collect()
    }
}
