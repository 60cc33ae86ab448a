//! `mma.sync`. Each layout is spelled out by itself, and not derived from the simulator's one rule.

use kopt_simulator::sim::{FaultKind, Options};

use super::support::{Case, Image, THREAD_BYTES, Vector, assert_valid, bits, check, multiplication, product, random};
use crate::support::{fault, run, run_with};

/// The row and column of element `i` of A.
pub fn position_in_a(ty: &str, lane: usize, i: usize) -> (usize, usize) {
    let (group, thread) = (lane >> 2, lane % 4);
    match bits(ty) {
        1 => (group + 8 * (i >> 5 & 1), 32 * thread + (i & 31) + if i < 64 { 0 } else { 128 }),
        4 => (group + 8 * (i >> 3 & 1), 8 * thread + (i & 7) + if i < 16 { 0 } else { 32 }),
        8 => (group + 8 * (i >> 2 & 1), 4 * thread + (i & 3) + if i < 8 { 0 } else { 16 }),
        16 => (group + 8 * (i >> 1 & 1), 2 * thread + (i & 1) + if i < 4 { 0 } else { 8 }),
        _ => (group + 8 * (i & 1), thread + 2 * (i & !1)),
    }
}

fn position_in_b(ty: &str, lane: usize, i: usize) -> (usize, usize) {
    let (group, thread) = (lane >> 2, lane % 4);
    match bits(ty) {
        1 => (32 * thread + (i & 31) + if i < 32 { 0 } else { 128 }, group),
        4 => (8 * thread + (i & 7) + if i < 8 { 0 } else { 32 }, group),
        8 => (4 * thread + (i & 3) + if i < 4 { 0 } else { 16 }, group),
        16 => (2 * thread + (i & 1) + if i < 2 { 0 } else { 8 }, group),
        _ => (thread + 4 * i, group),
    }
}

fn position_in_c(lane: usize, i: usize) -> (usize, usize) {
    ((lane >> 2) + if i < 2 { 0 } else { 8 }, 2 * (lane % 4) + (i & 1))
}

/// The types of D, A, B and C, with any further modifiers, and each M and K. N is always 8.
const FORMS: [(&str, &[(usize, usize)]); 14] = [
    ("f32.f16.f16.f32", &[(16, 8), (16, 16)]),
    ("f16.f16.f16.f16", &[(16, 8), (16, 16)]),
    ("f32.bf16.bf16.f32", &[(16, 8), (16, 16)]),
    ("f32.tf32.tf32.f32", &[(16, 4), (16, 8)]),
    ("f64.f64.f64.f64", &[(8, 4), (16, 4), (16, 8), (16, 16)]),
    ("f32.e4m3.e5m2.f32", &[(16, 16), (16, 32)]),
    ("f16.e5m2.e4m3.f16", &[(16, 32)]),
    ("s32.s8.s8.s32", &[(8, 16), (16, 16), (16, 32)]),
    ("s32.u8.s8.s32", &[(16, 32)]),
    ("s32.s8.u8.s32.satfinite", &[(16, 32)]),
    ("s32.s4.u4.s32", &[(8, 32), (16, 32), (16, 64)]),
    ("s32.u4.s4.s32", &[(16, 64)]),
    ("s32.b1.b1.s32.and.popc", &[(8, 128), (16, 128), (16, 256)]),
    ("s32.b1.b1.s32.xor.popc", &[(16, 256)]),
];

fn case(modifiers: &str, (m, k): (usize, usize), rng: &mut fastrand::Rng) -> Case {
    let [d_type, a_type, b_type, c_type, ..] = Vec::from_iter(modifiers.split('.'))[..] else { unreachable!() };
    let [a_start, b_start, c_start, d_start, end] = std::array::from_fn(|n| n * 32 * THREAD_BYTES);
    let (a, b, c) = (random(rng, a_type, m, k), random(rng, b_type, k, 8), random(rng, c_type, m, 8));
    let mut before = Image(vec![0; end / 4]);
    before.put_fragments(a_start, (a_type, &a), 32, |lane, i| position_in_a(a_type, lane, i));
    before.put_fragments(b_start, (b_type, &b), 32, |lane, i| position_in_b(b_type, lane, i));
    before.put_fragments(c_start, (c_type, &c), 32, position_in_c);
    let mut after = before.clone();
    after.put_fragments(d_start, (d_type, &product(&a, &b, &c, multiplication(modifiers))), 32, position_in_c);

    let (a, b) = (Vector::new("a", a_type, m * k / 32), Vector::new("b", b_type, k / 4));
    let c = Vector::new("c", c_type, m / 4);
    let loads = [a.load(a_start), b.load(b_start), c.load(c_start)].concat();
    let instruction = format!("mma.sync.aligned.m{m}n8k{k}.row.col.{modifiers} {c}, {a}, {b}, {c};");
    Case { body: format!("{loads} {instruction} {}", c.store(d_start)), before, after }
}

#[test]
fn every_form_gives_the_exact_product() {
    let mut rng = fastrand::Rng::with_seed(1);
    let forms = FORMS.iter().flat_map(|&(modifiers, shapes)| shapes.iter().map(move |&shape| (modifiers, shape)));
    let cases = Vec::from_iter(forms.map(|(modifiers, shape)| case(modifiers, shape, &mut rng)));
    check(&cases, 32);
    assert_valid(&cases);
}

/// The bits of `c + 4 * a * b`, in a product whose matrices each have one value.
fn tf32_sum(a: u32, b: f32, c: f32) -> u32 {
    let (b, c) = (b.to_bits(), c.to_bits());
    let body = format!(
        "mov.b32 r1, {a}; mov.b32 r2, {b}; mov.b32 r3, {c};
         mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {{r, r0, r0, r0}}, {{r1, r1}}, {{r2}}, {{r3, r3, r3, r3}};
         st.u32 [mine], r;"
    );
    run(&body, 32)[0]
}

#[test]
fn tf32_factors_and_f32_sums_are_truncated() {
    let one = 1f32.to_bits();
    assert_eq!(tf32_sum(one | 0x1fff, 1.0, 0.0), 4f32.to_bits());
    let three_quarters_of_an_ulp = 0.75 * f32::EPSILON;
    assert_eq!(tf32_sum(one, three_quarters_of_an_ulp / 4.0, 1.0), one);
    assert_eq!(tf32_sum(one, -three_quarters_of_an_ulp / 4.0, -1.0), (-1f32).to_bits());
    assert_eq!(tf32_sum(one, 1e38, 0.0), f32::INFINITY.to_bits());
    assert_eq!(tf32_sum(0, f32::INFINITY, 0.0), 0x7fff_ffff);
}

#[test]
fn integer_sums_wrap_or_saturate() {
    for (modifier, want) in [("", 0x8000_000f), (".satfinite", 0x7fff_ffff)] {
        let body = format!(
            "mov.b32 r1, 0x01010101; mov.b32 r2, 0x7fffffff;
             mma.sync.aligned.m8n8k16.row.col{modifier}.s32.s8.s8.s32 {{r, r3}}, {{r1}}, {{r1}}, {{r2, r2}};
             st.u32 [mine], r;"
        );
        assert_eq!(run(&body, 32), [want; 32]);
    }
}

#[test]
fn doubles_round_after_each_product() {
    for (modifier, ulps) in [("", 0), (".rz", 0), (".rp", 4)] {
        let body = format!(
            "mov.f64 d1, 1e-20; mov.f64 d2, 1.0;
             mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64{modifier} {{d, d0}}, {{d1}}, {{d2}}, {{d2, d2}};
             st.u32 [mine], d;"
        );
        assert_eq!(run(&body, 32), [ulps; 32]);
    }
}

const PRODUCT: &str = "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {r, r1}, {t}, {t}, {t, t};";

#[test]
fn all_lanes_must_reach_the_same_instruction() {
    for (body, threads, reason) in [
        (PRODUCT.into(), 48, "lane 16 has exited or does not exist"),
        (format!("setp.ne.u32 p, t, 5; @p {PRODUCT}"), 32, "lane 5 has exited or does not exist"),
        (format!("setp.ne.u32 p, t, 5; @p {PRODUCT}\nbar.sync 0;"), 32, "lane 5 waits at PTX line 2"),
        (format!("setp.lt.u32 p, t, 8; @p {PRODUCT} @!p {PRODUCT}"), 32, "waits at PTX line 1"),
    ] {
        let fault = fault(&body, threads);
        assert_eq!((fault.kind, fault.ptx_line), (FaultKind::MemberMask, Some(1)));
        assert!(fault.message.ends_with(reason), "{fault}");
    }
}

#[test]
fn a_product_counts_as_one_tensor_instruction() {
    let mut options = Options::default();
    options.counts = true;
    assert_eq!(run_with(PRODUCT, 64, &[], options).unwrap().1.by_kind["tensor"], 2);
}

#[test]
fn other_forms_are_refused() {
    for (name, reason) in [
        ("mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", "lacks `.sp` here"),
        ("mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32", "lacks it for this shape and these types"),
        ("mma.sync.aligned.m16n8k16.col.row.f32.f16.f16.f32", "lacks it for this shape and these types"),
        ("mma.sync.aligned.m16n8k16.row.col.s32.f16.f16.s32", "lacks it for this shape and these types"),
        ("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", "its operands have the wrong form"),
        ("ldmatrix.sync.aligned.m16n16.x1.trans.b8", "lacks it for this shape and these types"),
    ] {
        let fault = fault(&format!("{name} {{r}}, {{r}}, {{r}}, {{r}};"), 32);
        assert!(fault.kind == FaultKind::Unsupported && fault.message.ends_with(reason), "{fault}");
    }
}
