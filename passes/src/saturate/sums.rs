//! Offers a sum that may be regrouped as one chain of `fma`s.
//!
//! Rules for associativity would find this too, but only after filling the e-graph with every other grouping.

use egg::Id;
use kopt_dialects::{Flags, Kind, Op, Value};
use rustc_hash::FxHashMap;

use super::graph::{self, Graph};

const NEEDED: Flags = Flags::CONTRACT.union(Flags::REASSOC);

fn is_sum(op: Op<'_>) -> bool {
    matches!(op.kind(), Kind::AddF | Kind::SubF | Kind::Fma | Kind::Mad) && op.flags().contains(NEEDED)
}

/// The only user of `value`, if `value` can be folded into that user's sum.
fn absorbed_by(value: Value<'_>) -> Option<Op<'_>> {
    let &[(user, position)] = &value.uses()[..] else { return None };
    let def = value.def().filter(|def| def.block() == user.block() && def.flags().contains(NEEDED))?;
    let is_term = match user.kind() {
        Kind::Fma | Kind::Mad => position == 2,
        // `-(a + b)` and `-a - b` can be zeros of different signs.
        Kind::SubF if position == 1 && def.kind() != Kind::MulF => (user.flags() & def.flags()).contains(Flags::NSZ),
        _ => true,
    };
    (is_sum(user) && is_term).then_some(user)
}

/// `classes` holds the class of each operand of the block's arithmetic.
pub(super) fn offer_chain<'a>(graph: &mut Graph, root: Op<'a>, classes: &FxHashMap<Value<'a>, Id>) {
    if !is_sum(root) || absorbed_by(root.result()).is_some() {
        return;
    }
    let (mut products, mut others, mut flags) = (Vec::new(), Vec::new(), root.flags());
    let mut pending = vec![(root.result(), false)];
    while let Some((value, negated)) = pending.pop() {
        let is_inside =
            |op: &Op<'a>| *op == root || (is_sum(*op) || op.kind() == Kind::MulF) && absorbed_by(value).is_some();
        let Some(op) = value.def().filter(is_inside) else {
            others.push((classes[&value], negated));
            continue;
        };
        flags &= op.flags();
        match op.kind() {
            Kind::AddF | Kind::SubF => {
                pending.extend([(op.operand(1), negated != (op.kind() == Kind::SubF)), (op.operand(0), negated)])
            }
            _ => {
                products.push((classes[&op.operand(0)], classes[&op.operand(1)], negated));
                pending.extend(op.operands().get(2).map(|&addend| (addend, negated)));
            }
        }
    }
    // The pattern rules cover smaller sums.
    if products.len() < 2 || products.len() + others.len() < 4 {
        return;
    }

    let signed = |graph: &mut Graph, class, negated| {
        if negated { graph::add_real(graph, Kind::NegF, Flags::empty(), &[class]) } else { class }
    };
    let mut sum = None;
    for (class, negated) in others {
        let term = signed(graph, class, negated);
        sum = Some(sum.map_or(term, |sum| graph::add_real(graph, Kind::AddF, flags, &[sum, term])));
    }
    for (left, right, negated) in products {
        let left = signed(graph, left, negated);
        sum = Some(match sum {
            Some(sum) => graph::add_real(graph, Kind::Fma, flags, &[left, right, sum]),
            None => graph::add_real(graph, Kind::MulF, flags, &[left, right]),
        });
    }
    graph::allow(graph, classes[&root.result()], sum.expect("there are terms"));
}
