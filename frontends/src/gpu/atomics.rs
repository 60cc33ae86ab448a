//! `memref.atomic_rmw` and `memref.generic_atomic_rmw`.

use kopt_dialects::{Access, Builder, Combiner, Kind, Op, Predicate, Result, Scalar, Space, Value};

use super::{
    loops,
    translation::{Importer, one},
};

/// For each `arith::AtomicRMWKind`, in order: the arithmetic, and the combiner if an instruction does it.
const KINDS: [(Option<Kind>, Option<Combiner>); 16] = [
    (Some(Kind::AddF), Some(Combiner::Add)),
    (Some(Kind::AddI), Some(Combiner::Add)),
    (Some(Kind::AndI), Some(Combiner::And)),
    (None, Some(Combiner::Swap)),
    (Some(Kind::MaximumF), None),
    (Some(Kind::MaxNumF), Some(Combiner::Max)),
    (Some(Kind::MaxSI), Some(Combiner::Max)),
    (Some(Kind::MaxUI), Some(Combiner::UMax)),
    (Some(Kind::MinimumF), None),
    (Some(Kind::MinNumF), Some(Combiner::Min)),
    (Some(Kind::MinSI), Some(Combiner::Min)),
    (Some(Kind::MinUI), Some(Combiner::UMin)),
    (Some(Kind::MulF), None),
    (Some(Kind::MulI), None),
    (Some(Kind::OrI), Some(Combiner::Or)),
    (Some(Kind::XOrI), Some(Combiner::Xor)),
];

impl<'a> Importer<'a> {
    /// What was at `address`.
    pub(super) fn atomic(&mut self, builder: Builder<'a>, op: Op<'a>, address: Value<'a>) -> Result<Value<'a>> {
        let ty = op.result().ty();
        if ty.length.is_some() || !(1..=64).contains(&ty.scalar.bits()) {
            return Err(op.error(format!("no atomic operation takes '{}'", op.result().type_())));
        }
        let (arithmetic, combiner) = op.number("kind").map_or((None, None), |kind| KINDS[kind as usize]);
        let operand = self.mapping.get(op.operand(0));
        let mut update = |builder: Builder<'a>, old: Value<'a>| match arithmetic {
            _ if op.region_count() > 0 => self.apply_region(builder, op.body(), &[old]).map(|results| results[0]),
            Some(kind) => Ok(builder.apply(kind, &[old, operand])),
            None => Ok(operand),
        };
        // Memory holds an `index` as an `i64`, and an `i1` as a byte.
        let size = Access::natural_align(ty.scalar);
        let word = Scalar::Int(8 * size as u32);
        let cast = |builder: Builder<'a>, value: Value<'a>, to: Scalar| match ty.scalar.is_float() {
            true => builder.convert(Kind::Bitcast, value, to),
            false => builder.resize(value, to, false),
        };

        if address.scalar().space() == Some(Space::Private) {
            let old = builder.load(address, ty, size, false);
            builder.store(address, update(builder, old)?, size, false);
            return Ok(old);
        }
        if let Some(combiner) = combiner.filter(|_| ty.scalar.bits() == word.bits()) {
            let value = if ty.scalar.is_float() { operand } else { cast(builder, operand, word) };
            let old = builder.op(Kind::Atomic, &[address, value]).keyword(combiner).value(value.ty());
            return Ok(cast(builder, old, ty.scalar));
        }
        let guess = builder.load(address, word.into(), size, true);
        let old = loops::until(builder, &[guess], |inside, expected| {
            let new = cast(inside, update(inside, cast(inside, expected[0], ty.scalar))?, word);
            let found = inside.op(Kind::AtomicCas, &[address, expected[0], new]).value(word);
            Ok((inside.compare(Predicate::Ne, found, expected[0]), one(found)))
        })?;
        Ok(cast(builder, old[0], ty.scalar))
    }
}
