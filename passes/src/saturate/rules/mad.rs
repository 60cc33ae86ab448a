//! Fusions that drop a product's rounding.

use kopt_dialects::Flags;

use crate::saturate::pattern::{Rule, rule};

const CONTRACT: Flags = Flags::CONTRACT;
const REGROUP: Flags = CONTRACT.union(Flags::REASSOC);

#[rustfmt::skip]
pub(super) fn rules() -> Vec<Rule> {
    vec![
        rule("fuse-mad", "(mad ?a ?b ?c)", "(fma ?a ?b ?c)").one_way(),
        rule("fuse-add", "(addf (mulf ?a ?b) ?c)", "(fma ?a ?b ?c)").needs(CONTRACT),
        rule("fuse-sub", "(subf (mulf ?a ?b) ?c)", "(fma ?a ?b (negf ?c))").needs(CONTRACT),
        rule("fuse-sub-from", "(subf ?c (mulf ?a ?b))", "(fma (negf ?a) ?b ?c)").needs(CONTRACT),
        rule("fuse-negated-add", "(addf (negf (mulf ?a ?b)) ?c)", "(fma (negf ?a) ?b ?c)").needs(CONTRACT),
        rule("fuse-negated-sub", "(subf (negf (mulf ?a ?b)) ?c)", "(fma (negf ?a) ?b (negf ?c))").needs(CONTRACT),
        rule("fuse-negated-sub-from", "(subf ?c (negf (mulf ?a ?b)))", "(fma ?a ?b ?c)").needs(CONTRACT),
        rule("sink-addend", "(addf (fma ?x ?y (mulf ?u ?v)) ?z)", "(fma ?x ?y (fma ?u ?v ?z))").needs(REGROUP),
        rule("sink-subtrahend", "(subf (fma ?x ?y (mulf ?u ?v)) ?z)", "(fma ?x ?y (fma ?u ?v (negf ?z)))").needs(REGROUP),
        rule("sink-minuend", "(subf ?x (fma ?y ?z (mulf ?u ?v)))", "(fma (negf ?y) ?z (fma (negf ?u) ?v ?x))")
            .needs(REGROUP | Flags::NSZ),
        rule("spread-over-one", "(mulf ?a (addf ?b 1.0))", "(fma ?a ?b ?a)").needs(REGROUP | Flags::NSZ),
        rule("spread-from-one", "(mulf ?a (subf 1.0 ?b))", "(fma (negf ?a) ?b ?a)").needs(REGROUP | Flags::NSZ),
    ]
}
