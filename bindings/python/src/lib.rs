//! `kopt._native`, the half of the Python package that is in Rust. `python/kopt/_native.pyi` is its interface.
//!
//! The Python half turns each library's arrays into an [`Array`](arguments::Array), and chooses a stream. This half
//! compiles, checks arguments against a signature, follows the plan and launches, all without the GIL.

mod arguments;
mod check;
mod code;
mod dlpack;
mod errors;
#[cfg(target_env = "gnu")]
mod glibc;
mod gpu;
mod kernel;
mod launcher;
mod options;
mod pointees;
mod program;
mod simulator;
mod staging;
mod writes;

use std::{ffi::OsString, panic, path::PathBuf, process::ExitCode};

use kopt::cli::{self, Hosted};
use pyo3::prelude::*;

/// Runs the `kopt` command, and gives its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, words: Vec<OsString>, program: Option<PathBuf>) -> u8 {
    // The command has its own policy on panics.
    drop(panic::take_hook());
    let status = py.detach(|| cli::main_hosted(Hosted { words, program }));
    (0..=u8::MAX).find(|&number| ExitCode::from(number) == status).unwrap_or(1)
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // A panic becomes an exception. The hook belongs to this library's own copy of Rust's runtime.
    panic::set_hook(Box::new(|_| {}));
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<arguments::Array>()?;
    module.add_class::<arguments::Local>()?;
    module.add_class::<code::Code>()?;
    module.add_class::<kernel::Kernel>()?;
    module.add_class::<launcher::Launcher>()?;
    module.add_class::<program::Program>()?;
    module.add_function(wrap_pyfunction!(dlpack::read_dlpack, module)?)?;
    module.add_function(wrap_pyfunction!(gpu::device_of, module)?)?;
    module.add_function(wrap_pyfunction!(gpu::synchronize, module)?)?;
    module.add_function(wrap_pyfunction!(run_command, module)?)
}
