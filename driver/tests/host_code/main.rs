//! Lowers the host code that `gpu-to-binary` writes with upstream's tools, and runs it against a mock runtime. It must
//! make the launches that `Plan::choose` does.

use std::{collections::BTreeSet, fs, path::Path, process::Command};

use fastrand::Rng;
use kopt_runtime::{
    Launch,
    plan::{Device, Parameter, Plan, Requirement},
};

const KERNELS: [(&str, u32); 4] = [("columns", 0), ("rows", 0), ("staged", 4096), ("sums", 0)];
const CASES: usize = 4000;

const BUILD: &str = r#"
    "$KOPT" "$SOURCES/program.mlir" --pipeline=gpu-to-binary --plan=plan.json $FLAGS |
        "$TOOLS/mlir-opt" --gpu-to-llvm --reconcile-unrealized-casts | "$TOOLS/mlir-translate" --mlir-to-llvmir -o host.ll
    "$TOOLS/clang" -w host.ll "$SOURCES/mock.c" -o host
    ./host < cases"#;

/// One call of `launch_all`.
struct Case {
    grid: [u32; 3],
    block: [u32; 3],
    parameters: Vec<Parameter>,
}

/// Mostly the first choice, so that all of an entry's requirements often hold, and often all but one.
fn usually<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[if random.u8(..5) > 0 { 0 } else { random.usize(..choices.len()) }]
}

fn matrix(random: &mut Rng, address: u64) -> Vec<Parameter> {
    let (offset, rows) = (usually(random, &[0, 1, 4]), usually(random, &[8, 1, 0]));
    let strides = [usually(random, &[64, 63, -64, 1 << 32]), usually(random, &[1, 2])];
    let count = offset + (rows - 1) * strides[0] + 63 * strides[1] + 1;
    let buffer = Parameter::Buffer { address, length: (rows > 0 && strides[0] >= 0).then(|| 4 * count as u64) };
    [[buffer; 2].as_slice(), &[offset, rows, 64, strides[0], strides[1]].map(Parameter::Integer)].concat()
}

fn case(random: &mut Rng) -> Case {
    let grids = [[64, 64, 1], [1, 1, 1], [7, 3, 2], [4096, 12, 1], [1 << 30, 1, 1], [1 << 20, 4, 1], [0, 1, 1]];
    let blocks = [[256, 1, 1], [1, 1, 1], [8, 32, 1], [45, 2, 1], [4, 4, 4], [1024, 1, 1], [1024, 2, 1]];
    let (grid, block) = (usually(random, &grids), blocks[random.usize(..blocks.len())]);
    // The first matrix usually has 2048 bytes.
    let second = (1 << 40) + usually(random, &[1 << 20, 2048, 2032, 0, 4100]);
    let n = Parameter::Integer(usually(random, &[64, 61, 0, -4, i32::MAX.into()]));
    Case { grid, block, parameters: [matrix(random, 1 << 40), matrix(random, second), vec![n]].concat() }
}

fn line(case: &Case) -> String {
    let numbers = case.parameters.iter().map(|parameter| match *parameter {
        Parameter::Buffer { address, .. } => address as i64,
        Parameter::Integer(number) => number,
        _ => unreachable!("the kernels take nothing else"),
    });
    let sides = case.grid.into_iter().chain(case.block).map(i64::from);
    sides.chain(numbers).map(|number| format!("{number} ")).collect::<String>() + "\n"
}

fn compare(flags: &str, device: Option<Device>) {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), Rng::with_seed(0));
    let cases: Vec<_> = (0..CASES).map(|_| case(&mut random)).collect();
    fs::write(folder.path().join("cases"), cases.iter().map(line).collect::<String>()).unwrap();
    let output = Command::new("bash")
        .args(["-e", "-o", "pipefail", "-c", BUILD])
        .envs([("KOPT", env!("CARGO_BIN_EXE_kopt")), ("FLAGS", flags)])
        .env("SOURCES", Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/host_code"))
        .env("TOOLS", Path::new(env!("MLIR_SYS_220_PREFIX")).join("bin"))
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let plan = Plan::from_json(&fs::read_to_string(folder.path().join("plan.json")).unwrap()).unwrap();
    let entries = || plan.kernels.iter().flat_map(|kernel| &kernel.entries);
    assert!(entries().any(|entry| entry.axes != [0, 1, 2]), "no entry exchanges axes");
    assert!(entries().any(|entry| !entry.regroup && entry.instances != [1; 3]), "no entry coarsens within blocks");
    let mut requirements = entries().flat_map(|entry| &entry.requires);
    assert!(requirements.any(|it| matches!(it, Requirement::Disjoint { .. })), "no entry tests for overlap");
    let mut unused: BTreeSet<_> = entries().map(|entry| &*entry.name).chain(KERNELS.map(|(name, _)| name)).collect();
    let mut made = str::from_utf8(&output.stdout).unwrap().lines();
    for case in &cases {
        for (kernel, shared_bytes) in KERNELS {
            let wanted = plan.choose(&Launch::new(kernel, case.grid, case.block), &case.parameters, device);
            let text = format!("{} {:?} {:?} {shared_bytes}", wanted.entry, wanted.grid, wanted.block);
            assert_eq!(made.next(), Some(&*text), "for {}", line(case));
            unused.remove(&*wanted.entry);
        }
    }
    assert_eq!(made.next(), None);
    assert!(unused.is_empty(), "no case launches {unused:?}");
}

#[test]
fn host_code_chooses_as_the_runtime_does() {
    compare("", None);
}

#[test]
fn host_code_keeps_the_device_full() {
    compare("--multiprocessors=132", Some(Device::new(132)));
}
