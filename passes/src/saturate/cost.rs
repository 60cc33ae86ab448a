//! What each node costs, in hundredths of the cost model's unit. Integers keep the totals independent of summation
//! order.

use kopt_dialects::Chip;

use super::graph::{Graph, Head, Node};
use crate::cost;

pub(super) type Cost = i64;

pub(super) fn of(chip: Chip, graph: &Graph, node: &Node) -> Cost {
    let hundredths = |cost: f64| (100.0 * cost).round() as Cost;
    match node.head {
        Head::Constant(..) | Head::Input(_) | Head::Element(_) | Head::StandIn(_) => 0,
        // Break ties in favour of the narrower load.
        Head::Load { ty, .. } => hundredths(cost::GLOBAL_ACCESS) + ty.bytes() as Cost,
        Head::Apply(operator) => {
            let has_constant_operand = node.children.iter().any(|&child| graph[child].data.constant.is_some());
            hundredths(cost::of_arithmetic(chip, operator.kind, operator.ty, has_constant_operand))
        }
    }
}
