//! Comparisons and selections.

use std::num::FpCategory;

use super::Decoded;
use super::linker::SINK;
use super::operands::{Decoder, dense, sparse};
use crate::ptx::types::Type;
use crate::sim::float::{Format, Mode};

const LESS: u64 = 1;
const EQUAL: u64 = 2;
const GREATER: u64 = 4;
const UNORDERED: u64 = 8;

/// The outcomes for which each comparison holds.
const COMPARISONS: [(&str, u64); 18] = [
    ("eq", EQUAL),
    ("ne", LESS | GREATER),
    ("lt", LESS),
    ("le", LESS | EQUAL),
    ("gt", GREATER),
    ("ge", GREATER | EQUAL),
    ("lo", LESS),
    ("ls", LESS | EQUAL),
    ("hi", GREATER),
    ("hs", GREATER | EQUAL),
    ("equ", UNORDERED | EQUAL),
    ("neu", UNORDERED | LESS | GREATER),
    ("ltu", UNORDERED | LESS),
    ("leu", UNORDERED | LESS | EQUAL),
    ("gtu", UNORDERED | GREATER),
    ("geu", UNORDERED | GREATER | EQUAL),
    ("num", LESS | EQUAL | GREATER),
    ("nan", UNORDERED),
];

/// Truth tables, indexed by the number of true inputs.
const COMBINATIONS: [(&str, u64); 3] = [("and", 0b100), ("or", 0b110), ("xor", 0b010)];

/// 1 if the outcome is among those accepted, else 0.
#[inline(always)]
fn holds<T: PartialOrd>(accepted: u64, a: T, b: T) -> u64 {
    let [less, equal, greater] = [a < b, a == b, a > b].map(u64::from);
    less & accepted | equal & accepted >> 1 | greater & accepted >> 2 | (1 ^ (less | equal | greater)) & accepted >> 3
}

pub fn compare(d: &mut Decoder) -> Decoded {
    let (accepted, combination) = (d.required(&COMPARISONS)?, d.choice(&COMBINATIONS));
    let result_type = if d.opcode == "set" { Some(d.type_where(|ty| ty.bytes() <= 4)?) } else { None };
    let ty = d.type_where(|ty| ty.bits <= 64 && (ty.is_float() || !ty.pair))?;
    let mode = Mode { flushes: ty.is_float() && d.flag("ftz"), ..Mode::new(ty) };
    let (results, [a, b]) = (d.results()?, d.sources(ty)?);
    // Flipping the sign bit orders signed integers as unsigned ones.
    let (mask, flip) = (ty.mask(), if ty.is_signed() { ty.top() } else { 0 });
    let integers = move |[a, b]: [u64; 2]| holds(accepted, a & mask ^ flip, b & mask ^ flip);
    if combination.is_none() && result_type.is_none() && results[1] == SINK {
        if !ty.is_float() {
            return Ok(dense(results[0], [a, b], integers));
        } else if ty == Type::F32 && !mode.flushes {
            let single = |bits: u64| f32::from_bits(bits as u32);
            return Ok(dense(results[0], [a, b], move |[a, b]| holds(accepted, single(a), single(b))));
        }
    }
    let other = combination.map(|_| d.predicate()).transpose()?;
    let (c, negated) = other.map_or((SINK, false), |other| (other.register, other.negated));
    let truth = result_type.map(|to| match to.is_float() {
        true => Mode::new(to).output(1.0),
        false if ty.pair => ty.mask(),
        false => to.mask(),
    });
    Ok(sparse(results, [a, b, c], move |[a, b, c]| {
        let test = |a, b| if ty.is_float() { holds(accepted, mode.input(a), mode.input(b)) } else { integers([a, b]) };
        let low = test(a, b);
        let both = [low, if ty.pair { test(a >> ty.bits, b >> ty.bits) } else { low ^ 1 }];
        let [low, high] =
            both.map(|one| combination.map_or(one, |table| table >> (one + (c & 1 ^ u64::from(negated))) & 1));
        match truth {
            Some(truth) if ty.pair => [(low * truth) | (high * truth) << ty.bits, 0],
            Some(truth) => [low * truth, 0],
            None => [low, high],
        }
    }))
}

pub fn select(d: &mut Decoder) -> Decoded {
    let ty = d.scalar_type()?;
    let (result, [a, b]) = (d.result()?, d.sources(ty)?);
    if d.opcode == "selp" {
        let condition = d.predicate()?;
        let [a, b] = if condition.negated { [b, a] } else { [a, b] };
        return Ok(dense(result, [a, b, condition.register], |[a, b, c]| b ^ (a ^ b) & (c & 1).wrapping_neg()));
    }
    let tested = d.scalar_type()?;
    let mode = Mode { flushes: d.flag("ftz"), ..Mode::new(tested) };
    Ok(sparse([result], [a, b, d.source(tested)?], move |[a, b, c]| {
        let is_not_negative = if tested.is_float() { mode.input(c) >= 0.0 } else { tested.value(c) >= 0 };
        [if is_not_negative { a } else { b }]
    }))
}

pub fn classify(d: &mut Decoder) -> Decoded {
    use FpCategory::{Infinite, Nan, Normal, Subnormal, Zero};
    let accepted = d.required::<&[FpCategory]>(&[
        ("finite", &[Zero, Subnormal, Normal]),
        ("infinite", &[Infinite]),
        ("number", &[Zero, Subnormal, Normal, Infinite]),
        ("notanumber", &[Nan]),
        // PTX counts zero as normal.
        ("normal", &[Zero, Normal]),
        ("subnormal", &[Subnormal]),
    ])?;
    let ty = d.type_where(|ty| ty == Type::F32 || ty == Type::F64)?;
    d.sparse(ty, move |[a]| {
        let category = match Format::of(ty) {
            Format::SINGLE => f32::from_bits(a as u32).classify(),
            _ => f64::from_bits(a).classify(),
        };
        accepted.contains(&category).into()
    })
}
