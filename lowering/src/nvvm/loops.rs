//! Passes a loop's wish to be unrolled on to LLVM, which tells ptxas of a loop that must stay whole.

use kopt_dialects::{Builder, Op, names};

/// `convert-scf-to-cf` puts this attribute on the loop's back edge, and `llvm.br` knows it by this name alone.
const ANNOTATION: &str = "loop_annotation";

pub(super) fn annotate(op: Op<'_>) {
    let wish = match op.number(names::UNROLL) {
        None => return,
        Some(0) => "disable = false".to_owned(),
        Some(1) => "disable = true".to_owned(),
        Some(factor) => format!("count = {} : i32", factor.min(1024)),
    };
    op.remove_attr(names::UNROLL);
    op.set_attr(ANNOTATION, Builder::before(op).parse_attr(&format!("#llvm.loop_annotation<unroll = <{wish}>>")));
}
