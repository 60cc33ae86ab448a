//! Floating-point identities. Few identities of the reals hold for ±0, ∞ and NaN.

use kopt_dialects::Flags;

use crate::saturate::pattern::{Rule, rule};

pub(super) fn rules() -> Vec<Rule> {
    vec![
        rule("neg-neg", "(negf (negf ?x))", "?x"),
        rule("real-times-one", "(mulf ?x 1.0)", "?x"),
        rule("times-minus-one", "(mulf ?x -1.0)", "(negf ?x)"),
        rule("over-one", "(divf ?x 1.0)", "?x"),
        rule("plus-minus-zero", "(addf ?x -0.0)", "?x"),
        rule("real-minus-zero", "(subf ?x 0.0)", "?x"),
        rule("add-negated", "(addf ?x (negf ?y))", "(subf ?x ?y)"),
        rule("sub-negated", "(subf ?x (negf ?y))", "(addf ?x ?y)"),
        rule("real-plus-zero", "(addf ?x 0.0)", "?x").needs(Flags::NSZ),
        rule("times-zero", "(mulf ?x 0.0)", "0.0").needs(Flags::NSZ | Flags::NNAN),
        rule("real-minus-itself", "(subf ?x ?x)", "0.0").needs(Flags::NNAN),
        rule("real-gather-addends", "(addf (addf ?x #a) #b)", "(addf ?x (addf #a #b))")
            .needs(Flags::REASSOC | Flags::NSZ),
        rule("real-gather-factors", "(mulf (mulf ?x #a) #b)", "(mulf ?x (mulf #a #b))").needs(Flags::REASSOC),
    ]
}
