//! The project's own modules, slightly damaged, are compiled or refused. None may crash or hang the command.

use std::{
    collections::BTreeMap,
    env, fs,
    ops::Range,
    path::{Path, PathBuf},
    process::Command,
};

use fastrand::Rng;

const NUMBERS: &[&str] =
    &["0", "1", "2", "3", "7", "31", "33", "64", "255", "4097", "65536", "2147483648", "9223372036854775807", "-1"];
const TYPES: &[&str] = &["i1", "i8", "i16", "i24", "i32", "i64", "i128", "index", "f16", "bf16", "f32", "f64", "f128"];
const LLVM_TYPES: &[&str] = &["i1", "i8", "i24", "i32", "i64", "i128", "half", "bfloat", "float", "double", "fp128"];
const FLAGS: &[&str] = &["--chip=sm_75", "--chip=sm_90", "--fp=fast", "--fp=strict", "--plan=plan", "--remarks", "-g"];

/// A module, as lines without comments.
struct Sample {
    extension: &'static str,
    lines: Vec<String>,
}

/// The modules in the tests and examples, those in a file of several parts too.
fn samples(folder: &Path, found: &mut Vec<Sample>) {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    for path in paths {
        if path.is_dir() {
            samples(&path, found);
            continue;
        }
        let text = format!("{}\n{}", path.display(), fs::read_to_string(&path).unwrap_or_default());
        for (name, body) in text.split("//--- ").filter_map(|part| part.split_once('\n')) {
            let Some(extension) = ["mlir", "ll"].into_iter().find(|it| name.ends_with(&format!(".{it}"))) else {
                continue;
            };
            for module in body.split("// -----") {
                let is_code = |line: &&str| !["//", ";"].iter().any(|mark| line.trim_start().starts_with(mark));
                let lines: Vec<_> =
                    module.lines().filter(is_code).filter(|it| !it.is_empty()).map(Into::into).collect();
                found.extend((2..400).contains(&lines.len()).then_some(Sample { extension, lines }));
            }
        }
    }
}

/// The names, numbers and types of a line. `4xf32` is a number and a type.
fn words(line: &str) -> Vec<&str> {
    let whole = line.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_.%@".contains(letter));
    let parts = whole.flat_map(|word| word.split(move |letter| letter == 'x' && word.starts_with(char::is_numeric)));
    parts.filter(|word| !word.is_empty()).collect()
}

/// Whether one word is likely to parse in the place of another.
fn is_alike(word: &str, other: &str) -> bool {
    match (word.split_once('.'), other.split_once('.')) {
        _ if word.starts_with(['%', '@']) => word[..1] == other[..1],
        (Some((dialect, _)), Some((others, _))) => dialect == others,
        (one, another) => one == another && other.starts_with(char::is_alphabetic),
    }
}

fn replacement(word: &str, sample: &Sample, rng: &mut Rng) -> String {
    let types = if sample.extension == "ll" { LLVM_TYPES } else { TYPES };
    if word.parse::<u64>().is_ok() {
        return rng.choice(NUMBERS).unwrap().to_string();
    }
    if types.contains(&word) {
        return rng.choice(types).unwrap().to_string();
    }
    let alike: Vec<_> = sample.lines.iter().flat_map(|line| words(line)).filter(|it| is_alike(word, it)).collect();
    rng.choice(alike).unwrap_or(word).to_owned()
}

fn mutate(sample: &Sample, rng: &mut Rng) -> String {
    let mut lines = sample.lines.clone();
    for _ in 0..rng.usize(1..3) {
        let (place, other) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
        let line = lines[place].clone();
        let Some(word) = rng.choice(words(&line)) else { continue };
        let new = replacement(word, sample, rng);
        match rng.u8(..10) {
            0 => lines[place].clear(),
            1 => lines.swap(place, other),
            2 => lines.insert(other, line.clone()),
            // Everywhere, so that types still agree.
            3..6 => {
                for line in &mut lines {
                    let starts: Vec<_> =
                        words(line).into_iter().filter(|it| *it == word).map(|it| start(line, it)).collect();
                    starts.into_iter().rev().for_each(|at| line.replace_range(at..at + word.len(), &new));
                }
            }
            _ => lines[place].replace_range(start(&line, word)..start(&line, word) + word.len(), &new),
        }
    }
    lines.join("\n")
}

fn start(line: &str, word: &str) -> usize {
    word.as_ptr().addr() - line.as_ptr().addr()
}

/// Whether the file compiles, or what went wrong.
fn compile(path: &Path, flag: &str, scratch: &Path) -> Result<bool, String> {
    let mut command = Command::new("timeout");
    command
        .args(["20", env!("CARGO_BIN_EXE_kopt"), "--verify-each", "--reproducer=again", "-o", "out", flag])
        .arg(path);
    let output = command.env("TMPDIR", scratch).current_dir(scratch).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    let fault = errors.lines().find(|line| line.contains("internal error") || line.contains("LLVM ERROR"));
    match (output.status.code(), fault) {
        (Some(0), None) => Ok(true),
        (Some(1), None) if errors.contains("error: ") => Ok(false),
        (_, Some(line)) => Err(line.split_once("error: ").map_or(line, |parts| parts.1).to_owned()),
        _ => Err(output.status.to_string()),
    }
}

/// Gives the number that compiled. Each failure stays as a file.
fn check(seeds: Range<u64>) -> usize {
    let folder = env::var_os("KOPT_FAILURES").map_or(PathBuf::from(env!("CARGO_TARGET_TMPDIR")), PathBuf::from);
    fs::create_dir_all(&folder).unwrap();
    let (mut all, scratch) = (Vec::new(), tempfile::tempdir().unwrap());
    for name in ["filecheck-tests", "benches/generated", "benches/mlir"] {
        samples(&Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(name), &mut all);
    }
    let (mut accepted, mut failures) = (0, BTreeMap::<_, Vec<_>>::new());
    for seed in seeds.clone() {
        let mut rng = Rng::with_seed(seed);
        let (sample, flag) = (rng.choice(&all).unwrap(), rng.choice(FLAGS).unwrap());
        let path = std::path::absolute(folder.join(format!("mutated-{seed}.{}", sample.extension))).unwrap();
        fs::write(&path, mutate(sample, &mut rng)).unwrap();
        match compile(&path, flag, scratch.path()) {
            Ok(is_accepted) => {
                accepted += usize::from(is_accepted);
                fs::remove_file(&path).unwrap();
            }
            Err(fault) => {
                println!("{} {flag}: {fault}", path.display());
                failures.entry(fault).or_default().push(seed);
            }
        }
    }
    println!("{seeds:?}, from {} modules: {accepted} compiled", all.len());
    assert!(failures.is_empty(), "{failures:#?}");
    accepted
}

#[test]
fn first_mutants() {
    assert!(check(0..200) >= 20, "too few get past the parser");
}

#[test]
#[ignore = "it takes the seeds in KOPT_SEEDS, such as 0..100000"]
fn many_mutants() {
    let seeds = env::var("KOPT_SEEDS").expect("KOPT_SEEDS is set");
    let (first, end) = seeds.split_once("..").expect("KOPT_SEEDS is FIRST..END");
    check(first.parse().unwrap()..end.parse().unwrap());
}
