//! A `memref` as a pointer, an offset, sizes and strides.

use kopt_dialects::{Builder, Flags, Kind, MemRef, Scalar, Space, Ty, Type, Value, Values};

/// A `memref` type that kopt can compile.
pub(super) struct Shape<'a> {
    pub memref: MemRef<'a>,
    pub element: Ty,
    /// Generic if the type names none.
    pub space: Space,
}

impl<'a> Shape<'a> {
    pub fn of(ty: Type<'a>) -> Option<Self> {
        let memref = ty.memref()?;
        let element = Some(memref.element.ty()).filter(|ty| ty.scalar.is_int() || ty.scalar.is_float())?;
        let space = match memref.space.map(|space| (space.bits(), space.word())) {
            None | Some((Some(0), _)) => Space::Generic,
            Some((number, word)) => match (number, word.as_str()) {
                (Some(1), _) | (_, "global") => Space::Global,
                (Some(3), _) | (_, "workgroup") => Space::Shared,
                (Some(4), _) => Space::Constant,
                (Some(5), _) | (_, "private") => Space::Private,
                _ => return None,
            },
        };
        Some(Self { memref, element, space })
    }

    pub fn rank(&self) -> usize {
        self.memref.sizes.len()
    }

    /// The distance between neighbouring elements, which is also their alignment.
    pub fn element_size(&self) -> u64 {
        self.element.bytes().next_power_of_two()
    }

    /// The offset, sizes and strides, where the type gives them.
    pub fn statics(&self) -> impl Iterator<Item = Option<i64>> {
        [self.memref.offset].into_iter().chain(self.memref.sizes.clone()).chain(self.memref.strides.clone())
    }

    /// The bytes from the pointer to the end of the last element, if the type gives them.
    pub fn extent(&self) -> Option<u64> {
        let mut last = self.memref.offset?;
        for (size, stride) in self.memref.sizes.iter().zip(&self.memref.strides) {
            last = last.checked_add(((*size)? - 1).checked_mul((*stride)?)?)?;
        }
        u64::try_from(last + 1).unwrap_or(0).checked_mul(self.element_size())
    }

    /// The parts of a value of this type. `dynamic` gives the number at a position where the type does not.
    pub fn parts(
        &self,
        builder: Builder<'a>,
        pointer: Value<'a>,
        mut dynamic: impl FnMut(usize) -> Value<'a>,
    ) -> Values<'a> {
        let number = |(position, known): (usize, Option<i64>)| match known {
            Some(known) => builder.int(Scalar::Index, known),
            None => dynamic(position),
        };
        [pointer].into_iter().chain(self.statics().enumerate().map(number)).collect()
    }

    /// The address of the element at `indices`.
    pub fn address(&self, builder: Builder<'a>, parts: &[Value<'a>], indices: &[Value<'a>]) -> Value<'a> {
        // An index is in bounds, so nothing overflows.
        let exact = |kind, left, right| builder.flagged(kind, &[left, right], Flags::NSW);
        let mut terms = Vec::from_iter((self.memref.offset != Some(0)).then_some(parts[1]));
        for (dimension, &index) in indices.iter().enumerate() {
            let is_unit = self.memref.strides[dimension] == Some(1);
            terms.push(if is_unit { index } else { exact(Kind::MulI, index, parts[2 + self.rank() + dimension]) });
        }
        let element = terms.into_iter().reduce(|sum, term| exact(Kind::AddI, sum, term));
        element.map_or(parts[0], |element| builder.indexed(parts[0], element, self.element_size()))
    }
}
