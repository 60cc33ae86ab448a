//! `spmd-saturate`: equality saturation, with one e-graph for each block.
//!
//! [`import`] reads a block's arithmetic and loads into a [`graph`]. The [`rules`] add other forms, [`extract`]
//! picks the cheapest set, and [`export`] writes it back. Whatever has an effect, or can fault, stays in place.

mod contraction;
mod cost;
mod custom;
mod export;
mod extract;
mod graph;
pub(crate) mod identities;
mod import;
pub(crate) mod pairs;
mod pattern;
mod places;
#[cfg(test)]
mod proofs;
#[cfg(test)]
mod properties;
mod remarks;
mod rewrite;
mod rules;
mod sums;

use kopt_dialects::{Function, Op, PassContext, Remark, Result};

pub use self::custom::RewriteRule;
use self::{remarks::RemarkEmitter, rewrite::Budget};
use crate::analysis::{address::Addresses, dependence::Segment};

/// Only the functions that pass `is_reported` get remarks on their arithmetic.
pub(crate) fn run<'a>(module: Op<'a>, cx: &PassContext<'a>, is_reported: fn(Function<'_>) -> bool) -> Result<()> {
    let budget =
        Budget { iterations: cx.option("max-rounds")?.unwrap_or(8), growth: cx.option("max-growth")?.unwrap_or(8) };
    let rules = custom::with_built_in(cx.option("rules")?)?;
    for function in Function::all_spmd(module) {
        let reports_arithmetic = Remark::is_wanted() && is_reported(function);
        contraction::round_repeated_products(function);
        contraction::fuse_shared_products(function, reports_arithmetic);
        let addresses = cx.analysis::<Addresses>(function);
        // Rewriting a block replaces its values, so all the analysis comes first.
        let blocks: Vec<_> =
            function.blocks().into_iter().map(|block| (block, Segment::all_in(block, &addresses))).collect();
        // Inner blocks first: a product that they all fuse is dead by the time that its own block is read.
        for (block, segments) in blocks.into_iter().rev() {
            let mut imported = import::import(block, &segments, &addresses.ranges);
            let outcome = rewrite::saturate(&mut imported.graph, &rules, budget);
            let extraction = extract::extract(&imported, cx.chip());
            let emitter = RemarkEmitter { imported: &imported, outcome: &outcome, extraction: &extraction };
            if Remark::is_wanted() {
                emitter.wide_loads(&addresses);
            }
            if reports_arithmetic {
                emitter.fusions();
                emitter.summary();
            }
            export::export(&imported, &extraction.choices);
            block.erase_dead_ops();
        }
    }
    Ok(())
}
