//! Bits, comparisons and selections. A comparison that ranges decide is folded without a rule.

use kopt_dialects::{Keyword, Predicate};

use crate::saturate::{
    pattern::Match,
    pattern::{Rule, rule},
};

pub(super) fn rules() -> Vec<Rule> {
    let mut rules = vec![
        rule("and-ones", "(andi ?x -1)", "?x"),
        rule("and-itself", "(andi ?x ?x)", "?x"),
        rule("or-zero", "(ori ?x 0)", "?x"),
        rule("or-ones", "(ori ?x -1)", "-1"),
        rule("or-itself", "(ori ?x ?x)", "?x"),
        rule("or-absorbs", "(ori ?x (andi ?x ?y))", "?x"),
        rule("xor-zero", "(xori ?x 0)", "?x"),
        rule("xor-itself", "(xori ?x ?x)", "0"),
        rule("undo-xor", "(xori (xori ?x ?y) ?y)", "?x"),
        rule("gather-masks", "(andi (andi ?x #a) #b)", "(andi ?x (andi #a #b))"),
        rule("needless-mask", "(andi ?x #mask)", "?x").when(keeps_every_bit),
        rule("select-true", "(select -1 ?x ?y)", "?x"),
        rule("select-false", "(select 0 ?x ?y)", "?y"),
        rule("select-same", "(select ?c ?x ?x)", "?x"),
        rule("select-bool", "(select ?c -1 0)", "?c"),
        rule("select-negated", "(select (xori ?c -1) ?x ?y)", "(select ?c ?y ?x)"),
        rule("sum-grows", "(cmpi.sgt (addi.nsw ?x #c) ?x)", "(cmpi.sgt #c 0)").one_way(),
        rule("test-unsigned-bool", "(cmpi.ne (extui ?c) 0)", "?c"),
        rule("test-signed-bool", "(cmpi.ne (extsi ?c) 0)", "?c"),
        rule("sign-of-bool", "(cmpi.slt (extsi ?c) 0)", "?c"),
    ];
    for predicate in Predicate::ALL {
        let (word, opposite) = (predicate.word(), predicate.negated().word());
        rules.push(rule(
            &format!("not-{word}"),
            &format!("(xori (cmpi.{word} ?x ?y) -1)"),
            &format!("(cmpi.{opposite} ?x ?y)"),
        ));
    }
    rules
}

fn keeps_every_bit(found: &Match<'_>) -> bool {
    let range = found.class("?x").range;
    let up_to_highest = if range.min >= 0 { u64::MAX.unbounded_shr(range.max.leading_zeros()) } else { u64::MAX };
    up_to_highest & u64::MAX.unbounded_shl(range.zeros) & !(found.number("#mask") as u64) == 0
}
