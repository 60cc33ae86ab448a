//! Makes a test of each file below this folder, from its `RUN:` lines. README.md describes them.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use kopt_lowering::cuda::Toolkit;
use kopt_runtime::cuda;
use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("filecheck-tests");
    let stages = entries(&root).into_iter().filter(|path| path.is_dir());
    let has_gpu = cuda::Device::open().is_ok();
    let trial = |file: PathBuf| {
        let (name, root) = (file.strip_prefix(&root).unwrap().display().to_string(), root.clone());
        Trial::test(name, move || run(&root, &file, has_gpu))
    };
    let mut trials: Vec<_> =
        stages.flat_map(|stage| entries(&stage)).filter(|path| path.is_file()).map(trial).collect();
    if !has_gpu {
        let skipped = Trial::test("the run-tests on CUDA, skipped: there is no GPU", || Err("there is no GPU".into()));
        trials.push(skipped.with_ignored_flag(true));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn run(root: &Path, file: &Path, has_gpu: bool) -> Result<(), Failed> {
    let text = fs::read_to_string(file)?;
    let lines: Vec<_> = text.lines().filter_map(|line| Some(line.split_once("RUN:")?.1.trim())).collect();
    if lines.is_empty() {
        return Err("the file has no RUN line".into());
    }
    let tools = [
        Path::new(env!("CARGO_BIN_EXE_kopt")).parent().unwrap().to_owned(),
        Path::new(env!("MLIR_SYS_220_PREFIX")).join("bin"),
        Toolkit::new(None).ptxas()?.parent().unwrap().to_owned(),
    ];
    let path = env::join_paths(tools.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap_or_default())))?;
    let scratch = tempfile::tempdir()?;
    for line in lines.join("\n").replace("\\\n", " ").lines() {
        let command = line.replace("%s", "\"$FILE\"").replace("%root", "\"$ROOT\"");
        let output = Command::new("bash")
            .args(["-e", "-o", "pipefail", "-c", &command])
            .envs([("BASH_ENV", &*root.join("commands.sh")), ("FILE", file), ("ROOT", root.parent().unwrap())])
            .env("GPU", if has_gpu { "cuda" } else { "" })
            .env("PATH", &path)
            .env("TMPDIR", scratch.path())
            .current_dir(&scratch)
            .output()?;
        if !output.status.success() {
            let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
            return Err(format!("{line}\n{stdout}{stderr}").into());
        }
    }
    Ok(())
}
