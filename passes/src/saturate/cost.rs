//! What each node costs, in hundredths of the cost model's unit. Integers keep the totals independent of summation
//! order.

use egg::Id;
use kopt_dialects::{Chip, Kind, PairFunction, target::Feature};

use super::graph::{Graph, Head, Node};
use crate::{analysis::operator::Operator, cost};

pub(super) type Cost = i64;

/// The cost of an instruction that the chip lacks. No form that has it is chosen.
const UNAVAILABLE: Cost = 1 << 32;

/// Whether the chip has this operation on pairs.
pub(super) fn is_available(chip: Chip, operator: Operator) -> bool {
    use PairFunction::*;
    match (operator.pair_function(), operator.kind) {
        (Oeq | Une | Ogt | Oge, Kind::Bf16x2) => chip.has(Feature::BF16_COMPARISONS),
        (Min | Max | Minimum | Maximum | Round, _) => chip.has(Feature::PAIR_EXTRAS),
        (_, kind) => kind == Kind::F16x2 || chip.has(Feature::BF16_FMA),
    }
}

pub(super) fn of(chip: Chip, graph: &Graph, node: &Node) -> Cost {
    let hundredths = |cost: f64| (100.0 * cost).round() as Cost;
    match node.head {
        Head::Constant(..) | Head::Input(_) | Head::Element(_) | Head::StandIn(_) => 0,
        // Break ties in favour of the narrower load.
        Head::Load { ty, .. } => hundredths(cost::GLOBAL_ACCESS) + ty.bytes() as Cost,
        // An instruction can read one half twice, and the others leave their loop.
        Head::Apply(Operator { kind: Kind::Pack, .. })
            if graph.find(node.children[0]) == graph.find(node.children[1])
                || node.children.iter().all(|&child| is_invariant(graph, child)) =>
        {
            1
        }
        Head::Apply(operator) if let Some(half) = operator.kind.half_type() => match is_available(chip, operator) {
            true => hundredths(cost::of_arithmetic(chip, operator.pair_function().on_half(), half, false)),
            false => UNAVAILABLE,
        },
        Head::Apply(operator) => {
            let has_constant_operand = node.children.iter().any(|&child| graph[child].data.constant.is_some());
            hundredths(cost::of_arithmetic(chip, operator.kind, operator.ty, has_constant_operand))
        }
    }
}

fn is_invariant(graph: &Graph, class: Id) -> bool {
    let is_outer = |node: &Node| matches!(node.head, Head::Input(index) if graph.analysis.invariant.contains(&index));
    graph[class].data.constant.is_some() || graph[class].nodes.iter().any(is_outer)
}
