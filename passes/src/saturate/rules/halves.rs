//! Floats of 16 bits: finding them in words, and computing in their own type what the source computes in `f32`.

use kopt_dialects::{Flags, Kind, Scalar};

use crate::{
    analysis::{fold::fold, operator::Operator},
    saturate::pattern::{Match, Rule, rule},
};

/// The rules that make words of halves, and halves of words.
pub(super) fn in_words() -> Vec<Rule> {
    let splits_word = |m: &Match<'_>| m.ty.is_half() && m.class("?w").ty == Scalar::I32;
    let mut rules = vec![
        rule("find-low-half", "(bitcast (trunci ?w))", "(low_half ?w)").one_way().when(splits_word),
        rule("find-high-half", "(bitcast (trunci (shrui ?w 16)))", "(high_half ?w)").one_way().when(splits_word),
    ];
    for ty in ["f16", "bf16"] {
        let pack = |low: &str, high: &str| format!("(pack.{ty} {low} {high})");
        rules.extend([
            rule(&format!("low-of-{ty}-pair"), &format!("(low_half {})", pack("?x", "?y")), "?x"),
            rule(&format!("high-of-{ty}-pair"), &format!("(high_half {})", pack("?x", "?y")), "?y"),
            rule(&format!("repack-{ty}"), &pack("(low_half ?w)", "(high_half ?w)"), "?w"),
        ]);
    }
    rules
}

pub(super) fn rules() -> Vec<Rule> {
    let mut rules = in_words();
    // `f32` has over twice the precision, so rounding to it first changes nothing.
    for op in ["addf", "subf", "mulf", "minnumf", "maxnumf", "minimumf", "maximumf"] {
        let narrow = |name: &str, wide: &str, narrow: &str| {
            rule(&format!("narrow-{op}{name}"), &format!("(truncf ({op} {wide}))"), &format!("({op} {narrow})"))
                .one_way()
        };
        rules.extend([
            narrow("", "(extf ?x) (extf ?y)", "?x ?y").when(|m| is_own_half(m, "?x") && is_own_half(m, "?y")),
            narrow("-constant", "(extf ?x) #c", "?x (truncf #c)").when(has_short_constant),
        ]);
    }
    rules.push(
        rule("narrow-from-constant", "(truncf (subf #c (extf ?x)))", "(subf (truncf #c) ?x)")
            .one_way()
            .when(has_short_constant),
    );
    for op in ["negf", "absf"] {
        let (wide, narrow) = (format!("(truncf ({op} (extf ?x)))"), format!("({op} ?x)"));
        rules.push(rule(&format!("narrow-{op}"), &wide, &narrow).one_way().when(|m| is_own_half(m, "?x")));
    }
    rules
}

fn is_own_half(found: &Match<'_>, variable: &str) -> bool {
    found.ty.is_half() && found.class(variable).ty == found.ty
}

/// Whether `#c` has the same value in the result's type.
fn has_short_constant(found: &Match<'_>) -> bool {
    let convert = |kind, from, bits, ty| fold(Operator { kind, ty, flags: Flags::empty(), detail: 0 }, &[(from, bits)]);
    let wide = found.class("#c");
    let narrow = wide.constant.and_then(|bits| convert(Kind::TruncF, wide.ty, bits, found.ty));
    is_own_half(found, "?x") && narrow.and_then(|bits| convert(Kind::ExtF, found.ty, bits, wide.ty)) == wide.constant
}
