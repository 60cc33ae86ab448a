//! Long vectors whose elements are no whole number of bytes. They lie bit to bit, and move a byte at a time.

use kopt_dialects::{Access, Builder, Kind, Scalar, Ty, Value};

pub(super) struct Packed<'a> {
    pub address: Value<'a>,
    pub ty: Ty,
    pub align: u64,
    pub volatile: bool,
}

/// Cuts the bits of `pieces`, the lowest first, into `count` integers of type `to`. Those past the end are zeros.
fn regroup<'a>(builder: Builder<'a>, pieces: &[Value<'a>], to: Scalar, count: usize) -> Vec<Value<'a>> {
    let (old, new) = (pieces[0].scalar().bits() as usize, to.bits() as usize);
    let integer = |start: usize| {
        let part = |index: usize| match (index * old).checked_sub(start) {
            Some(up) => builder.with_constant(Kind::ShLI, builder.resize(pieces[index], to, false), up as i64),
            None => builder.resize(
                builder.with_constant(Kind::ShRUI, pieces[index], (start - index * old) as i64),
                to,
                false,
            ),
        };
        let overlapping = start / old..(start + new).div_ceil(old).min(pieces.len());
        overlapping.map(part).fold(builder.zero(to), |all, part| builder.apply(Kind::OrI, &[all, part]))
    };
    (0..count).map(|index| integer(index * new)).collect()
}

impl<'a> Packed<'a> {
    /// Each byte's address and alignment.
    fn bytes(&self, builder: Builder<'a>) -> Vec<(Value<'a>, u64)> {
        let size = (u64::from(self.ty.scalar.bits()) * self.ty.count() as u64).div_ceil(8);
        (0..size)
            .map(|offset| (builder.offset(self.address, offset as i64), Access::align_at(self.align, offset)))
            .collect()
    }

    pub fn load(&self, builder: Builder<'a>) -> Value<'a> {
        let load = |(address, align)| builder.load(address, Scalar::I8.into(), align, self.volatile);
        let bytes: Vec<_> = self.bytes(builder).into_iter().map(load).collect();
        builder.vector(&regroup(builder, &bytes, self.ty.scalar, self.ty.count()))
    }

    pub fn store(&self, builder: Builder<'a>, vector: Value<'a>) {
        let places = self.bytes(builder);
        let bytes = regroup(builder, &builder.elements(vector), Scalar::I8, places.len());
        places
            .into_iter()
            .zip(bytes)
            .for_each(|((address, align), byte)| builder.store(address, byte, align, self.volatile));
    }
}
