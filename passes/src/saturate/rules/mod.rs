//! The rewrite rules, a file for each topic. `filecheck-tests/saturate/` has a file for each of these.
//!
//! # Notation
//!
//! `(addf ?a ?b)` is an operation of `arith`, `math` or `spmd`. `?a` is any value, `#a` is any constant, and a
//! number is that constant. A suffix is a predicate (`cmpi.slt`), an axis (`global_id.x`), an overflow flag
//! (`addi.nsw`), a function on pairs (`f16x2.add`) or the type of a pair's halves (`pack.f16`).
//! On the left a flag is required. Commutative operands match in both orders.
//!
//! On the right, an integer operation has only the flag that is written, and a float operation has the flags
//! that all the matched ones share. A conversion has the type of the whole, or of the `pack` around it; a number has that of the operand
//! before it. Operations on constants fold. A rule whose right side is a variable fires only where that has the type of
//! the whole.
//!
//! # Laws
//!
//! 1. Wherever the left side is not poison, the right side is not either.
//! 2. Without `needs` or `one_way`, the right side then has the same bits, NaN payloads aside.
//! 3. Without `needs` or `one_way`, and with the same `?` variables on both sides, the reverse holds too.
//! 4. The right side cannot fault.

mod addresses;
mod floats;
mod halves;
mod integers;
mod logic;
mod mad;
mod pairs;

use std::sync::LazyLock;

use super::{
    pattern::{Pattern, Rule},
    rewrite::RuleSet,
};

/// The rules of `spmd-saturate`.
pub(super) fn all() -> &'static RuleSet {
    static RULES: LazyLock<RuleSet> = LazyLock::new(|| {
        by_root(&[mad::rules, floats::rules, halves::rules, integers::rules, logic::rules, addresses::rules])
    });
    &RULES
}

/// The rules of `spmd-pair`.
pub(super) fn for_pairs() -> &'static RuleSet {
    static RULES: LazyLock<RuleSet> = LazyLock::new(|| by_root(&[halves::in_words, pairs::rules]));
    &RULES
}

fn by_root(topics: &[fn() -> Vec<Rule>]) -> RuleSet {
    let mut rules = RuleSet::default();
    for rule in topics.iter().flat_map(|topic| topic()) {
        let Pattern::Apply { kind, .. } = rule.left else { panic!("the rule {} matches no operation", rule.name) };
        rules.entry(kind).or_default().push(rule);
    }
    rules
}

/// Each rule, once.
#[cfg(test)]
pub(super) fn every() -> Vec<Rule> {
    all().values().flatten().cloned().chain(pairs::rules()).collect()
}

#[test]
fn names_are_unique() {
    let mut names: Vec<_> = every().into_iter().map(|rule| rule.name).collect();
    names.sort();
    assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
}
