//! From `spmd` to better `spmd`.

use kopt_dialects::{CANONICALIZE, Invocation};
use kopt_passes::*;

use super::{
    list,
    upstream::{CSE, LICM},
};
use crate::Options;

pub(super) fn passes(options: &Options) -> Vec<Invocation> {
    // These give each kernel the plain form that the rest works on.
    let mut passes =
        list(&[&EXPAND, &SCALARIZE, &CANONICALIZE, &RAISE_IDS, &LICM, &RAISE_LOOPS, &UNROLL, &CANONICALIZE]);
    passes.extend(list(&[&SROA, &LICM, &CSE, &MERGE_BRANCHES]));
    if options.plan {
        passes.extend(plan::passes().map(Invocation::from));
    }
    passes.extend(list(&[&SHUFFLE_TREES, &SCALAR_PROMOTION, &WIDEN_LOOPS, &VERSION_ALIGNMENT, &BATCH_LOADS]));
    passes.extend(list(&[&SIMPLIFY, &FORWARDING, &SHARE_RECIPROCALS, &EXPLAIN]));
    let rules: Vec<_> = options.rules.iter().map(ToString::to_string).collect();
    passes.push(if rules.is_empty() { (&SATURATE).into() } else { SATURATE.with("rules", rules.join(";")) });
    passes.extend(list(&[&MERGE_STORES, &PAIR, &MARK_READ_ONLY, &LICM, &STRENGTH_REDUCTION, &CANONICALIZE, &CSE]));
    passes
}
