//! Kernels that nvcc compiled, libdevice and cooperative groups included.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use kopt_simulator::sim::{Fault, FaultKind, Options, Schedule};
use kopt_simulator::{Launch, ptx};

use crate::support::{cuda_tool, launch, words};

const SOURCE: &str = include_str!("kernels.cu");

fn compile(flags: &[&str]) -> ptx::Module {
    let folder = tempfile::tempdir().unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/simulator/kernels.cu");
    let output = folder.path().join("kernels.ptx");
    let status =
        Command::new(cuda_tool("nvcc")).args(flags).args(["-w", "-ptx", "-o"]).args([&output, &source]).status();
    assert!(status.expect("nvcc is missing: run scripts/setup").success());
    ptx::Module::parse(&std::fs::read_to_string(output).unwrap()).unwrap()
}

/// An optimised build, and one that keeps every call and variable.
static MODULES: LazyLock<[ptx::Module; 2]> =
    LazyLock::new(|| [compile(&["-arch=sm_90", "-lineinfo"]), compile(&["-arch=sm_75", "-G"])]);

/// The result, which must be the same for both builds and each schedule.
fn run(entry: &str, blocks: u32, threads: u32, data: &[u32]) -> Vec<u32> {
    let shape = Launch::new(entry, [blocks, 1, 1], [threads, 1, 1]);
    let run = |(module, schedule): (usize, Schedule)| {
        let mut options = Options::default();
        (options.schedule, options.estimates) = (schedule, schedule == Schedule::Together);
        launch(&MODULES[module], &shape, data, options).unwrap_or_else(|fault| panic!("build {module}: {fault}")).0
    };
    let [first, others @ ..] =
        [(0, Schedule::Together), (0, Schedule::Apart), (0, Schedule::Alone), (1, Schedule::Apart)].map(run);
    others.iter().for_each(|other| assert_eq!(other, &first));
    first
}

#[test]
fn sums_with_shuffles_and_shared_memory() {
    assert_eq!(run("block_sum", 3, 128, &Vec::from_iter(0..=384))[0], 384 * 385 / 2);
}

/// The last two take the slow reduction of the argument.
const POINTS: [(f64, f64); 5] = [(0.5, 1.25), (-3.0, 0.375), (100.25, 7.0), (1e10, 3.0), (-1.2676506002282294e30, 2.5)];

fn math(x: f64, y: f64) -> [f64; 12] {
    let (power, gamma) = (y.powf(2.5), libm::tgamma(y));
    [x.sin(), x.cos(), x.tan(), power, libm::erf(y), x % y, (-y).exp(), y.ln(), x.atan2(y), x.cbrt(), x / y, gamma]
}

fn assert_close(got: impl Iterator<Item = f64>, epsilon: f64) {
    let got = Vec::from_iter(got);
    assert_eq!(got.len(), 12 * POINTS.len());
    for (index, (got, want)) in got.into_iter().zip(POINTS.into_iter().flat_map(|(x, y)| math(x, y))).enumerate() {
        assert!((got - want).abs() <= 6.0 * epsilon * want.abs(), "result {index} is {got}, not {want}");
    }
}

#[test]
fn runs_libdevice() {
    let inputs = || POINTS.into_iter().flat_map(|(x, y)| [x, y].repeat(6));
    let singles = run("math32", 1, 5, &Vec::from_iter(inputs().map(|x| (x as f32).to_bits())));
    assert_close(singles.into_iter().map(|bits| f32::from_bits(bits).into()), f32::EPSILON.into());
    let doubles = run("math64", 1, 5, &words(&Vec::from_iter(inputs().flat_map(f64::to_le_bytes))));
    assert_close(
        doubles.chunks(2).map(|two| f64::from_bits(u64::from(two[1]) << 32 | u64::from(two[0]))),
        f64::EPSILON,
    );
}

/// libdevice's results must stay within OpenCL's bounds where they lean hardest on approximate instructions.
#[test]
fn libdevice_absorbs_the_approximations() {
    let inputs = Vec::from_iter((0..1024u16).map(|n| 1.0 + f32::from(n) / 2048.0));
    let results = run("leaning", 1, 1024, &Vec::from_iter(inputs.iter().flat_map(|x| [x.to_bits(); 4])));
    for (&x, got) in inputs.iter().zip(results.chunks(4)) {
        let x = f64::from(x);
        for (&bits, (want, most)) in
            got.iter().zip([(x.sinh(), 4.0), (x.cosh(), 4.0), (x.exp(), 3.0), (x.powf(-0.5), 2.0)])
        {
            let ulps = (f64::from(f32::from_bits(bits)) - want).abs() / (want.log2().floor() - 23.0).exp2();
            assert!(ulps <= most, "at {x}, {want} is missed by {ulps} ulp");
        }
    }
}

#[test]
fn computes_with_128_bits() {
    let mut random = fastrand::Rng::with_seed(1);
    let pairs = Vec::from_iter((0..8).map(|n| (random.u128(..), random.u128(..) >> (15 * n))));
    let pack = |values: Vec<[u128; 4]>| words(&Vec::from_iter(values.concat().into_iter().flat_map(u128::to_le_bytes)));
    let want = pairs.iter().enumerate().map(|(n, &(a, b))| {
        [a.wrapping_mul(b).wrapping_add(a << n), a / b, (a as i128 % b as i128) as u128, a.wrapping_sub(b)]
    });
    assert_eq!(
        run("wide_integers", 1, 8, &pack(pairs.iter().map(|&(a, b)| [a, b, 0, 0]).collect())),
        pack(want.collect())
    );
}

#[test]
fn computes_with_16_bit_floats() {
    let inputs = [0.5f32, 2.0, 7.0];
    let want = inputs.map(|x| (2.0 * x + 1.0) * (1.0 - 2.0 * x) + (4.0 * x).max(12.0) + (2.0 * x + 1.0) / 4.0);
    assert_eq!(run("halves", 1, 3, &inputs.map(f32::to_bits)), want.map(f32::to_bits));
}

#[test]
fn calls_recursively_and_through_pointers() {
    let fibonacci = |n| (0..n).fold((0, 1), |(a, b), _| (b, a + b)).0;
    let want = (0..40u32).map(|n| {
        let called = if n % 2 == 0 { fibonacci(n % 13) } else { (n % 13).pow(2) };
        called + [2, 3, 5, 7][n as usize % 4] + 30 + n % 5 + 2 * n + 1
    });
    assert_eq!(run("calls", 1, 40, &[0; 40]), Vec::from_iter(want));
}

#[test]
fn runs_cooperative_groups() {
    let alike = |n: u32| (0..32).filter(|lane| (n / 32 * 32 + lane) % 3 == n % 3).count() as u32;
    let want = (0..64).flat_map(|n| [n / 8 * 64 + 28, n % 8 + 1, alike(n), 16]);
    assert_eq!(run("groups", 1, 64, &[0; 256]), Vec::from_iter(want));
    let sums = launch(&MODULES[0], &Launch::new("wide_tiles", [2, 1, 1], [128, 1, 1]), &[0; 128], Options::default());
    assert_eq!(sums.unwrap().0, [[2016; 64], [6112; 64]].concat());
}

#[test]
fn spinning_threads_let_the_others_run() {
    assert_eq!(run("locked", 2, 40, &[0, 0]), [0, 39 * 40]);
    let baton = Vec::from_iter((0..=40).map(|n| u32::from(n == 40)));
    assert_eq!(run("relay", 1, 40, &baton), Vec::from_iter((1..=41).rev()));
}

#[test]
fn copies_asynchronously() {
    assert_eq!(
        run("staged", 1, 64, &Vec::from_iter((0..64).map(|n| 100 * n))),
        Vec::from_iter((0..64).map(|n| 99 * n + 63))
    );
}

#[test]
fn allocates() {
    assert_eq!(run("heap", 1, 4, &[0, 1, 1, 3]), [0, 1, 1, 3]);
    let fault = launch(&MODULES[0], &Launch::new("heap", [1; 3], [2, 1, 1]), &[0, 2], Options::default()).unwrap_err();
    assert!(fault.message.ends_with("at offset 8 of a block from `malloc`, which has 8 bytes"), "{fault}");
}

fn talk(data: &[u32]) -> (String, Option<Fault>) {
    let mut text = Vec::new();
    let mut options = Options::default();
    options.output = Some(&mut text);
    let fault = launch(&MODULES[0], &Launch::new("talk", [1; 3], [2, 1, 1]), data, options).err();
    (String::from_utf8(text).unwrap(), fault)
}

#[test]
fn prints_and_asserts() {
    assert_eq!(talk(&[1, 10]), ("thread 0:  0.25 10000000000!\nthread 1:  2.50 10000000000!\n".into(), None));
    let fault = talk(&[1, 7]).1.unwrap();
    assert_eq!((fault.kind, fault.thread), (FaultKind::Assert, Some([1, 0, 0])));
    assert!(fault.message.starts_with("assertion failed: data[threadIdx.x] != 7"), "{fault}");
    let source = fault.source.unwrap();
    assert!(source.file.ends_with("kernels.cu"));
    assert!(SOURCE.lines().nth(source.line as usize - 1).unwrap().contains("assert(data"));
}
