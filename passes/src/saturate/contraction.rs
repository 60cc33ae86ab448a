//! Floating-point contraction: a product is fused into all of its uses or into none.
//!
//! Otherwise `p - max(p, q)` need not be zero where `p` is the greater. The e-graph chooses for each sum alone, so it
//! fuses only products with one use. Those with several are decided here, before it is built.

use std::iter::successors;

use kopt_dialects::{Builder, Flags, Function, Kind, Op, Value};
use rustc_hash::FxHashSet;

/// A sum that has a product as an operand.
#[derive(Clone, Copy)]
struct Sum<'a> {
    op: Op<'a>,
    /// The product's place among the operands.
    position: usize,
    /// Whether the operand is the product's negation.
    is_negated: bool,
}

fn may_contract(op: Op<'_>, kinds: &[Kind]) -> bool {
    kinds.contains(&op.kind()) && op.flags().contains(Flags::CONTRACT)
}

/// The uses of a product, if each is a sum that may fuse with it. Otherwise, one that is not.
fn sums<'a>(product: Value<'a>) -> Result<Vec<Sum<'a>>, Op<'a>> {
    let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![(product, false)]);
    while let Some((value, is_negated)) = pending.pop() {
        for (op, position) in value.uses() {
            if op.kind() == Kind::NegF {
                pending.push((op.result(), !is_negated));
            } else if may_contract(op, &[Kind::AddF, Kind::SubF]) && seen.insert(op) {
                found.push(Sum { op, position, is_negated });
            } else {
                return Err(op);
            }
        }
    }
    Ok(found)
}

/// Whether a value must not be fused into a user, since another use would see it rounded.
pub(super) fn is_rounded(value: Value<'_>) -> bool {
    value.only_use().is_none_or(|(user, position)| match user.kind() {
        Kind::AddF | Kind::SubF | Kind::NegF => false,
        Kind::Fma | Kind::Mad if position == 2 => false,
        _ => value.def_of(Kind::MulF).is_some(),
    })
}

/// A key that two computations of one factor share: the value itself, or the base pointer that it is loaded from.
fn origin(factor: Value<'_>) -> Value<'_> {
    use Kind::*;
    fn source(value: Value<'_>) -> Option<Value<'_>> {
        Some(
            value
                .def()
                .filter(|op| matches!(op.kind(), NegF | ExtF | Extract | Load | VLoad | PtrAdd | Assume))?
                .operand(0),
        )
    }
    successors(Some(factor), |&value| source(value)).last().unwrap_or(factor)
}

/// Forbids contraction of a product that recomputes one used in a comparison. A softmax computes `x[i] * scale` for the
/// maximum, and again in a later loop to subtract that maximum from it.
pub(super) fn round_repeated_products<'a>(function: Function<'a>) {
    use Kind::*;
    let products: Vec<_> = function.0.walk().into_iter().filter(|op| matches!(op.kind(), MulF | Mad)).collect();
    let factors = |op: &Op<'a>| [0, 1].map(|position| origin(op.operand(position)));
    let orders = |op: Op<'_>| matches!(op.kind(), MaxNumF | MinNumF | MaximumF | MinimumF | CmpF);
    let is_compared = |op: &&Op<'a>| op.kind() == MulF && op.result().uses().iter().any(|&(user, _)| orders(user));
    let compared: FxHashSet<_> = products.iter().filter(is_compared).map(factors).collect();
    let repeats = |op: &&Op<'a>| {
        let [x, y] = factors(op);
        compared.contains(&[x, y]) || compared.contains(&[y, x])
    };
    for &op in products.iter().filter(|op| !compared.is_empty() && repeats(op) && !is_compared(op)).collect::<Vec<_>>()
    {
        let (builder, flags) = (Builder::before(op), op.flags() - Flags::CONTRACT);
        let product = builder.flagged(MulF, &op.operands()[..2], flags);
        let addend = op.operands().get(2).copied();
        op.replace_with(&[addend.map_or(product, |addend| builder.flagged(AddF, &[product, addend], op.flags()))]);
    }
}

/// Fuses each product that has several uses with all of them, where that is allowed and saves more than it costs.
pub(super) fn fuse_shared_products(function: Function<'_>, is_reported: bool) {
    let is_candidate = |op: &Op<'_>| may_contract(*op, &[Kind::MulF]) && op.result().ty().length.is_none();
    for product in function.0.walk().into_iter().filter(is_candidate) {
        match sums(product.result()) {
            // A sum can fuse with only one product. If two sums have another candidate, fusing this one is a net loss.
            Ok(sums) if sums.len() > 1 && sums.iter().filter(|sum| sum.has_own_product()).count() < 2 => {
                sums.into_iter().for_each(|sum| sum.fuse(product, is_reported));
            }
            Err(user)
                if is_reported
                    && product.result().uses().iter().any(|&(op, _)| may_contract(op, &[Kind::AddF, Kind::SubF])) =>
            {
                let line = user.error("").place.map_or(0, |place| place.line);
                product.missed("fusion", || {
                    format!("not fused: line {line} needs this product rounded, so all its uses get it so")
                });
            }
            _ => {}
        }
    }
}

impl<'a> Sum<'a> {
    fn other(self) -> Value<'a> {
        self.op.operand(1 - self.position)
    }

    fn has_own_product(self) -> bool {
        self.other().def().is_some_and(|op| may_contract(op, &[Kind::MulF])) && self.other().only_use().is_some()
    }

    fn fuse(self, product: Op<'a>, is_reported: bool) {
        let (builder, subtracts) = (Builder::before(self.op), self.op.kind() == Kind::SubF);
        let signed = |value, is_negative| if is_negative { builder.apply(Kind::NegF, &[value]) } else { value };
        let factor = signed(product.operand(0), self.is_negated != (subtracts && self.position == 1));
        let operands = [factor, product.operand(1), signed(self.other(), subtracts && self.position == 0)];
        if is_reported {
            self.op.remark("fusion", || "fused a product and a sum into one fma".to_owned());
        }
        self.op.replace_with(&[builder.flagged(Kind::Fma, &operands, self.op.flags() & product.flags())]);
    }
}
