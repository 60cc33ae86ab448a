//! `kopt doctor`: what is installed, what is missing, and how to get it.

use std::{
    error::Error,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use kopt_dialects::{
    llvm,
    process::{self, MissingTool},
};
use kopt_frontends::tools;
use kopt_lowering::cuda::Toolkit;
use kopt_runtime::cuda::Device;

use super::{Stop, output};

#[derive(clap::Args)]
pub(super) struct ToolFlags {
    /// NVIDIA's toolkit, for libdevice, the headers and ptxas [default: $CUDA_HOME, or the usual places]
    #[arg(long, value_name = "DIR")]
    pub cuda_home: Option<PathBuf>,
    /// Run this clang 22 for CUDA C++ and OpenCL C [default: $KOPT_CLANG, or the built-in one]
    #[arg(long, value_name = "PROGRAM")]
    pub clang: Option<PathBuf>,
    /// libclc's nvptx64--.bc or its folder [default: $KOPT_LIBCLC, or the built-in one]
    #[arg(long, value_name = "PATH")]
    pub libclc: Option<PathBuf>,
}

/// Each part is optional, so one that is missing is no failure.
pub(super) fn examine(named: &ToolFlags) -> Result<(), Stop> {
    let toolkit = Toolkit::new(named.cuda_home.as_deref());
    let parts = [
        ("clang", "CUDA C++ and OpenCL C need", clang(tools::clang(named.clang.as_deref()))),
        ("libclc", "OpenCL's rarer math functions need", tools::libclc(named.libclc.as_deref()).and_then(libclc)),
        ("libdevice", "sin, exp, pow and the like need", toolkit.libdevice_path().and_then(|path| library(&path))),
        ("headers", "CUDA C++ needs", toolkit.headers().map(|path| path.display().to_string())),
        ("ptxas", "cubins need", toolkit.ptxas().and_then(|path| ptxas(&path))),
        ("GPU", "'kopt run' uses the simulator:", gpu()),
    ];
    let mut text = format!("kopt {}, with MLIR and LLVM 22 built in\n", env!("CARGO_PKG_VERSION"));
    for (name, consequence, found) in parts {
        text += &match found {
            Ok(description) => format!("{name:<10} found    {description}\n"),
            Err(cause) => format!("{name:<10} missing  {consequence} {cause}\n"),
        };
    }
    Ok(output::write(None, text.as_bytes())?)
}

fn clang(named: Option<PathBuf>) -> Result<String, MissingTool> {
    let Some(path) = named else { return Ok("built in".to_owned()) };
    Ok(format!("{} ({})", path.display(), tools::clang_version(&path)?))
}

fn libclc(found: tools::Libclc) -> Result<String, MissingTool> {
    match found {
        tools::Libclc::File(path) => library(&path),
        tools::Libclc::BuiltIn(_) => Ok("built in".to_owned()),
    }
}

/// Another LLVM's bitcode may be there and still be of no use.
fn library(path: &Path) -> Result<String, MissingTool> {
    let unreadable =
        |error: &dyn Error| MissingTool::new("it").because(format!("but {} cannot be read: {error}", path.display()));
    let (bitcode, context) = (fs::read(path).map_err(|error| unreadable(&error))?, llvm::Context::default());
    context
        .parse(b"", "empty")
        .and_then(|mut module| module.link_used(&bitcode))
        .map_err(|error| unreadable(&error))?;
    Ok(path.display().to_string())
}

fn ptxas(path: &Path) -> Result<String, MissingTool> {
    let output = process::run(Command::new(path).arg("--version"), &[]);
    let output = output
        .map_err(|error| MissingTool::new("ptxas").because(format!("but {} does not run: {error}", path.display())))?;
    let text = String::from_utf8_lossy(&output.output);
    let version = text.split_once(", V").and_then(|(_, rest)| rest.lines().next());
    Ok(format!("{} ({})", path.display(), version.unwrap_or("unknown version")))
}

fn gpu() -> Result<String, MissingTool> {
    Device::open()
        .map(|gpu| format!("{} ({})", gpu.name, gpu.chip))
        .map_err(|error| MissingTool::new(error.to_string()))
}
