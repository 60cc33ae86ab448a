//! The source expression that a value stands for, by which the report names an e-graph's classes.

use kopt_dialects::{Kind, Loop, Op, Place, Value};

/// A conversion stands for its operand, a loop's index for the loop, and a carried value for what is yielded to it.
/// A step towards an expression's value, such as the address of a load, stands for none.
pub(super) fn expression_place(value: Value<'_>) -> Option<Place> {
    let owner = value.def().or_else(|| value.block()?.parent())?;
    match Loop::of(owner) {
        Some(counted) if value == counted.index => place_of(owner),
        Some(counted) => {
            let position = value.position() - usize::from(value.def().is_none());
            place_of(converted(counted.body.terminator().operand(position)).def()?)
        }
        None if is_intermediate(value) => None,
        None => place_of(converted(value).def()?),
    }
}

fn place_of(op: Op<'_>) -> Option<Place> {
    op.location().place().filter(|place| place.line > 0)
}

/// The value before any conversions.
fn converted(mut value: Value<'_>) -> Value<'_> {
    while let Some(conversion) = value.def().filter(|&op| is_conversion(op)) {
        value = conversion.operand(0);
    }
    value
}

fn is_conversion(op: Op<'_>) -> bool {
    use Kind::{ExtF, ExtSI, ExtUI, FPToSI, FPToUI, SIToFP, TruncF, TruncI, UIToFP};
    matches!(op.kind(), ExtSI | ExtUI | TruncI | ExtF | TruncF | SIToFP | UIToFP | FPToSI | FPToUI)
}

/// Whether an operation at the same place goes on from `value`. The next term of an unrolled sum does not count.
fn is_intermediate(value: Value<'_>) -> bool {
    let Some(op) = value.def() else { return false };
    let place = place_of(op);
    let is_next_term = |user: Op<'_>| user.kind() == op.kind() && value.scalar().is_float();
    value.uses().into_iter().any(|(user, _)| !is_conversion(user) && !is_next_term(user) && place_of(user) == place)
}
