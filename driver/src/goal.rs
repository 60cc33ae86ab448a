//! How far a compilation goes.

use serde::{Deserialize, Serialize};

/// How far to compile. Each pipeline for the GPU continues the one before it, and all take any input language.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Pipeline {
    /// The input as `spmd`.
    Import,
    /// Optimised `spmd`.
    SpmdOpt,
    /// `simt`.
    SpmdToSimt,
    /// The `llvm` and `nvvm` dialects.
    SpmdToNvvm,
    /// PTX.
    #[default]
    SpmdToPtx,
    /// Machine code, from ptxas.
    SpmdToCubin,
    /// An object file for this machine, with gangs of one.
    SpmdToHost,
    /// An upstream module, with a `gpu.binary` of PTX in place of each `gpu.module`.
    GpuToBinary,
}
