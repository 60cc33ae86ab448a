//! Moves constants outward to the end of an address, where they are free, so that neighbours share the rest.

use kopt_dialects::Scalar;

use crate::saturate::{
    pattern::Match,
    pattern::{Rule, rule},
};

pub(super) fn rules() -> Vec<Rule> {
    vec![
        rule("offset-zero", "(ptradd ?p 0)", "?p"),
        rule("gather-offsets", "(ptradd (ptradd ?p #a) #b)", "(ptradd ?p (addi #a #b))"),
        rule("split-offset", "(ptradd ?p (addi ?x #c))", "(ptradd (ptradd ?p ?x) #c)").when(is_variable),
        rule("offset-last", "(ptradd (ptradd ?p #c) ?x)", "(ptradd (ptradd ?p ?x) #c)").when(is_variable),
        rule("scale-addend", "(muli (addi ?x #a) #b)", "(addi (muli ?x #b) (muli #a #b))").when(is_offset),
        rule("widen-factor", "(muli (extsi (muli.nsw ?x #a)) #b)", "(muli (extsi ?x) (muli (extsi #a) #b))")
            .when(is_offset),
        rule("widen-addend", "(extsi (addi.nsw ?x #c))", "(addi (extsi ?x) (extsi #c))").when(is_offset),
        rule("widen-unsigned-addend", "(extui (addi.nuw ?x #c))", "(addi (extui ?x) (extui #c))").when(is_offset),
        rule("widen-low-addend", "(extui (addi ?x #c))", "(addi (extui ?x) (extui #c))").when(cannot_carry),
        rule("cast-back", "(cast (cast ?p))", "?p"),
    ]
}

fn is_variable(found: &Match<'_>) -> bool {
    found.class("?x").constant.is_none()
}

fn is_offset(found: &Match<'_>) -> bool {
    found.ty == Scalar::I64
}

/// Whether the constant only fills bits that are zero.
fn cannot_carry(found: &Match<'_>) -> bool {
    is_offset(found)
        && found.number("#c") >= 0
        && 64 - found.number("#c").leading_zeros() <= found.class("?x").range.zeros
}
