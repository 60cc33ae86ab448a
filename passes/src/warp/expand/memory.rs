//! Masked, indexed and packed accesses: each is a plain access under a condition.

use kopt_dialects::{Access, Builder, Kind, Op, Scalar, Value, Values};

use super::{active_count, one, rank, when};

pub(super) fn expand<'a>(builder: Builder<'a>, op: Op<'a>) -> Values<'a> {
    use Kind::*;
    let operands = op.operands();
    let (base, optional) = (operands[0], |index: usize| operands.get(index).copied());
    let load = |index: Option<Value<'a>>, condition, otherwise: Value<'a>| {
        let ty = otherwise.ty();
        when(builder, condition, &[otherwise], |inside| {
            let address = index.map_or(base, |index| inside.indexed(base, index, ty.bytes()));
            one(inside.load(address, ty, Access::natural_align(ty.scalar), false))
        })
    };
    let store = |index: Option<Value<'a>>, condition, value: Value<'a>| {
        when(builder, condition, &[], |inside| {
            let address = index.map_or(base, |index| inside.indexed(base, index, value.ty().bytes()));
            inside.store(address, value, Access::natural_align(value.scalar()), false);
            Values::new()
        })
    };
    let zero = || builder.zero(op.result().ty());
    match op.kind() {
        MaskedLoad => load(None, optional(1), operands[2]),
        MaskedStore => store(None, optional(2), operands[1]),
        Gather => load(optional(1), optional(2), zero()),
        Scatter => store(optional(1), optional(3), operands[2]),
        PackedLoad => {
            let (position, count) = packing(builder, optional(1));
            [load(Some(position), optional(1), zero())[0], count].into_iter().collect()
        }
        _ => {
            let (position, count) = packing(builder, optional(2));
            store(Some(position), optional(2), operands[1]);
            one(count)
        }
    }
}

/// This lane's position among those that take part, and their number.
fn packing<'a>(builder: Builder<'a>, condition: Option<Value<'a>>) -> (Value<'a>, Value<'a>) {
    let Some(condition) = condition else { return (rank(builder), active_count(builder)) };
    let [position, taking] =
        [Kind::CountBelow, Kind::Ballot].map(|kind| builder.op(kind, &[condition]).value(Scalar::I32));
    (position, builder.apply(Kind::CountOnes, &[taking]))
}
