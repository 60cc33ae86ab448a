//! Asks a rule's own guard which constants and ranges it accepts.

use std::collections::BTreeSet;

use fastrand::Rng;
use kopt_dialects::Scalar;

use super::{
    encoding::{bits, symbol},
    typing::Term,
};
use crate::{
    analysis::range::Range,
    saturate::{
        graph::{self, Graph, Head},
        pattern::Rule,
        rewrite,
    },
};

const DRAWS: usize = 600;

/// Mostly numbers next to 0, a width, a power of two or the type's limits, where guards go wrong.
fn number(random: &mut Rng, ty: Scalar) -> u64 {
    let (width, power) = (8 << random.u32(..4), 1 << random.u32(..ty.bits()));
    let anchor = [0, 0, width, power, power, 1 << (ty.bits() - 1), random.u64(..)][random.usize(..7)];
    ty.truncate(anchor.wrapping_add_signed(random.i64(-1..=1)))
}

/// Conditions on the variables, in SMT-LIB, under each of which the guard accepts. Nothing if there is no guard.
pub(super) fn accepted(rule: &Rule, left: &Term<'_>) -> Option<Vec<String>> {
    rule.guard?;
    let (mut random, mut graph, mut conditions) = (Rng::with_seed(0), Graph::default(), BTreeSet::new());
    for _ in 0..DRAWS {
        let (mut classes, mut condition) = (Vec::new(), String::new());
        for (name, ty) in left.variables() {
            let (symbol, mut facts) = (symbol(name), Range::unknown(ty));
            if name.starts_with('#') {
                let constant = number(&mut random, ty);
                condition += &format!(" (= {symbol} {})", bits(ty, constant));
                classes.push((name, graph::add(&mut graph, Head::Constant(ty, constant), &[])));
                continue;
            }
            if ty.is_int() && random.u8(..4) > 0 {
                let ends = [(); 2].map(|()| ty.signed(number(&mut random, ty)));
                (facts.min, facts.max) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
                facts.zeros = if random.bool() { 0 } else { random.u32(..ty.bits()) };
                let [min, max, low, zero] =
                    [facts.min as u64, facts.max as u64, (1 << facts.zeros) - 1, 0].map(|it| bits(ty, it));
                condition +=
                    &format!(" (bvsle {min} {symbol}) (bvsle {symbol} {max}) (= (bvand {symbol} {low}) {zero})");
            }
            let input = Head::Input(graph.analysis.inputs.len() as _);
            graph.analysis.inputs.push((ty, facts));
            classes.push((name, graph::add(&mut graph, input, &[])));
        }
        if rewrite::admits(&graph, rule, &classes, left.ty) {
            conditions.insert(format!("(and true{condition})"));
        }
    }
    Some(conditions.into_iter().collect())
}
