//! Products and sums that would fuse but for a missing `contract` flag.

use kopt_dialects::{Flags, Function, Kind, Op, Value};

pub(super) fn explain(function: Function<'_>) {
    for sum in function.0.walk().into_iter().filter(|op| matches!(op.kind(), Kind::AddF | Kind::SubF)) {
        let products: Vec<_> = sum.operands().into_iter().filter_map(product).collect();
        let may_fuse = |op: &Op<'_>| op.flags().contains(Flags::CONTRACT);
        let lacking = match (may_fuse(&sum), products.iter().any(may_fuse)) {
            _ if products.is_empty() => continue,
            (true, true) => continue,
            (true, false) => "the product lacks",
            (false, true) => "the sum lacks",
            (false, false) => "the product and the sum lack",
        };
        sum.missed("fusion", || {
            format!("not fused: {lacking} the `contract` flag; allow it with --fp=contract, or write `fma`")
        });
    }
}

fn product(value: Value<'_>) -> Option<Op<'_>> {
    value.def_of(Kind::NegF).map_or(value, |negation| negation.operand(0)).def_of(Kind::MulF)
}
