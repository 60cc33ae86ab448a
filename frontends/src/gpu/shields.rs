//! `gpu-shield`: puts an `spmd.freeze` on operands that upstream's passes must not see through.
//!
//! Those passes fold as they go. `math` folds with the host's libm, `complex` takes `(a + b) - b` for `a`, and `vector`
//! crashes on poison, and `memref` loses track of the dimensions that a view drops. `gpu-to-spmd` removes the shields.

use kopt_dialects::{Builder, Function, Kind, Op, PassContext, Result, Scalar, Value, Values};

use super::{affine, views};

pub(super) fn run(module: Op<'_>, _: &PassContext<'_>) -> Result<()> {
    let ops = module.walk();
    ops.iter().try_for_each(|&op| affine::check(op))?;
    for view in ops.iter().filter(|op| views::is_view(**op)) {
        let users = view.result().uses();
        let shield =
            Builder::before(view.next().expect("a view is no terminator")).apply(Kind::Freeze, &[view.result()]);
        for (user, position) in users {
            let mut operands = user.operands();
            operands[position] = shield;
            user.set_operands(&operands);
        }
    }
    for op in ops.into_iter().filter(|&op| needs_shield(op)) {
        // A `vector.mask` holds just one operation.
        let builder = Builder::before(op.parent().filter(|parent| parent.name() == "vector.mask").unwrap_or(op));
        let shield = |value: Value<'_>| value.type_().memref().is_none() && value.def_of(Kind::Freeze).is_none();
        let operands = op.operands().into_iter();
        let operands: Values<'_> =
            operands.map(|value| if shield(value) { builder.apply(Kind::Freeze, &[value]) } else { value }).collect();
        op.set_operands(&operands);
    }
    Ok(())
}

fn needs_shield(op: Op<'_>) -> bool {
    match op.name().split_once('.').unwrap_or_default() {
        ("vector", name) => name != "yield",
        ("math" | "complex", _) => true,
        ("arith", "divsi") if affine::is_ceiling_quotient(op) => true,
        // `--fp` reaches a vector of several dimensions only once it is flat.
        ("arith", _) => {
            op.operands().iter().any(|value| value.scalar() == Scalar::Other && value.type_().vector_sides().is_some())
        }
        _ => false,
    }
}

/// Takes the shields away again, once nothing of upstream's will fold.
pub(super) fn remove(kernel: Function<'_>) {
    kernel.0.walk().into_iter().filter(|op| op.kind() == Kind::Freeze).for_each(|op| op.replace_with(&op.operands()));
}
