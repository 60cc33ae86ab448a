//! Has Z3 prove that every pattern rule obeys the laws in `rules/mod.rs`.
//!
//! Integers and pointers are bit-vectors, floats are IEEE, and both may be poison. A rule that may regroup or fuse is
//! proven on the reals. Each rule is tried at every way to type it, for all values and constants. A guard is Rust code,
//! so where a rule needs its guard, it is proven for all values under each of many constants and ranges that the guard
//! itself accepts.

mod encoding;
mod floats;
mod guards;
mod solver;
mod typing;

use kopt_dialects::{Flags, Kind, Scalar, Space};

use self::{encoding::Query, solver::Solver, typing::Term};
use super::{
    pattern::{Pattern, Rule, rule},
    rules,
};

fn holds_any(pattern: &Pattern, kinds: &[Kind]) -> bool {
    matches!(pattern, Pattern::Apply { kind, children, .. }
        if kinds.contains(kind) || children.iter().any(|child| holds_any(child, kinds)))
}

/// The types to try. Z3 cannot prove much about products and quotients of many bits.
fn types_for(rule: &Rule) -> Vec<Scalar> {
    use Kind::*;
    let has = |kinds| holds_any(&rule.left, kinds) || holds_any(&rule.right, kinds);
    if has(&[Pack, LowHalf, HighHalf, TruncF]) {
        return vec![Scalar::BOOL, Scalar::Int(16), Scalar::I32, Scalar::F16, Scalar::BF16, Scalar::F32];
    }
    let widths: &[u32] = if has(&[MulI, DivSI, DivUI, RemSI, RemUI]) { &[1, 3, 5] } else { &[1, 8, 32, 64] };
    let short = has(&[Bitcast]).then_some(Scalar::Int(16));
    let floats = [Scalar::F16, Scalar::BF16, Scalar::F32, Scalar::F64];
    let floats = match () {
        () if encoding::is_on_reals(rule) => &floats[..1],
        () if has(&[MulF, DivF, Fma]) => &floats[..2],
        () => &floats[..],
    };
    let pointers = [Space::Generic, Space::Global, Space::Shared].map(Scalar::Ptr);
    widths.iter().map(|&bits| Scalar::Int(bits)).chain(short).chain(floats.iter().copied()).chain(pointers).collect()
}

/// Says which law the rule breaks, or that it could not be proven.
fn prove(solver: &mut Solver, rule: &Rule) -> Result<(), String> {
    if holds_any(&rule.right, &[Kind::DivSI, Kind::DivUI, Kind::RemSI, Kind::RemUI]) {
        return Err("its right side can fault".to_owned());
    }
    let typings = typing::left_sides(&rule.left, &types_for(rule));
    let mut cases: Vec<_> = typings.iter().map(|left| (left, guards::accepted(rule, left))).collect();
    let is_admitted = |cases: &Option<Vec<_>>| cases.as_ref().is_none_or(|cases| !cases.is_empty());
    if cases.iter().any(|(_, accepted)| is_admitted(accepted)) {
        cases.retain(|(_, accepted)| is_admitted(accepted));
    } else {
        // The guard wants wider types than these, so the rule must hold without it.
        cases.iter_mut().for_each(|(_, accepted)| *accepted = None);
    }
    if cases.is_empty() {
        return Err("its left side has no type".to_owned());
    }
    for (left, accepted) in cases {
        let right = typing::right_side(&rule.right, left).filter(|right| right.ty == left.ty);
        // Such a rule does not fire at these types.
        if right.is_none() && matches!(rule.right, Pattern::Variable(_)) {
            continue;
        }
        let right = right.ok_or_else(|| format!("its right side has no type where {}", describe(left)))?;
        let query = Query::new(rule, left, &right);
        let mut verdict = solver.refute(&query.text(None));
        if let (Err(_), Some(accepted)) = (&verdict, &accepted) {
            verdict = solver.refute(&query.text(Some(accepted)));
        }
        verdict.map_err(|why| format!("where {}: {why}", describe(left)))?;
    }
    Ok(())
}

fn describe(left: &Term<'_>) -> String {
    format!("the result is {:?} and the variables are {:?}", left.ty, left.variables())
}

#[test]
fn every_rule_obeys_the_laws() {
    let mut solver = Solver::start();
    let all = rules::every();
    assert!(all.len() > 100, "the rules are missing");
    let failures = all.iter().filter_map(|rule| Some(format!("{}: {}", rule.name, prove(&mut solver, rule).err()?)));
    let failures: Vec<_> = failures.collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn planted_wrong_rules_are_refuted() {
    let planted = [
        rule("wrong-value", "(subi (addi ?x ?y) ?y)", "?y"),
        rule("assumes-no-wrap", "(cmpi.sgt (addi ?x #c) ?x)", "(cmpi.sgt #c 0)").one_way(),
        rule("invents-poison", "(addi (addi ?x #a) #b)", "(addi.nsw ?x (addi #a #b))"),
        rule("spreads-poison", "(select ?c ?x 0)", "(andi (select ?c -1 0) ?x)").one_way(),
        rule("is-no-equation", "(andi (select ?c -1 0) ?x)", "(select ?c ?x 0)"),
        rule("loses-minus-zero", "(addf ?x 0.0)", "?x"),
        rule("loses-nan", "(mulf ?x 0.0)", "0.0").needs(Flags::NSZ),
        rule("fuses-without-flag", "(addf (mulf ?a ?b) ?c)", "(fma ?a ?b ?c)"),
        rule("crosses-halves", "(pack.f16 (subf ?a ?b) (subf ?x ?y))", "(f16x2.sub (pack.f16 ?a ?y) (pack.f16 ?b ?x))")
            .one_way(),
        rule(
            "wrong-format",
            "(pack.f16 (minnumf ?a ?b) (minnumf ?x ?y))",
            "(bf16x2.min (pack.f16 ?a ?x) (pack.f16 ?b ?y))",
        )
        .one_way(),
        rule("rounds-twice", "(truncf (addf (addf (extf ?x) (extf ?y)) (extf ?y)))", "(addf (addf ?x ?y) ?y)")
            .one_way()
            .when(|found| found.class("?x").ty == found.ty && found.class("?y").ty == found.ty),
        rule("wrong-on-reals", "(subf (mulf ?a ?b) ?c)", "(fma ?a ?b ?c)").needs(Flags::CONTRACT),
        rule("guard-off-by-one", "(remsi ?x #c)", "(andi ?x (subi #c 1))").when(|found| {
            found.number("#c") > 0 && found.number("#c").count_ones() == 1 && found.class("?x").range.min >= -1
        }),
        rule("wide-guard-off-by-one", "(trunci (shli ?x #c))", "(shli (trunci ?x) (trunci #c))")
            .when(|found| found.ty == Scalar::I32 && (0..=32).contains(&found.number("#c"))),
    ];
    let mut solver = Solver::start();
    for rule in &planted {
        let verdict = prove(&mut solver, rule);
        assert!(verdict.as_ref().is_err_and(|why| why.contains("it fails for")), "{}: {verdict:?}", rule.name);
    }
}
