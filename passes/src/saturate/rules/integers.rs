//! Integer arithmetic, and narrowing it to the bits that are used.

use kopt_dialects::Scalar;

use crate::saturate::{
    pattern::Match,
    pattern::{Rule, rule},
};

pub(super) fn rules() -> Vec<Rule> {
    let mut rules = vec![
        rule("plus-zero", "(addi ?x 0)", "?x"),
        rule("minus-zero", "(subi ?x 0)", "?x"),
        rule("times-one", "(muli ?x 1)", "?x"),
        rule("minus-itself", "(subi ?x ?x)", "0"),
        rule("undo-add", "(subi (addi ?x ?y) ?y)", "?x"),
        rule("undo-sub", "(addi (subi ?x ?y) ?y)", "?x"),
        rule("sub-constant-nsw", "(subi.nsw ?x #c)", "(addi.nsw ?x (subi 0 #c))")
            .when(|m| fits(m, -i128::from(m.number("#c")))),
        rule("sub-constant", "(subi ?x #c)", "(addi ?x (subi 0 #c))"),
        rule("gather-addends-nsw", "(addi.nsw (addi.nsw ?x #a) #b)", "(addi.nsw ?x (addi #a #b))")
            .when(|m| fits(m, i128::from(m.number("#a")) + i128::from(m.number("#b")))),
        rule("gather-addends", "(addi (addi ?x #a) #b)", "(addi ?x (addi #a #b))"),
        rule("gather-factors-nsw", "(muli.nsw (muli.nsw ?x #a) #b)", "(muli.nsw ?x (muli #a #b))")
            .when(|m| fits(m, i128::from(m.number("#a")) * i128::from(m.number("#b")))),
        rule("gather-factors", "(muli (muli ?x #a) #b)", "(muli ?x (muli #a #b))"),
        rule("divide-by-shift", "(divui ?x #c)", "(shrui ?x (cttz #c))").when(divides_by_power),
        rule("remainder-by-mask", "(remui ?x #c)", "(andi ?x (subi #c 1))").when(divides_by_power),
        rule("divide-natural", "(divsi ?x #c)", "(shrui ?x (cttz #c))").when(divides_natural_by_power),
        rule("remainder-natural", "(remsi ?x #c)", "(andi ?x (subi #c 1))").when(divides_natural_by_power),
        rule("min-known", "(minsi ?x ?y)", "?x").when(|m| m.class("?x").range.max <= m.class("?y").range.min),
        rule("max-known", "(maxsi ?x ?y)", "?x").when(|m| m.class("?x").range.min >= m.class("?y").range.max),
        rule("narrow-twice", "(trunci (trunci ?x))", "(trunci ?x)"),
        rule("widen-signed-twice", "(extsi (extsi ?x))", "(extsi ?x)"),
        rule("widen-twice", "(extui (extui ?x))", "(extui ?x)"),
        rule("widen-natural", "(extsi (extui ?x))", "(extui ?x)"),
        rule("bitcast-back", "(bitcast (bitcast ?x))", "?x"),
    ];
    for shift in ["shli", "shrui", "shrsi"] {
        rules.push(rule(&format!("{shift}-zero"), &format!("({shift} ?x 0)"), "?x"));
    }
    for extend in ["extsi", "extui"] {
        rules.push(rule(&format!("undo-{extend}"), &format!("(trunci ({extend} ?x))"), "?x"));
    }
    for op in ["addi", "subi", "muli", "andi", "ori", "xori"] {
        let (wide, narrow) = (format!("(trunci ({op} ?x ?y))"), format!("({op} (trunci ?x) (trunci ?y))"));
        rules.push(rule(&format!("narrow-{op}"), &wide, &narrow).when(is_word));
    }
    let is_short_shift = |m: &Match<'_>| is_word(m) && (0..32).contains(&m.number("#c"));
    rules.push(rule("narrow-shli", "(trunci (shli ?x #c))", "(shli (trunci ?x) (trunci #c))").when(is_short_shift));
    for id in ["thread_id", "block_id", "block_dim", "grid_dim", "global_id", "global_size"] {
        for id in ["x", "y", "z"].map(|axis| format!("{id}.{axis}")) {
            rules.push(rule(&format!("narrow-{id}"), &format!("(trunci {id})"), &id).when(is_word));
        }
    }
    rules
}

fn fits(found: &Match<'_>, number: i128) -> bool {
    i128::from(found.ty.signed(number as u64)) == number
}

/// Nothing is gained below the width of a register.
fn is_word(found: &Match<'_>) -> bool {
    found.ty == Scalar::I32
}

fn divides_by_power(found: &Match<'_>) -> bool {
    found.class("#c").constant.is_some_and(u64::is_power_of_two)
}

fn divides_natural_by_power(found: &Match<'_>) -> bool {
    divides_by_power(found) && found.number("#c") > 0 && found.class("?x").range.min >= 0
}
