//! What to do with the input.

use std::{ffi::OsString, path::PathBuf};

use kopt_frontends::{IfAbsent, Selection};

use crate::{Cache, Chip, FpMode, Pipeline, PtxVersion, RewriteRule};

/// How to compile. The default gives PTX for sm_75.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How far to go.
    pub pipeline: Pipeline,
    /// The chip. By default, the one that the input names, or sm_75.
    pub chip: Option<Chip>,
    /// The PTX version. By default, the oldest that fits the chip.
    pub ptx_version: Option<PtxVersion>,
    /// Overrides the source's floating-point flags.
    pub fp: Option<FpMode>,
    /// Let the tensor cores cut the `f32` factors of a product to `tf32`, where its sum may be regrouped.
    pub tf32: bool,
    /// Arguments for OpenCL C and CUDA C++: `-D`, `-U`, `-I`, `-w`, `-W…`, `-std=` and `-cl-*`.
    pub clang_arguments: Vec<OsString>,
    /// Headers in memory for OpenCL C and CUDA C++, each with its name. They hide those on the disk.
    ///
    /// ```
    /// use kopt::{Language, Options, Source};
    ///
    /// let mut options = Options::default();
    /// options.headers.push(("sizes/tile.h".into(), "#define TILE 1234".into()));
    /// let source = Source::text("#include <sizes/tile.h>\nkernel void k(global int *x) { *x = TILE; }", Language::OpenCl);
    /// assert!(kopt::compile(&source, &options).ptx().is_some_and(|ptx| ptx.contains("1234")));
    /// ```
    pub headers: Vec<(String, String)>,
    /// Compile only the `gpu.module` of this name.
    pub module: Option<String>,
    /// Compile only these kernels, each given by its symbol or its name in the source. With none, all.
    pub kernels: Vec<String>,
    /// Leave out the kernels that are refused. The compilation then has both an output and their errors.
    pub keep_going: bool,
    /// The most registers of a thread, for the kernels that declare no limit and no launch bounds.
    pub max_registers: Option<u32>,
    /// Export the device functions that are not static, and let other modules define what this one only declares.
    pub relocatable: bool,
    /// The module holds every launch of its kernels, so the constants on which they agree are facts.
    pub whole_program: bool,
    /// Under `gpu-to-binary` with a plan: the host code coarsens only launches that still fill a GPU with
    /// this many multiprocessors.
    pub multiprocessors: Option<u32>,
    /// Pass each `memref` as one pointer.
    pub bare_pointers: bool,
    /// The root of NVIDIA's toolkit, for libdevice, the headers and ptxas. By default it is searched for.
    pub cuda_home: Option<PathBuf>,
    /// A clang 22 to run as a process of its own, in place of the one that is built in. Nothing is then cached.
    pub clang: Option<PathBuf>,
    /// libclc's `nvptx64--.bc` or its folder, for OpenCL's rarer math functions. By default, kopt's own copy.
    pub libclc: Option<PathBuf>,
    /// Also emit specialised entries, and the plan that says when each may be launched.
    pub plan: bool,
    /// Put line tables in the PTX.
    pub line_tables: bool,
    /// Keep source locations in MLIR output.
    pub locations: bool,
    /// Fill [`Compilation::remarks`](crate::Compilation::remarks).
    pub remarks: bool,
    /// The input is the dump after this step, given as `cse` or `07-cse`. The options that made it apply again.
    pub start_after: Option<String>,
    /// The output is the dump after the first step of this name, or after `07-cse`.
    pub stop_after: Option<String>,
    /// More rules for equality saturation.
    ///
    /// ```
    /// use kopt::{Language, Options, Source};
    ///
    /// let mut options = Options::default();
    /// options.rules.push("log-of-exp: (log (exp ?x)) => ?x".parse()?);
    /// let source = Source::text("kernel void k(global float *x) { *x = log(exp(x[1])); }", Language::OpenCl);
    /// let compilation = kopt::compile(&source, &options).accepted()?;
    /// assert!(compilation.ptx().is_some_and(|ptx| !ptx.contains("ex2")));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub rules: Vec<RewriteRule>,
    /// More passes, each to run at the end of a stage from [`Pipeline::Import`] to [`Pipeline::SpmdToNvvm`]. They are
    /// written as inside `builtin.module(…)`; see [`mlir::register_pass`](crate::mlir::register_pass).
    pub passes_after: Vec<(Pipeline, String)>,
    /// Verify the IR after every pass. Otherwise an optimised build trusts kopt's own passes within a stage.
    pub verify_each: bool,
    /// A kopt command, which then reads MLIR and LLVM IR first in a process of its own. Their readers can crash on a
    /// damaged file, so set it for input that is not trusted.
    pub isolation: Option<PathBuf>,
    /// How many threads may share the kernels of one module, on the way to PTX. 0 is as 1.
    pub threads: usize,
    /// Keep the output on disk, and take it from there while the sources, headers, options and tools are the same.
    pub cache: Option<Cache>,
    /// What to do if one of `kernels` does not exist.
    pub(crate) if_absent: IfAbsent,
    /// The symbols of kernels that have been refused.
    pub(crate) excluded: Vec<String>,
    /// The process ends after this compilation, as the command's does.
    pub(crate) is_last: bool,
}

impl Options {
    pub(crate) fn selection(&self) -> Selection {
        Selection { only: self.kernels.clone(), if_absent: self.if_absent, except: self.excluded.clone() }
    }
}
