//! Objects in memory. The high bits of an address name its object, so a stray access hits no other.

use std::mem::take;

use kopt_dialects::{Keyword, Op, Space};
use kopt_runtime::Argument;
use rustc_hash::FxHashMap;

use crate::{
    Tolerance,
    datum::{Cause, Datum, Uncertainty},
    error_bound::ErrorBound,
};

const OBJECT_SHIFT: u32 = 40;

/// A larger object of the kernel's own is refused.
const MAX_BYTES: u64 = 1 << 30;

pub(crate) struct Object<'a> {
    name: String,
    space: Space,
    address: u64,
    bytes: Vec<u8>,
    /// Whether nothing has written each byte. Empty if the object started with contents.
    unwritten: Vec<bool>,
    uncertainties: FxHashMap<u64, Stored<'a>>,
}

/// The uncertain value that a byte is part of.
#[derive(Clone, Copy)]
struct Stored<'a> {
    start: u64,
    size: u64,
    uncertainty: Uncertainty<'a>,
}

/// The buffers come first, then the objects that last for the launch, then those of the running block.
#[derive(Default)]
pub(crate) struct Memory<'a> {
    objects: Vec<Object<'a>>,
}

impl<'a> Memory<'a> {
    /// Returns its address, which has the alignment `align` and no more, unless that is 0.
    pub fn add(&mut self, name: String, space: Space, align: u64, bytes: Vec<u8>) -> u64 {
        let address = Argument::simulated_address(self.objects.len()) + align;
        self.objects.push(Object {
            name,
            space,
            address,
            bytes,
            unwritten: Vec::new(),
            uncertainties: FxHashMap::default(),
        });
        address
    }

    /// Adds an object that starts as zeros, or undefined if it is shared or private.
    pub fn reserve(&mut self, name: String, space: Space, align: u64, size: u64) -> Result<u64, TooLarge> {
        if size > MAX_BYTES {
            return Err(TooLarge { name, size });
        }
        let address = self.add(name, space, align, vec![0; size as usize]);
        if let (Space::Shared | Space::Private, Some(object)) = (space, self.objects.last_mut()) {
            object.unwritten = vec![true; size as usize];
        }
        Ok(address)
    }

    /// Adds the address of an object to the eight bytes at `slot`, which lie in a named object.
    pub fn relocate(&mut self, slot: u64, address: u64) {
        let (object, offset) = self.locate(slot, 8, Space::Generic, false).expect("the verifier checks the offset");
        let bytes = object.bytes[offset as usize..].first_chunk_mut().expect("the slot has eight bytes");
        *bytes = u64::from_le_bytes(*bytes).wrapping_add(address).to_le_bytes();
    }

    pub fn count(&self) -> usize {
        self.objects.len()
    }

    /// Frees all but the first `count` objects.
    pub fn truncate(&mut self, count: usize) {
        self.objects.truncate(count);
    }

    /// Takes out a buffer's bytes, and how they may differ.
    pub fn take(&mut self, buffer: usize) -> (Vec<u8>, FxHashMap<u64, Tolerance>) {
        let object = &mut self.objects[buffer];
        let tolerance = |offset: u64, stored: &Stored<'a>| match stored.uncertainty {
            Uncertainty::Undefined(..) => Tolerance::Undefined,
            Uncertainty::Rounded(ErrorBound { undefined_half: Some((side, _)), .. })
                if (offset - stored.start) / 2 == u64::from(side) =>
            {
                Tolerance::Undefined
            }
            Uncertainty::Rounded(error_bound) => {
                // A pair holds two floats.
                let start = offset - (offset - stored.start) % error_bound.element.size() as u64;
                Tolerance::Float { start, element: error_bound.element, error: error_bound.error }
            }
            _ => Tolerance::Any,
        };
        let doubtful = object.uncertainties.iter().filter(|(_, stored)| !stored.uncertainty.has_fixed_bits());
        let tolerances = doubtful.map(|(&offset, stored)| (offset, tolerance(offset, stored))).collect();
        (take(&mut object.bytes), tolerances)
    }

    /// The object that an access lies in, and the access's offset there.
    pub fn locate(
        &mut self,
        address: u64,
        size: u64,
        space: Space,
        writes: bool,
    ) -> Result<(&mut Object<'a>, u64), BadAccess> {
        let nearest = address.wrapping_sub(Argument::simulated_address(0)).wrapping_add(1 << (OBJECT_SHIFT - 1));
        let Some(object) = self.objects.get_mut((nearest >> OBJECT_SHIFT) as usize) else {
            return Err(BadAccess::NoObject(address));
        };
        let (offset, length, name) = (address.wrapping_sub(object.address), object.bytes.len() as u64, &object.name);
        if offset > length || size > length - offset {
            return Err(BadAccess::OutOfBounds { name: name.clone(), size, offset: offset as i64, length });
        }
        let is_global = |space| matches!(space, Space::Global | Space::Constant);
        if space != Space::Generic && space != object.space && !(is_global(space) && is_global(object.space)) {
            return Err(BadAccess::Space { name: name.clone(), pointer: space, object: object.space });
        }
        if writes && object.space == Space::Constant {
            return Err(BadAccess::Constant(name.clone()));
        }
        Ok((object, offset))
    }
}

impl<'a> Object<'a> {
    /// Whether it outlives the block.
    pub fn is_global(&self) -> bool {
        self.space == Space::Global
    }

    pub fn read(&self, start: u64, size: u64, reader: Op<'a>) -> Datum<'a> {
        let range = start as usize..(start + size) as usize;
        let bits = self.bytes[range.clone()].iter().rev().fold(0, |high, &byte| high << 8 | u128::from(byte));
        let unwritten = self.unwritten.get(range).unwrap_or_default();
        if unwritten.contains(&true) {
            let cause = if unwritten.contains(&false) { Cause::PartlyUnwritten } else { Cause::Unwritten };
            return Datum { bits, uncertainty: Uncertainty::Undefined(cause, reader) };
        }
        if self.uncertainties.is_empty() {
            return Datum::new(bits);
        }
        let parts = || (start..start + size).map(|offset| self.uncertainties.get(&offset));
        let is_one_value = parts().all(|part| part.is_some_and(|part| (part.start, part.size) == (start, size)));
        let mut uncertainties = parts().flatten().map(|part| part.uncertainty);
        Datum {
            bits,
            uncertainty: if is_one_value {
                uncertainties.next().unwrap_or_default()
            } else {
                uncertainties.fold(Uncertainty::None, Uncertainty::and)
            },
        }
    }

    pub fn write(&mut self, start: u64, size: u64, value: Datum<'a>) {
        let range = start as usize..(start + size) as usize;
        self.bytes[range.clone()].copy_from_slice(&value.bits.to_le_bytes()[..size as usize]);
        self.unwritten.get_mut(range).unwrap_or_default().fill(false);
        match value.uncertainty {
            Uncertainty::None if self.uncertainties.is_empty() => {}
            Uncertainty::None => (start..start + size).for_each(|offset| _ = self.uncertainties.remove(&offset)),
            uncertainty => self
                .uncertainties
                .extend((start..start + size).map(|offset| (offset, Stored { start, size, uncertainty }))),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{name} has {size} bytes, but the interpreter's limit is {MAX_BYTES}")]
pub(crate) struct TooLarge {
    name: String,
    size: u64,
}

/// Each message continues "this load …".
#[derive(Debug, thiserror::Error)]
pub(crate) enum BadAccess {
    #[error("is out of bounds: no object has the address {0:#x}")]
    NoObject(u64),
    #[error("is out of bounds: {size} bytes at offset {offset} of {name}, which has {length}")]
    OutOfBounds { name: String, size: u64, offset: i64, length: u64 },
    #[error("has a {} pointer to {name}, which is {}", .pointer.word(), .object.word())]
    Space { name: String, pointer: Space, object: Space },
    #[error("writes {0}, which is constant")]
    Constant(String),
}
