//! From `spmd` down to the `llvm` dialect.

use kopt_dialects::{CANONICALIZE, Invocation, Pass};
use kopt_lowering::{LEAVE_BLOCKS, TO_HOST, TO_NVVM, TO_SIMT};
use kopt_passes::{EXPAND, FOLD_UNIFORM, RAISE_LOOPS, SCALARIZE};

use super::{list, upstream::*};

static TO_LLVM: &[&Pass] = &[&SCF_TO_CF, &MATH_TO_LLVM, &ARITH_TO_LLVM, &UB_TO_LLVM, &CF_TO_LLVM];

pub(super) fn to_simt() -> Vec<Invocation> {
    list(&[&FOLD_UNIFORM, &CANONICALIZE, &TO_SIMT, &CSE])
}

pub(super) fn to_nvvm() -> Vec<Invocation> {
    list(&[&[&TO_NVVM], TO_LLVM].concat())
}

/// With gangs of one. The optimiser's passes assume a GPU, and LLVM does the rest better for a processor.
pub(super) fn to_single_simt() -> Vec<Invocation> {
    [vec![EXPAND.with("gang-size", 1)], list(&[&SCALARIZE, &CANONICALIZE, &RAISE_LOOPS, &TO_SIMT])].concat()
}

pub(super) fn to_host() -> Vec<Invocation> {
    list(&[&[&TO_HOST], TO_LLVM, &[&LEAVE_BLOCKS]].concat())
}
