//! Copies of the host's arrays, for the simulator or a GPU to work on. Arrays that overlap share one copy.

use std::ops::Range;

use kopt::runtime::Argument;

use crate::{arguments::Binding, errors::Error};

/// Arrays that share a copy keep their addresses modulo this, which is the size of the widest access.
const SHARED_ALIGNMENT: u64 = 32;

/// Unchanged bytes are skipped this many at a time.
const CHUNK_BYTES: usize = 4096;

pub(crate) struct Staging<'b> {
    binding: &'b Binding<'b>,
    /// For each array, its buffer and its bytes there.
    pub places: Vec<(usize, Range<usize>)>,
    /// The buffers as the launch finds them.
    pub buffers: Vec<Vec<u8>>,
}

impl<'b> Staging<'b> {
    pub fn new(binding: &'b Binding<'b>) -> Result<Self, Error> {
        let (places, lengths) = lay_out(binding);
        let mut buffers = lengths.into_iter().map(zeros).collect::<Result<Vec<_>, _>>()?;
        for ((_, array), (buffer, bytes)) in binding.arrays.iter().zip(&places) {
            array.read_span(&mut buffers[*buffer][bytes.clone()]);
        }
        Ok(Self { binding, places, buffers })
    }

    /// The launch's arguments, with pointers into the buffers.
    pub fn arguments(&self) -> Vec<Argument> {
        let moved = |argument: &Argument| match *argument {
            Argument::Pointer { buffer: array, offset } => {
                let (buffer, ref bytes) = self.places[array];
                Argument::Pointer { buffer, offset: offset.wrapping_add(bytes.start as u64) }
            }
            _ => argument.clone(),
        };
        self.binding.arguments.iter().map(moved).collect()
    }

    /// For each buffer, the position of the first argument that lies in it.
    pub fn owners(&self) -> impl Iterator<Item = usize> {
        let owner = |buffer| self.places.iter().position(|place| place.0 == buffer).expect("each buffer has an array");
        (0..self.buffers.len()).map(move |buffer| self.binding.arrays[owner(buffer)].0)
    }

    /// Writes the bytes that the kernel changed, and no others: the gaps of a strided array are not its own.
    pub fn write_back(&self, results: &[Vec<u8>]) {
        let arrays = self.binding.arrays.iter().map(|(_, array)| array).zip(&self.places);
        for (array, (buffer, bytes)) in arrays.filter(|(array, _)| !array.is_read_only) {
            let [old, new] = [&self.buffers[..], results].map(|all| all[*buffer][bytes.clone()].chunks(CHUNK_BYTES));
            for (number, (old, new)) in old.zip(new).enumerate().filter(|(_, (old, new))| old != new) {
                let changed = (0..new.len()).filter(|&at| old[at] != new[at]);
                changed.for_each(|at| array.write_span(number * CHUNK_BYTES + at, &new[at..=at]));
            }
        }
    }
}

/// Each array's buffer and bytes, and each buffer's length.
fn lay_out(binding: &Binding<'_>) -> (Vec<(usize, Range<usize>)>, Vec<usize>) {
    let span = |array: usize| &binding.arrays[array].1.span;
    let mut order: Vec<_> = (0..binding.arrays.len()).collect();
    order.sort_by_key(|&array| span(array).start);
    let mut groups: Vec<(Range<u64>, Vec<usize>)> = Vec::new();
    for array in order {
        match groups.last_mut() {
            Some((whole, members)) if span(array).start < whole.end => {
                whole.end = whole.end.max(span(array).end);
                members.push(array);
            }
            _ => groups.push((span(array).clone(), vec![array])),
        }
    }
    let (mut places, mut lengths) = (vec![(0, 0..0); binding.arrays.len()], Vec::new());
    for (buffer, (whole, members)) in groups.into_iter().enumerate() {
        let start_together = members.iter().all(|&array| span(array).start == whole.start);
        let origin = whole.start - if start_together { 0 } else { whole.start % SHARED_ALIGNMENT };
        for array in members {
            places[array] = (buffer, (span(array).start - origin) as usize..(span(array).end - origin) as usize);
        }
        lengths.push((whole.end - origin) as usize);
    }
    (places, lengths)
}

fn zeros(length: usize) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length).map_err(|_| Error::Launch(format!("cannot allocate {length} bytes")))?;
    bytes.resize(length, 0);
    Ok(bytes)
}
