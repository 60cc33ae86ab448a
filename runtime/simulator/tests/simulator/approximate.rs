//! The errors of approximate instructions: within the ISA's bounds, and close to them.

use std::f64::consts::PI;
use std::ops::Range;

use half::{bf16, f16};
use kopt_simulator::sim::Options;

use crate::support::run_with;

const THREADS: usize = 1024;

/// The bits of the nearest number, in the type that an instruction ends with.
fn encode(instruction: &str, value: f64) -> u64 {
    match instruction.rsplit('.').next().unwrap() {
        "f16" => f16::from_f64(value).to_bits().into(),
        "bf16" => bf16::from_f64(value).to_bits().into(),
        "f32" => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

fn decode(instruction: &str, bits: u64) -> f64 {
    match instruction.rsplit('.').next().unwrap() {
        "f16" => f16::from_bits(bits as u16).into(),
        "bf16" => bf16::from_bits(bits as u16).into(),
        "f32" => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// Runs an instruction in a thread for each pair. Only `div` reads the second operand.
fn evaluate(instruction: &str, operands: &[[f64; 2]]) -> Vec<f64> {
    let width = &instruction[instruction.len() - 2..];
    let sources = if instruction.starts_with("div") { "a, b" } else { "a" };
    let body = format!(
        ".reg .b{width} a, b; mad.wide.u32 d, t, 16, data; ld.b{width} a, [d]; ld.b{width} b, [d+8];
         {instruction} a, {sources}; st.b{width} [d], a;"
    );
    let bits = operands.iter().flatten().map(|&value| encode(instruction, value));
    let data = Vec::from_iter(bits.flat_map(|bits| [bits as u32, (bits >> 32) as u32]));
    let (words, _) = run_with(&body, operands.len() as u32, &data, Options::default()).unwrap();
    words.chunks(4).map(|words| decode(instruction, u64::from(words[1]) << 32 | u64::from(words[0]))).collect()
}

fn random_operands(instruction: &str, range: &Range<f64>) -> Vec<[f64; 2]> {
    let mut random = fastrand::Rng::with_seed(11);
    let mut one = || decode(instruction, encode(instruction, range.start + random.f64() * (range.end - range.start)));
    (0..THREADS).map(|_| [one(), one()]).collect()
}

#[derive(Clone, Copy)]
enum Bound {
    /// A number of ulps, with this many bits of fraction.
    Ulps(f64, i32),
    /// These two hold the bound's logarithm.
    Relative(f64),
    Absolute(f64),
}

/// Checks that no error passes the bound, and that many use over half of it, and some nearly all, on each side.
#[track_caller]
fn check(instruction: &str, range: Range<f64>, bound: Bound, exact: impl Fn(f64, f64) -> f64) {
    let operands = random_operands(instruction, &range);
    let share = |(&[a, b], got): (&[f64; 2], f64)| {
        let want = exact(a, b);
        let most = match bound {
            Bound::Ulps(count, fraction) => count * (want.abs().log2().floor() - f64::from(fraction)).exp2(),
            Bound::Relative(exponent) => want.abs() * exponent.exp2(),
            Bound::Absolute(exponent) => exponent.exp2(),
        };
        assert!((got - want).abs() <= most, "{instruction} of {a}, {b} is {got}, too far from {want}");
        (got - want) / most
    };
    let shares = Vec::from_iter(operands.iter().zip(evaluate(instruction, &operands)).map(share));
    for side in [-1.0, 1.0] {
        let beyond = |least| shares.iter().filter(|&share| share * side > least).count();
        assert!(beyond(0.5) > THREADS / 8 && beyond(0.9) > 0, "{instruction} is too accurate on side {side}");
    }
}

#[test]
fn single_errors_fill_their_bounds() {
    for (range, bound) in [(-2.0 * PI..2.0 * PI, -20.5), (2.0 * PI..100.0 * PI, -14.7)] {
        check("sin.approx.f32", range.clone(), Bound::Absolute(bound), |a, _| a.sin());
        check("cos.approx.ftz.f32", range, Bound::Absolute(bound), |a, _| a.cos());
    }
    check("sin.approx.f32", 0.0..1e-9, Bound::Absolute(-20.5), |a, _| a.sin());
    check("ex2.approx.f32", -126.0..128.0, Bound::Ulps(2.0, 23), |a, _| a.exp2());
    check("lg2.approx.f32", 0.5..2.0, Bound::Absolute(-22.0), |a, _| a.log2());
    check("lg2.approx.f32", 2.0..1e6, Bound::Relative(-22.0), |a, _| a.log2());
    check("tanh.approx.f32", -4.0..4.0, Bound::Relative(-11.0), |a, _| a.tanh());
    check("rcp.approx.f32", -1e3..1e3, Bound::Ulps(1.0, 23), |a, _| a.recip());
    check("sqrt.approx.f32", 0.0..1e3, Bound::Relative(-23.0), |a, _| a.sqrt());
    check("rsqrt.approx.f32", 0.0..1e3, Bound::Relative(-22.9), |a, _| a.sqrt().recip());
    check("div.approx.f32", -1e3..1e3, Bound::Ulps(2.0, 23), |a, b| a / b);
    check("div.full.f32", 1e38..3e38, Bound::Ulps(2.0, 23), |a, b| a / b);
}

#[test]
fn half_errors_fill_their_bounds() {
    check("ex2.approx.f16", -14.0..15.0, Bound::Relative(-9.9), |a, _| a.exp2());
    check("ex2.approx.ftz.bf16", -4.0..4.0, Bound::Relative(-7.0), |a, _| a.exp2());
    check("tanh.approx.f16", -2.0..2.0, Bound::Absolute(-10.987), |a, _| a.tanh());
    check("tanh.approx.bf16", -2.0..2.0, Bound::Absolute(-8.0), |a, _| a.tanh());
}

#[test]
fn double_estimates_have_twenty_bits() {
    let upper = |a: f64| f64::from_bits(a.to_bits() >> 32 << 32);
    check("rcp.approx.ftz.f64", -1e3..1e3, Bound::Ulps(1.0, 20), |a, _| upper(a).recip());
    check("rsqrt.approx.ftz.f64", 0.0..1e3, Bound::Ulps(1.0, 20), |a, _| upper(a).sqrt().recip());
    let estimates = evaluate("rcp.approx.ftz.f64", &random_operands("f64", &(1.0..9.0)));
    assert!(estimates.into_iter().all(|estimate| estimate == upper(estimate)));
}

#[test]
fn the_refined_double_root_is_nearly_exact() {
    for range in [0.0..1e-310, 1.0..4.0, 1e307..1.7e308] {
        let operands = random_operands("f64", &range);
        for ([a, _], got) in operands.iter().zip(evaluate("rsqrt.approx.f64", &operands)) {
            assert!(got.to_bits().abs_diff(a.sqrt().recip().to_bits()) <= 2, "rsqrt of {a} is {got}");
        }
    }
}

#[test]
fn powers_of_two_are_exact() {
    let exact = |instruction, pair: fn(f64) -> (f64, f64)| {
        let (operands, want): (Vec<_>, Vec<_>) = (-63..=63).map(|n| pair(n.into())).map(|(a, b)| ([a; 2], b)).unzip();
        assert_eq!(evaluate(instruction, &operands), want, "{instruction}");
    };
    exact("ex2.approx.f32", |n| (n, n.exp2()));
    exact("lg2.approx.f32", |n| (n.exp2(), n));
    exact("rcp.approx.f32", |n| (-n.exp2(), -(-n).exp2()));
    exact("sqrt.approx.f32", |n| ((2.0 * n).exp2(), n.exp2()));
    exact("rsqrt.approx.f32", |n| ((2.0 * n).exp2(), (-n).exp2()));
    exact("rsqrt.approx.f64", |n| ((2.0 * n).exp2(), (-n).exp2()));
}

#[test]
fn results_keep_their_range_and_symmetry() {
    for (instruction, range, mirror) in
        [("sin.approx.f32", 1e4..1e8, -1.0), ("cos.approx.f32", 0.0..1e-3, 1.0), ("tanh.approx.f32", 3.0..12.0, -1.0)]
    {
        let operands = random_operands(instruction, &range);
        let negated = Vec::from_iter(operands.iter().map(|pair| pair.map(|a| -a)));
        for (got, other) in evaluate(instruction, &operands).into_iter().zip(evaluate(instruction, &negated)) {
            assert!(got.abs() <= 1.0 && other == mirror * got, "{instruction} gives {got} and {other}");
        }
    }
    let just_below_zero = random_operands("f32", &(-1e-6..0.0));
    assert!(evaluate("ex2.approx.f32", &just_below_zero).into_iter().all(|got| got <= 1.0));
}
