//! Random valid kernels, each run as it comes, as `simt` and as PTX, and some after every pass. docs/testing.md says how to run many.

mod arithmetic;
mod control;
mod dice;
mod idioms;
mod indices;
mod kernel;
mod lanes;
mod matrices;
mod memory;
mod pairs;
mod planted;
mod resuming;
mod trial;
mod values;
mod warps;

use std::{collections::BTreeMap, env, fs, ops::Range, path::PathBuf};

use self::dice::Dice;

#[derive(Debug, Default)]
struct Tally {
    kernels: usize,
    /// Those whose launch took a specialised entry.
    planned: usize,
    /// Those in which rounding could change a branch, so that little could be compared.
    unsettled: usize,
    /// The seeds that failed, by the kind of failure.
    failures: BTreeMap<String, Vec<u64>>,
}

/// Checks these kernels, and writes the first few failures of each kind to files, shrunk in `budget` tries.
fn check(seeds: Range<u64>, budget: usize) -> Tally {
    let folder = env::var_os("KOPT_FAILURES").map_or(PathBuf::from(env!("CARGO_TARGET_TMPDIR")), PathBuf::from);
    fs::create_dir_all(&folder).unwrap();
    let mut tally = Tally::default();
    for seed in seeds {
        let (case, dice) = kernel::generate(Dice::seeded(seed));
        // A crash leaves this file behind.
        let path = folder.join(format!("random-{seed}.mlir"));
        trial::save(&case, "It crashed.", &path);
        let outcome = if seed % 8 == 0 { trial::run(&case, None) } else { trial::run_quickly(&case) };
        fs::remove_file(&path).unwrap();
        match outcome {
            Ok(report) => {
                tally.planned += usize::from(report.planned.is_some());
                tally.unsettled += usize::from(report.notes.iter().any(|note| note.contains("any value may change")));
            }
            Err(message) => {
                let alike = tally.failures.entry(trial::kind(&message)).or_default();
                alike.push(seed);
                let case = if alike.len() <= 3 { trial::shrink(dice.record, &message, None, budget) } else { case };
                let message = trial::run(&case, None).err().unwrap_or(message);
                trial::save(&case, &message, &path);
                println!("{}: {message}", path.display());
            }
        }
        tally.kernels += 1;
        if tally.kernels % 1000 == 0 {
            println!("{tally:?}");
        }
    }
    println!("{tally:?}");
    assert!(tally.failures.is_empty(), "{:#?}", tally.failures);
    tally
}

fn check_quickly(seeds: Range<u64>) {
    let tally = check(seeds, 0);
    assert!(tally.planned * 15 >= tally.kernels, "too few launches take a plan");
    assert!(tally.unsettled * 20 <= tally.kernels, "too few kernels can be judged");
}

#[test]
fn first_kernels() {
    check_quickly(0..150);
}

#[test]
fn next_kernels() {
    check_quickly(150..300);
}

/// With `KOPT_PRODUCTS=N`, it tries that many.
#[test]
fn products_of_matrices() {
    let count = env::var("KOPT_PRODUCTS").map_or(1, |count| count.parse().unwrap());
    let mut planned = 0;
    for seed in 0..count {
        let case = matrices::product(&mut Dice::seeded(seed));
        match trial::run_entries_with(&case, "tensor cores", true) {
            Ok(entries) => planned += u64::from(!entries.is_empty()),
            Err(message) => {
                let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("product-{seed}.mlir"));
                trial::save(&case, &message, &path);
                panic!("{}: {message}", path.display());
            }
        }
    }
    assert!(2 * planned > count, "only {planned} launches have an entry on the tensor cores");
}

#[test]
#[ignore = "it takes the seeds in KOPT_SEEDS, such as 0..100000"]
fn many_kernels() {
    let seeds = env::var("KOPT_SEEDS").expect("KOPT_SEEDS is set");
    let (first, end) = seeds.split_once("..").expect("KOPT_SEEDS is FIRST..END");
    let budget = env::var("KOPT_SHRINK").map_or(600, |tries| tries.parse().unwrap());
    check(first.parse().unwrap()..end.parse().unwrap(), budget);
}
