//! Damaged inline PTX is compiled or refused. Where it is valid, it gives what the simulator gives for it as written.

use std::{
    env,
    time::{Duration, Instant},
};

use fastrand::Rng;
use kopt::{Compiler, Language, Options, Source};
use kopt_lowering::cuda::Toolkit;
use kopt_runtime::{Argument, Launch, ptx, sim};

const TABLE: &str = include_str!("../../runtime/simulator/tests/simulator/instructions.txt");

/// What the table lacks: the forms that headers and compilers write.
const IDIOMS: &[&str] = &[
    "mov.b64 {r1, r2}, d1; add.u32 r, r1, r2",
    "mov.b32 {h1, h2}, r1; mov.b64 d, {h2, h1, h1, h2}",
    "setp.lt.s32 p1, r1, r2; @!p1 mov.b32 r, r3",
    "setp.ne.b32 p1, r1, r2; @p1 ld.global.v2.b32 {r, r1}, [data + 8]",
    "@p1 st.global.v2.b32 [data + 8], {r1, r2}; ld.s8 r, [data + 11]",
    "{ .reg .b32 x; shf.l.clamp.b32 x, r1, r2, r3; prmt.b32 r, x, r1, r2; }",
    "set.gt.u32.f16x2 r, r1, r2",
    "cvt.rn.bf16x2.f32 r, r1, r2",
    "fma.rn.f16x2 r, r1, r2, r3",
    "dp4a.s32.u32 r, r1, r2, r3",
    "vset4.s32.s32.lt r, r1, r2, r3",
    "vavrg2.u32.u32.u32 r, r1, r2, r3",
    "shr.s16 h, h1, r2",
    "mad.hi.cc.s64 d1, d1, d2, d2; addc.u64 d, d1, d2",
    "sub.cc.u32 r1, r1, r2; addc.cc.u32 r, r3, r2; subc.u64 d, d1, d2",
];

const ODD_WORDS: &[&str] =
    &["b128 ", "pred ", "v8.", "u8 ", "{", "}", "{},", "{r, r1, r2},", "é,", "$9,", "!r,", "-0;"];

/// Each register starts as a part of the buffer. The epilogue stores `d`, `r`, `h` and `p` there.
const PROLOGUE: &str = "{ .reg .pred p, p1, p2; .reg .b16 h, h1, h2; .reg .b32 r, r1, r2, r3; .reg .b64 d, d1, d2;
    ld.u64 d, [data]; ld.u64 d1, [data + 8]; ld.u64 d2, [data + 16]; mov.b64 {r, r1}, d1; mov.b64 {r2, r3}, d2;
    mov.b32 {h, h1}, r1; ld.u16 h2, [data + 16]; setp.lt.s32 p, r, 0; setp.lt.s32 p1, r1, 0; setp.lt.s32 p2, r2, 0;";
const EPILOGUE: &str = "st.u64 [data], d; st.u32 [data + 16], r; st.u16 [data + 20], h;
    selp.b16 h1, 1, 0, p; st.u16 [data + 22], h1; }";

fn words(text: &str) -> Vec<&str> {
    text.split_inclusive([' ', '.', ',', ';']).collect()
}

/// Some statements, with a few words in the place of others that end alike.
fn damaged(samples: &[&str], all_words: &[&str], rng: &mut Rng) -> String {
    let sample = format!("{};", rng.choice(samples).unwrap());
    let mut words = words(&sample);
    for _ in 0..rng.usize(..4) {
        let place = rng.usize(..words.len());
        let (old, is_wild) = (words[place], rng.u8(..8) == 0);
        let is_type = |word: &str| word.contains(char::is_numeric) && word.starts_with(['b', 's', 'u', 'f']);
        let is_alike = |new: &&&str| new.chars().last() == old.chars().last() && is_type(new) == is_type(old);
        let alike = Vec::from_iter(all_words.iter().filter(|new| is_wild || is_alike(new)));
        words[place] = rng.choice(alike).map_or(old, |new| new);
    }
    words.concat()
}

fn as_llvm(body: &str) -> String {
    let body = body.replace("data", "$0").replace('\n', " ");
    format!(
        "target triple = \"nvptx64-nvidia-cuda\"\n\
         define ptx_kernel void @k(ptr %data) {{\n  call void asm sideeffect \"{body}\", \"l\"(ptr %data)\n  ret void\n}}"
    )
}

fn as_ptx(body: &str) -> String {
    format!(
        ".version 8.6\n.target sm_90\n.address_size 64\n\
         .entry k(.param .u64 buffer) {{ .reg .b64 data; ld.param.u64 data, [buffer]; {body} }}"
    )
}

fn simulate(text: &str, input: &[u8]) -> Option<Vec<u8>> {
    let (module, mut buffers) = (ptx::Module::parse(text).ok()?, [input.to_vec()]);
    let (launch, arguments) = (Launch::new("k", [1; 3], [1; 3]), [Argument::Pointer { buffer: 0, offset: 0 }]);
    let mut options = sim::Options::default();
    options.step_limit = 2000;
    sim::run(&module, &launch, &arguments, &mut buffers, options).ok()?;
    buffers.into_iter().next()
}

fn is_valid(text: &str) -> bool {
    let toolkit = Toolkit::new(None);
    // Without it, every text would count as invalid.
    toolkit.ptxas().expect("ptxas is missing: run scripts/setup");
    toolkit.assemble(text, "sm_90".parse().unwrap()).is_ok()
}

/// Whether the two may differ since one has a NaN, whose bits the ISA leaves open.
fn has_nan(statements: &str, result: &[u8]) -> bool {
    let masks = [("f16", 0x7c00), ("bf16", 0x7f80), ("f32", 0x7f80), ("f64", 0x7ff0)];
    let halves = || result.chunks(2).map(|half| u16::from_le_bytes([half[0], half[1]]));
    masks.iter().any(|&(ty, mask)| statements.contains(ty) && halves().any(|half| half & mask == mask))
}

/// Tries seeds for as long as `goes_on` holds of their number. Gives how many had their values compared.
fn check(goes_on: impl Fn(u64) -> bool) -> u64 {
    let table = TABLE.lines().filter_map(|line| Some(line.split_once(" = ")?.0));
    let samples = Vec::from_iter(table.chain(IDIOMS.repeat(10)));
    let text = samples.join("; ");
    let all_words = [words(&text), ODD_WORDS.repeat(10)].concat();
    let (compiler, mut options) = (Compiler::new(), Options::default());
    options.chip = Some("sm_90".parse().unwrap());
    let (mut tried, mut compared, mut failures) = (0, 0, 0);
    for seed in (0..).take_while(|&seed| goes_on(seed)) {
        let mut rng = Rng::with_seed(seed);
        let statements = damaged(&samples, &all_words, &mut rng);
        let body = format!("{PROLOGUE} {statements} {EPILOGUE}");
        let byte = |_| if rng.bool() { rng.u8(..) } else { rng.choice([0, 0, 1, 0x7f, 0x80, 0xff]).unwrap() };
        let input = Vec::from_iter((0..32).map(byte));
        let compilation = compiler.compile(&Source::text(as_llvm(&body), Language::Llvm), &options);
        let expected = simulate(&as_ptx(&body), &input);
        let is_exact = !["approx", "full"].iter().any(|word| statements.contains(word));
        let messages = String::from_iter(compilation.diagnostics.iter().map(ToString::to_string));
        let fault = match (compilation.ptx(), expected) {
            (None, _) if messages.contains("internal error") => Some(messages),
            (None, Some(_)) => is_valid(&as_ptx(&body)).then_some(messages),
            (Some(code), Some(expected)) if is_exact && !has_nan(&statements, &expected) => {
                compared += 1;
                let got = simulate(code, &input);
                (got.as_ref() != Some(&expected) && is_valid(&as_ptx(&body)))
                    .then(|| format!("{input:02x?} gives {got:02x?}, not {expected:02x?}"))
            }
            _ => None,
        };
        if let Some(fault) = fault {
            println!("seed {seed}: {statements}\n  {fault}");
            failures += 1;
        }
        tried += 1;
    }
    println!("{tried} tried, {compared} compared, {failures} failed");
    assert_eq!(failures, 0);
    compared
}

#[test]
fn first_statements() {
    assert!(check(|seed| seed < 400) >= 100, "too few can be compared");
}

#[test]
fn a_group_that_does_not_divide_is_left_to_ptxas() {
    for statement in
        ["mov.pred p, {h1, h2}", "mov.pred {h1, h2}, p", "mov.b32 r, {h, h1, h2}", "mov.b64 {r, r1, r2}, d"]
    {
        let source = Source::text(as_llvm(&format!("{PROLOGUE} {statement}; {EPILOGUE}")), Language::Llvm);
        let compilation = Compiler::new().compile(&source, &Options::default());
        assert!(compilation.ptx().is_some_and(|code| code.contains(statement)), "{statement}");
    }
}

#[test]
#[ignore = "it runs for KOPT_SECONDS"]
fn many_statements() {
    let seconds = env::var("KOPT_SECONDS").expect("KOPT_SECONDS is set").parse().unwrap();
    let end = Instant::now() + Duration::from_secs(seconds);
    check(|_| Instant::now() < end);
}
