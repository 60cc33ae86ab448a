//! The rules of `spmd-pair`: a pair of like operations on halves is one operation on pairs.

use kopt_dialects::{Keyword, Kind, PairFunction, Scalar};

use crate::saturate::pattern::{Match, Rule, rule};

/// Each comparison, as one that pairs have, whether that takes its operands swapped, and whether it is the negation.
const COMPARISONS: [(&str, &str, bool, bool); 10] = [
    ("oeq", "oeq", false, false),
    ("une", "une", false, false),
    ("ogt", "ogt", false, false),
    ("oge", "oge", false, false),
    ("olt", "ogt", true, false),
    ("ole", "oge", true, false),
    ("ule", "ogt", false, true),
    ("ult", "oge", false, true),
    ("uge", "ogt", true, true),
    ("ugt", "oge", true, true),
];

pub(super) fn rules() -> Vec<Rule> {
    // CUDA's halves are integers between operations, and so in a choice between them.
    let mut rules = vec![
        rule("half-back", "(bitcast (bitcast ?x))", "?x"),
        rule("select-halves", "(bitcast (select ?c ?x ?y))", "(select ?c (bitcast ?x) (bitcast ?y))")
            .when(|m| m.ty.is_half()),
    ];
    for ty in ["f16", "bf16"] {
        let pair = |name: &str, low: &str, high: &str, right: &str| {
            rule(&format!("pair-{ty}-{name}"), &format!("(pack.{ty} {low} {high})"), &format!("({ty}x2.{right})"))
                .one_way()
        };
        let joins_shorts =
            |m: &Match<'_>| m.ty == Scalar::I32 && ["?x", "?y"].iter().all(|it| m.class(it).ty.bits() == 16);
        let (shifted, packed) =
            ("(ori (extui ?x) (shli (extui ?y) 16))", format!("(pack.{ty} (bitcast ?x) (bitcast ?y))"));
        rules.push(rule(&format!("find-{ty}-pair"), shifted, &packed).one_way().when(joins_shorts));
        let [first, second, third] = ["?a ?x", "?b ?y", "?c ?z"].map(|halves| format!("(pack.{ty} {halves})"));
        for &function in PairFunction::ALL {
            let count = match function.on_half() {
                Kind::TruncF | Kind::CmpF | Kind::Select => continue,
                Kind::NegF | Kind::AbsF => 1,
                Kind::Fma => 3,
                _ => 2,
            };
            let scalar = function.on_half().name().split_once('.').map_or("", |(_, name)| name);
            let [low, high] =
                [["?a", "?b", "?c"], ["?x", "?y", "?z"]].map(|all| format!("({scalar} {})", all[..count].join(" ")));
            let operands = [&first[..], &second, &third][..count].join(" ");
            rules.push(pair(function.word(), &low, &high, &format!("{} {operands}", function.word())));
        }
        let are_singles = |m: &Match<'_>| m.class("?a").ty == Scalar::F32 && m.class("?x").ty == Scalar::F32;
        rules.push(pair("round", "(truncf ?a)", "(truncf ?x)", "round ?a ?x").when(are_singles));
        for (predicate, function, is_swapped, is_negated) in COMPARISONS {
            let in_order =
                |one: &str, other: &str, swaps| if swaps { format!("{other} {one}") } else { format!("{one} {other}") };
            let [low, high] = [("?a ?b", "?c ?d"), ("?x ?y", "?z ?w")]
                .map(|(sides, arms)| format!("(select (cmpf.{predicate} {sides}) {arms})"));
            let (sides, arms) =
                (in_order(&first, &second, is_swapped), in_order(&third, &format!("(pack.{ty} ?d ?w)"), is_negated));
            let right = format!("select ({ty}x2.{function} {sides}) {arms}");
            let has_one_type = |m: &Match<'_>| ["?a", "?x"].iter().all(|side| m.class(side).ty == m.class("?c").ty);
            rules.push(pair(&format!("select-{predicate}"), &low, &high, &right).when(has_one_type));
        }
    }
    rules
}
