//! Finds what takes the place of the built-in clang and libclc. What the caller names comes before the environment.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use kopt_dialects::process::{self, Finished, MissingTool};

const CLANG_VARIABLE: &str = "KOPT_CLANG";
const LIBCLC_VARIABLE: &str = "KOPT_LIBCLC";

/// The build that needs no libdevice.
const LIBCLC_FILE: &str = "nvptx64--.bc";

const LIBCLC_FOLDERS: &[&str] =
    &["/usr/lib/clc", "/usr/lib64/clc", "/usr/share/clc", "/usr/local/lib/clc", "/usr/local/share/clc"];

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The program to run for OpenCL C and CUDA C++, if one is named.
pub fn clang(named: Option<&Path>) -> Option<PathBuf> {
    named.map(PathBuf::from).or_else(|| variable(CLANG_VARIABLE))
}

fn missing_clang(cause: String) -> MissingTool {
    let cure = format!("run `apt install clang-22`, or name none with --clang or {CLANG_VARIABLE}");
    MissingTool::new("clang 22").because(cause).cure(cure)
}

/// The version of a clang, if it runs and is one that kopt can use.
pub fn clang_version(clang: &Path) -> Result<String, MissingTool> {
    let output = process::run(Command::new(clang).arg("-dumpversion"), &[]).ok().filter(Finished::succeeded);
    match output.map(|it| String::from_utf8_lossy(&it.output).trim().to_owned()) {
        Some(version) if version.starts_with("22.") => Ok(version),
        Some(version) => Err(missing_clang(format!("but {} is {version}", clang.display()))),
        None => Err(missing_clang(format!("but {} does not run", clang.display()))),
    }
}

/// Where libclc's bitcode is.
pub enum Libclc {
    /// In this file.
    File(PathBuf),
    /// In kopt.
    BuiltIn(&'static [u8]),
}

/// libclc's bitcode, given perhaps its file or folder.
pub fn libclc(named: Option<&Path>) -> Result<Libclc, MissingTool> {
    let origin = if named.is_some() { "--libclc" } else { LIBCLC_VARIABLE };
    if let Some(named) = named.map(PathBuf::from).or_else(|| variable(LIBCLC_VARIABLE)) {
        let path = if named.is_dir() { named.join(LIBCLC_FILE) } else { named };
        let missing =
            |error| MissingTool::new("libclc").because(format!("but {origin} names {}: {error}", path.display()));
        return path.metadata().map_err(missing).map(|_| Libclc::File(path.clone()));
    }
    if let Some(bitcode) = kopt_clang::LIBCLC {
        return Ok(Libclc::BuiltIn(bitcode));
    }
    let conda = variable("CONDA_PREFIX").map(|prefix| prefix.join("share/clc"));
    let mut files = LIBCLC_FOLDERS.iter().map(PathBuf::from).chain(conda).map(|folder| folder.join(LIBCLC_FILE));
    files.find(|file| file.is_file()).map(Libclc::File).ok_or_else(|| {
        MissingTool::new(format!("libclc's {LIBCLC_FILE}"))
            .cure(format!("run `apt install libclc-22`, or name it with --libclc or {LIBCLC_VARIABLE}"))
    })
}
