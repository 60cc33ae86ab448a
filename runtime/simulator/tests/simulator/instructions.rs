//! The value of single instructions.

use std::process::Command;

use kopt_simulator::sim::Options;
use kopt_simulator::{Launch, ptx};
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::support::{cuda_tool, kernel, launch, run, run_with};

/// Each line of the table, as statements that store their result, and that result.
fn table() -> impl Iterator<Item = (String, u64)> {
    include_str!("instructions.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let (statements, want) = line.split_once(" = ").unwrap();
        let widen = match statements.rsplit("; ").next().unwrap().split([' ', ',']).nth(1).unwrap() {
            "p" => "selp.b64 d, 1, 0, p;",
            "h" => "cvt.u64.u16 d, h;",
            "r" => "cvt.u64.u32 d, r;",
            _ => "",
        };
        (format!("{statements}; {widen} st.u64 [data], d;\n"), u64::from_str_radix(want, 16).unwrap())
    })
}

#[test]
fn instructions_give_the_values_in_the_table() {
    let wrong = table().filter_map(|(body, want)| {
        let got = run_with(&body, 1, &[0; 2], Options::default())
            .map(|(data, _)| u64::from(data[1]) << 32 | u64::from(data[0]));
        (got != Ok(want)).then(|| format!("{body}  gives {got:x?}, not {want:x}\n"))
    });
    assert_eq!(String::from_iter(wrong), "");
}

#[test]
fn the_table_is_valid_ptx() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("table.ptx"), kernel(&String::from_iter(table().map(|(body, _)| body)))).unwrap();
    let output = Command::new(cuda_tool("ptxas")).args(["-arch=sm_100", "table.ptx"]).current_dir(&folder).output();
    let output = output.expect("ptxas is missing: run scripts/setup");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn vector_registers_pass_through_calls() {
    let body = ".reg .v2 .b32 v; mov.v2.b32 v, {3, 4}; call (v, r), f, (v, 10); st.v4.b32 [data], {v.x, v.y, r, 0};";
    let callee = ".func (.reg .v2 .b32 swapped, .reg .b32 next) f(.reg .v2 .b32 pair, .reg .b32 n) {
                  mov.v2.b32 swapped, {pair.y, pair.x}; add.u32 next, n, 1; }";
    let module = ptx::Module::parse(&(kernel(body) + callee)).unwrap();
    let outcome = launch(&module, &Launch::new("k", [1; 3], [1; 3]), &[0; 4], Options::default());
    assert_eq!(outcome.unwrap().0, [4, 3, 11, 0]);
}

/// ptxas 13.0 rejects this width, so it is not in the table.
#[test]
fn moves_eight_elements_at_once() {
    let body = "mov.v8.b16 {h1, _, _, _, _, _, _, h2}, {1, 2, 3, 4, 5, 6, 7, 8}; st.v2.b16 [data], {h1, h2};";
    assert_eq!(run(body, 1), [0x0008_0001]);
}

const ROUNDINGS: [(&str, Round); 4] = [
    ("rn", Round::NearestTiesToEven),
    ("rz", Round::TowardZero),
    ("rm", Round::TowardNegative),
    ("rp", Round::TowardPositive),
];

/// Bits with long runs, which make ties, cancellations, subnormals and infinities likely.
fn awkward(random: &mut fastrand::Rng, bits: usize) -> u64 {
    let flips = (0..random.u32(..5)).fold(0, |value, _| value ^ u64::MAX >> random.usize(64 - bits..64));
    flips ^ if random.bool() { random.u64(..) >> random.usize(64 - bits..64) } else { 0 }
}

/// Runs an instruction on random operands `a`, `b` and `c`, of this width, against a software float library.
fn compare<F: Float>(instruction: &str, bits: usize, reference: impl Fn([u64; 3]) -> F) {
    let mut random = fastrand::Rng::with_seed(7);
    let operands = Vec::from_iter((0..1024).map(|_| [(); 3].map(|()| awkward(&mut random, bits))));
    let data = Vec::from_iter(operands.iter().flatten().flat_map(|&value| [value as u32, (value >> 32) as u32]));
    let body = format!(
        ".reg .b{bits} a, b, c; .reg .b{0} x; mad.wide.u32 d, t, 24, data;
         ld.b{bits} a, [d]; ld.b{bits} b, [d+8]; ld.b{bits} c, [d+16]; {instruction}; st.b64 [d], 0; st.b{0} [d], x;",
        F::BITS
    );
    let (results, _) = run_with(&body, 1024, &data, Options::default()).unwrap();
    for (operands, result) in operands.into_iter().zip(results.chunks(6)) {
        let (got, want) = (F::from_bits(u128::from(result[1]) << 32 | u128::from(result[0])), reference(operands));
        assert!(
            got.bitwise_eq(want) || got.is_nan() && want.is_nan(),
            "{instruction} of {operands:x?} is {got}, not {want}"
        );
    }
}

fn rounds_correctly<F: Float>(ty: &str)
where
    Double: FloatConvert<F>,
{
    for (name, round) in ROUNDINGS {
        let arithmetic = |opcode, operands, f: &dyn Fn([F; 3]) -> F| {
            let instruction = format!("{opcode}.{name}.{ty} x, {operands}");
            compare(&instruction, F::BITS, |values| f(values.map(|bits| F::from_bits(bits.into()))));
        };
        // PTX has only rounding to nearest for 16-bit arithmetic, and no division.
        if F::BITS > 16 || name == "rn" {
            arithmetic("add", "a, b", &|[a, b, _]| a.add_r(b, round).value);
            arithmetic("sub", "a, b", &|[a, b, _]| a.sub_r(b, round).value);
            arithmetic("mul", "a, b", &|[a, b, _]| a.mul_r(b, round).value);
            arithmetic("fma", "a, b, c", &|[a, b, c]| a.mul_add_r(b, c, round).value);
        }
        if F::BITS > 16 {
            arithmetic("div", "a, b", &|[a, b, _]| a.div_r(b, round).value);
        }
        if F::BITS < 64 {
            let narrow = |[a, ..]: [u64; 3]| Double::from_bits(a.into()).convert_r(round, &mut false).value;
            compare::<F>(&format!("cvt.{name}.{ty}.f64 x, a"), 64, narrow);
        }
        compare(&format!("cvt.{name}.{ty}.s64 x, a"), 64, |[a, ..]| F::from_i128_r((a as i64).into(), round).value);
        compare(&format!("cvt.{name}.{ty}.u64 x, a"), 64, |[a, ..]| F::from_u128_r(a.into(), round).value);
    }
}

#[test]
fn rounds_correctly_in_each_format_and_mode() {
    rounds_correctly::<Half>("f16");
    rounds_correctly::<BFloat>("bf16");
    rounds_correctly::<Single>("f32");
    rounds_correctly::<Double>("f64");
}
