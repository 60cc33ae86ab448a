//! What each node costs, in hundredths of a simple machine instruction. The figures hold from sm_70 on.

use egg::Id;
use kopt_dialects::{Kind, Scalar};

use super::graph::{Graph, Head, Node};
use crate::analysis::operator::Operator;

pub(super) type Cost = i64;

/// For what ptxas folds into the user: it still counts, so that it is not added for nothing.
const NEARLY_FREE: Cost = 1;
const SIMPLE: Cost = 100;

pub(super) fn of(graph: &Graph, node: &Node) -> Cost {
    match node.head {
        Head::Constant(..) | Head::Input(_) | Head::Lane(_) | Head::StandIn(_) => 0,
        Head::Load { ty, .. } => 4 * SIMPLE + ty.bytes() as Cost,
        Head::Apply(operator) => {
            of_operator(operator, node.children.iter().any(|&child: &Id| graph[child].data.constant.is_some()))
        }
    }
}

fn of_operator(operator: Operator, has_constant: bool) -> Cost {
    use Kind::*;
    // Integer registers have 32 bits.
    let words = if operator.ty == Scalar::I64 { 2 } else { 1 };
    match operator.kind {
        NegF | AbsF | TruncI | Bitcast | PtrToInt | IntToPtr => NEARLY_FREE,
        // It becomes the access's own offset.
        PtrAdd if has_constant => NEARLY_FREE,
        // Just under a sum with two negations, so that a fusion that frees nothing yet is taken: the next may.
        Fma => SIMPLE - 3 * NEARLY_FREE,
        Mad => SIMPLE + NEARLY_FREE,
        ExtSI | ExtUI => SIMPLE / 2,
        MulI if !has_constant => SIMPLE * words * words,
        DivSI | DivUI | RemSI | RemUI => 4 * SIMPLE * words * words,
        DivF | Sqrt => 8 * SIMPLE,
        _ => SIMPLE * words,
    }
}
