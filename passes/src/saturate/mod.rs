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
mod import;
mod pattern;
#[cfg(test)]
mod proofs;
#[cfg(test)]
mod properties;
mod remarks;
mod rewrite;
mod rules;
mod sums;

use bumpalo::Bump;
use kopt_dialects::{Function, Op, PassOptions, Remark, Result};

pub use self::custom::RewriteRule;
use self::{remarks::Teller, rewrite::Budget};
use crate::analysis::{
    address::Addresses,
    dependence::Segment,
    known::{Globals, Known},
};

pub(crate) fn run(module: Op<'_>, options: &PassOptions<'_>) -> Result<()> {
    let budget =
        Budget { rounds: options.get("max-rounds")?.unwrap_or(8), growth: options.get("max-growth")?.unwrap_or(8) };
    let rules = custom::with_built_in(options.get("rules")?)?;
    let globals = Globals::of(module);
    for function in Function::all_spmd(module) {
        // A specialised entry fuses what its kernel does.
        let tells = Remark::is_wanted() && !crate::plan::is_specialised(function);
        contraction::round_repeated_products(function);
        contraction::fuse_shared_products(function, tells);
        let (known, arena) = (Known::new(function, &globals, &[]), Bump::new());
        let addresses = Addresses::new(function, &known, &arena);
        // Rewriting a block replaces its values, so all the analysis comes first.
        let blocks: Vec<_> =
            function.blocks().into_iter().map(|block| (block, Segment::all_in(block, &addresses))).collect();
        // Inner blocks first: a product that they all fuse is dead by the time that its own block is read.
        for (block, segments) in blocks.into_iter().rev() {
            let mut imported = import::import(block, &segments, &known);
            let outcome = rewrite::saturate(&mut imported.graph, &rules, budget);
            let extraction = extract::extract(&imported);
            if Remark::is_wanted() {
                let teller = Teller { imported: &imported, outcome: &outcome, extraction: &extraction };
                teller.wide_loads(&addresses);
                if tells {
                    teller.fusions();
                    teller.summary();
                }
            }
            export::export(&imported, &extraction.choices);
            block.erase_dead_ops();
        }
    }
    Ok(())
}
