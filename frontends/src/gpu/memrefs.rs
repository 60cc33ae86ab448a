//! A `memref` as a pointer, an offset, sizes and strides, and its elements as they lie in memory.

use kopt_dialects::{
    Access, Builder, Flags, Kind, MemRef, Scalar, Space, Ty, Type, Value, Values, target::MAX_ACCESS_BYTES,
};

use super::vectors::lanes_of;

/// A number, a `complex` or a vector, in the layout that upstream's lowering gives it.
#[derive(Clone, Copy)]
pub(super) struct Element {
    /// A vector's last dimension. A `complex` is a row of two.
    pub row: Ty,
    rows: usize,
    pub align: u64,
}

impl Element {
    pub fn of(ty: Type<'_>) -> Option<Self> {
        let (row, rows) = match (ty.complex_half(), ty.vector_sides()) {
            (Some(half), _) => (half.vector(2), 1),
            (_, Some((scalar, sides))) => {
                let (&last, others) = sides.split_last().unwrap_or((&1, &[]));
                (scalar.vector(last), others.iter().try_fold(1usize, |rows, &side| rows.checked_mul(side))?)
            }
            _ => (ty.ty(), 1),
        };
        let is_number = row.scalar.is_int() || row.scalar.is_float();
        let has_layout = row.length.is_none() || [1, 8, 16, 32, 64].contains(&row.scalar.bits());
        let fits = row.count().saturating_mul(rows) <= super::vectors::MAX_LANES;
        (is_number && has_layout && fits).then(|| {
            let align =
                if ty.complex_half().is_some() { row.scalar.bytes() } else { row_size(row).min(MAX_ACCESS_BYTES) };
            Self { row, rows, align }
        })
    }

    /// The distance between neighbouring elements.
    pub fn size(self) -> u64 {
        row_size(self.row) * self.rows as u64
    }

    pub fn load<'a>(self, builder: Builder<'a>, address: Value<'a>, align: u64) -> Value<'a> {
        if self.rows == 1 && !self.is_packed() {
            return builder.load(address, self.row, align, false);
        }
        let mut lanes = Values::new();
        for offset in (0..self.size()).step_by(row_size(self.row) as usize) {
            let (address, align) = (builder.offset(address, offset as i64), Access::align_at(align, offset));
            if !self.is_packed() {
                lanes.extend(builder.elements(builder.load(address, self.row, align, false)));
                continue;
            }
            for lane in 0..self.row.count() as i64 {
                let byte = builder.load(builder.offset(address, lane / 8), Scalar::I8.into(), 1, false);
                lanes.push(builder.resize(builder.with_constant(Kind::ShRUI, byte, lane % 8), Scalar::BOOL, false));
            }
        }
        builder.vector(&lanes)
    }

    pub fn store<'a>(self, builder: Builder<'a>, address: Value<'a>, value: Value<'a>, align: u64) {
        if self.rows == 1 && !self.is_packed() {
            return builder.store(address, value, align, false);
        }
        for (row, lanes) in lanes_of(builder, value).chunks(self.row.count()).enumerate() {
            let offset = row as u64 * row_size(self.row);
            let (address, align) = (builder.offset(address, offset as i64), Access::align_at(align, offset));
            if !self.is_packed() {
                builder.store(address, builder.vector(lanes), align, false);
                continue;
            }
            for (position, bits) in lanes.chunks(8).enumerate() {
                let byte = bits.iter().zip(0..).fold(builder.zero(Scalar::I8), |byte, (&bit, shift)| {
                    let bit = builder.with_constant(Kind::ShLI, builder.resize(bit, Scalar::I8, false), shift);
                    builder.apply(Kind::OrI, &[byte, bit])
                });
                builder.store(builder.offset(address, position as i64), byte, 1, false);
            }
        }
    }

    /// Whether its lanes are single bits.
    fn is_packed(self) -> bool {
        self.row.length.is_some() && self.row.scalar == Scalar::BOOL
    }
}

fn row_size(row: Ty) -> u64 {
    (u64::from(row.scalar.bits()) * row.count() as u64).div_ceil(8).next_power_of_two()
}

/// The distance between the neighbouring elements of a `memref` that kopt can compile.
pub fn element_size(memref: Type<'_>) -> Option<u64> {
    Some(Shape::of(memref)?.element.size())
}

/// A `memref` type that kopt can compile.
pub(super) struct Shape<'a> {
    pub memref: MemRef<'a>,
    pub element: Element,
    /// Generic if the type names none.
    pub space: Space,
}

impl<'a> Shape<'a> {
    pub fn of(ty: Type<'a>) -> Option<Self> {
        let memref = ty.memref()?;
        let element = Element::of(memref.element)?;
        let space = match memref.space.map(|space| (space.bits(), space.word())) {
            None | Some((Some(0), _)) => Space::Generic,
            Some((number, word)) => match (number, word.as_str()) {
                (Some(1), _) | (_, "global") => Space::Global,
                (Some(3), _) | (_, "workgroup" | "shared") => Space::Shared,
                (Some(4), _) | (_, "constant") => Space::Constant,
                (Some(5), _) | (_, "private" | "local") => Space::Private,
                _ => return None,
            },
        };
        Some(Self { memref, element, space })
    }

    pub fn rank(&self) -> usize {
        self.memref.sizes.len()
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
        u64::try_from(last.checked_add(1)?).unwrap_or(0).checked_mul(self.element.size())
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

    /// The parts of a row-major value. `size` gives each size that the type does not, in order.
    pub fn dense_parts(
        &self,
        builder: Builder<'a>,
        pointer: Value<'a>,
        mut size: impl FnMut(usize) -> Value<'a>,
    ) -> Values<'a> {
        let index = |number| builder.int(Scalar::Index, number);
        let sizes = self.memref.sizes.iter().enumerate();
        let sizes: Vec<_> = sizes.map(|(dimension, known)| known.map_or_else(|| size(dimension), index)).collect();
        let product = |left, &right| builder.flagged(Kind::MulI, &[left, right], Flags::NSW);
        self.parts(builder, pointer, |position| match position.checked_sub(1) {
            None => index(0),
            Some(dimension) if dimension < self.rank() => sizes[dimension],
            Some(_) => sizes[position - self.rank()..].iter().fold(index(1), product),
        })
    }
}

/// A translated `memref`.
pub(super) struct View<'a> {
    pub shape: Shape<'a>,
    /// The pointer, the offset, the sizes and the strides.
    pub parts: Values<'a>,
}

impl<'a> View<'a> {
    pub fn size(&self, dimension: usize) -> Value<'a> {
        self.parts[2 + dimension]
    }

    pub fn stride(&self, dimension: usize) -> Value<'a> {
        self.parts[2 + self.shape.rank() + dimension]
    }

    /// The address of the element at `indices`.
    pub fn address(&self, builder: Builder<'a>, indices: &[Value<'a>]) -> Value<'a> {
        // An index is in bounds, so nothing overflows.
        let exact = |kind, left, right| builder.flagged(kind, &[left, right], Flags::NSW);
        let mut terms = Vec::from_iter(Some(self.parts[1]).filter(|offset| offset.constant() != Some(0)));
        for (dimension, &index) in indices.iter().enumerate() {
            let stride = self.stride(dimension);
            terms.push(if stride.constant() == Some(1) { index } else { exact(Kind::MulI, index, stride) });
        }
        let element = terms.into_iter().reduce(|sum, term| exact(Kind::AddI, sum, term));
        element.map_or(self.parts[0], |element| builder.indexed(self.parts[0], element, self.shape.element.size()))
    }

    /// `address`, moved by a signed number of steps along a dimension.
    pub fn step(&self, builder: Builder<'a>, address: Value<'a>, dimension: usize, steps: Value<'a>) -> Value<'a> {
        let (size, stride) = (self.shape.element.size(), self.stride(dimension));
        match (steps.signed_constant(), stride.signed_constant()) {
            (Some(0), _) => address,
            (Some(steps), Some(stride)) => {
                builder.offset(address, steps.wrapping_mul(stride).wrapping_mul(size as i64))
            }
            _ => {
                let steps = builder.resize(steps, Scalar::Index, true);
                builder.indexed(address, builder.apply(Kind::MulI, &[steps, stride]), size)
            }
        }
    }

    pub fn load(&self, builder: Builder<'a>, address: Value<'a>) -> Value<'a> {
        self.shape.element.load(builder, address, self.shape.element.align)
    }

    pub fn store(&self, builder: Builder<'a>, address: Value<'a>, value: Value<'a>) {
        self.shape.element.store(builder, address, value, self.shape.element.align);
    }
}
