//! Reads the command line. A wrong one ends the process with status 2.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use clap::{
    CommandFactory, Parser,
    error::{ContextKind, ErrorKind},
};
use kopt_dialects::{Context, Pass, PipelineError};
use kopt_frontends::clang::is_clang_flag;

use super::{
    depfile::{self, DepfileFlags},
    doctor::ToolFlags,
    launch_arguments::{LaunchArguments, shield_number},
    passes,
    printing::PrintArguments,
    process,
};
use crate::{
    Cache, Chip, FpMode, Language, Options, Pipeline, PtxVersion, RewriteRule, Source, pipelines, steps::StepName,
};

const AFTER_HELP: &str = "\
Other arguments:
  -cl-*           As for clang, such as -cl-std=CL2.0 or -cl-fast-relaxed-math
  -std=, -UNAME   As for clang; also -w and -W…
  --PASS[=OPTS]   Run one of kopt's or MLIR's passes, such as --spmd-saturate or --cse

Examples:
  kopt saxpy.cl --chip=sm_90 -o saxpy.ptx
  kopt saxpy.cl --pipeline=spmd-opt
  kopt saxpy.cl --remarks --report=saxpy.html -o saxpy.ptx
  kopt saxpy.cl --dump-dir=dumps -o saxpy.ptx
  kopt kernel.mlir --pass-pipeline='builtin.module(spmd-scalarize,cse,spmd-saturate)'";

/// Compiles SPMD kernels to PTX.
#[derive(Parser)]
#[command(name = "kopt", version, after_help = AFTER_HELP, args_override_self = true)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    compile: Arguments,
    /// More inputs in any language, to be linked with the first
    #[arg(value_name = "MORE")]
    others: Vec<PathBuf>,
}

#[derive(clap::Subcommand)]
pub(super) enum Command {
    #[command(skip)]
    Compile(Arguments),
    /// Compile a kernel, or read PTX, and run it with or without a GPU
    #[command(args_override_self = true, after_help = RUN_EXAMPLES)]
    Run {
        #[command(flatten)]
        compile: Arguments,
        #[command(flatten)]
        launch: LaunchArguments,
    },
    /// Run a kernel after each pass and as PTX, and name the first step that changes a result
    #[command(args_override_self = true, after_help = CHECK_EXAMPLES)]
    Check {
        #[command(flatten)]
        compile: Arguments,
        #[command(flatten)]
        launch: LaunchArguments,
    },
    /// Print a script that completes kopt's options in a shell
    #[command(after_help = "Example:\n  kopt completions bash > ~/.local/share/bash-completion/completions/kopt")]
    Completions { shell: clap_complete::Shell },
    /// List the tools that are installed, and how to get those that are missing
    Doctor(ToolFlags),
}

const CHECK_EXAMPLES: &str = "\
Examples:
  kopt check saxpy.cl --grid=8 --block=256 random:f32:2048 random:f32:2048 2.0 2048";

const RUN_EXAMPLES: &str = "\
Examples:
  kopt run saxpy.cl --grid=8 --block=256 zeros:f32:2048 iota:f32:2048 2.0 2048
  kopt run saxpy.cl --grid=8 --block=256 y.npy x.npy 2.0 2048 --out-dir=out --stats=stats.json";

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A .cu, .cl, .mlir, .mlirbc, .ll or .bc file; standard input if absent or '-'
    input: Option<PathBuf>,
    /// The output file, written whole or not at all; standard output if absent
    #[arg(short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The input's language [default: by its extension, else mlir]
    #[arg(short = 'x', value_name = "LANGUAGE")]
    pub language: Option<Language>,
    /// How far to compile [default: spmd-to-ptx]
    #[arg(long, value_name = "NAME")]
    pub pipeline: Option<Pipeline>,
    /// Passes to run, as mlir-opt takes them; after --pipeline, if that is given
    #[arg(long, value_name = "builtin.module(…)")]
    pub pass_pipeline: Option<String>,
    /// The GPU, from sm_70 to sm_121, and such as sm_90a [default: the one that the input names, else sm_75]
    #[arg(long, value_name = "sm_NN")]
    chip: Option<Chip>,
    /// The PTX version [default: the oldest that fits the chip]
    #[arg(long, value_name = "X.Y")]
    ptx_version: Option<PtxVersion>,
    /// Floating point: strict, contract or fast [default: what the source says]
    #[arg(long, value_name = "MODE")]
    fp: Option<FpMode>,
    /// Let the tensor cores cut f32 factors to tf32, in sums that may be regrouped
    #[arg(long)]
    tf32: bool,
    /// Define a macro for CUDA C++ or OpenCL C
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<OsString>,
    /// Search a folder for headers
    #[arg(short = 'I', value_name = "DIR")]
    includes: Vec<OsString>,
    /// Compile only this gpu.module
    #[arg(long, value_name = "NAME")]
    module: Option<String>,
    /// Only this kernel, by its symbol or its name in the source; a run needs it if there are several
    #[arg(long = "kernel", value_name = "[MODULE::]NAME")]
    pub kernels: Vec<String>,
    /// Write the kernels that compile, report each that does not, and then fail
    #[arg(long)]
    keep_going: bool,
    /// The most registers of a thread, in kernels without a limit or launch bounds of their own
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=255))]
    max_registers: Option<u32>,
    /// Export device functions, and let other PTX define those that are only declared, as nvcc's -rdc does
    #[arg(long)]
    relocatable: bool,
    /// The module holds every launch of its kernels, so constants on which they agree are facts
    #[arg(long)]
    whole_program: bool,
    /// Choose entries as on a GPU of this size: in a run, or in the host code of gpu-to-binary with --plan
    #[arg(long, value_name = "N")]
    pub multiprocessors: Option<u32>,
    /// Pass each memref as one pointer; its shape must be static
    #[arg(long)]
    bare_ptr: bool,
    #[command(flatten)]
    tools: ToolFlags,
    /// One more rewrite rule for equality saturation
    #[arg(long = "rule", value_name = "NAME: LEFT => RIGHT")]
    rules: Vec<RewriteRule>,
    /// Share the module's kernels among this many threads
    #[arg(short = 'j', value_name = "N", conflicts_with_all = ["dump_dir", "PrintArguments"])]
    threads: Option<usize>,
    /// Keep the output on disk, and reuse it while nothing changes [default: $KOPT_CACHE_DIR, or ~/.cache/kopt]
    #[arg(long, value_name = "DIR", num_args = 0..=1, require_equals = true)]
    cache: Option<Option<PathBuf>>,
    /// Verify the IR after every pass, and not only after each stage
    #[arg(long)]
    verify_each: bool,
    /// Have this kopt command read the input first, so that a damaged file cannot crash the caller
    #[arg(long, value_name = "PROGRAM")]
    isolate: Option<PathBuf>,
    /// Put line tables in the PTX, for profilers and debuggers
    #[arg(short = 'g')]
    line_tables: bool,
    /// Write each kernel's parameters, shared memory and required block
    #[arg(long, value_name = "FILE.json", conflicts_with = "split_input_file")]
    pub signatures: Option<PathBuf>,
    /// Also emit specialised entries, and write the plan that says when each may be launched
    #[arg(long, value_name = "FILE.json", conflicts_with = "split_input_file")]
    pub plan: Option<PathBuf>,
    /// Write the IR after each pass to this folder
    #[arg(long, value_name = "DIR")]
    pub dump_dir: Option<PathBuf>,
    /// The input is the dump after this pass, given by name or as NN-name; go on from there
    #[arg(long, value_name = "PASS")]
    start_after: Option<String>,
    /// Stop after this pass, given by name or as NN-name, and print the IR
    #[arg(long, value_name = "PASS")]
    stop_after: Option<String>,
    /// Where to leave the IR before a pass that fails [default: a temporary file, if the fault is kopt's own]
    #[arg(long, value_name = "FILE", alias = "mlir-pass-pipeline-crash-reproducer")]
    pub reproducer: Option<PathBuf>,
    /// Tell what was fused or coalesced, and why something was not, on standard error
    #[arg(long)]
    pub remarks: bool,
    /// Write the remarks as JSON
    #[arg(long, value_name = "FILE.json", conflicts_with = "split_input_file")]
    pub remarks_json: Option<PathBuf>,
    /// Write one self-contained page on the whole compilation: passes, diffs, remarks and machine code
    #[arg(long, value_name = "FILE.html", conflicts_with = "split_input_file")]
    pub report: Option<PathBuf>,
    /// List the passes, with a line on each
    #[arg(long, exclusive = true)]
    pub list_passes: bool,
    /// Print source locations in MLIR output
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Compile the parts between '// -----' lines separately
    #[arg(long)]
    pub split_input_file: bool,
    /// Check diagnostics against the input's expected-error comments
    #[arg(long)]
    pub verify_diagnostics: bool,
    #[command(flatten)]
    pub print: PrintArguments,
    #[command(flatten)]
    pub depfile: DepfileFlags,
    #[arg(skip)]
    clang_flags: Vec<OsString>,
    /// The inputs after the first.
    #[arg(skip)]
    pub others: Vec<PathBuf>,
}

fn refuse(message: impl std::fmt::Display) -> ! {
    CommandLine::command().error(ErrorKind::InvalidValue, message).exit()
}

/// `--name=options` as `name{options}`, if it names a pass.
fn as_pass(word: &str) -> Option<String> {
    let word = word.strip_prefix("--")?;
    let (name, options) = word.split_once('=').unwrap_or((word, ""));
    if CommandLine::command().get_arguments().any(|known| known.get_long() == Some(name)) {
        return None;
    }
    pipelines::register_passes();
    Pass::is_registered(name).then(|| if options.is_empty() { name.to_owned() } else { format!("{name}{{{options}}}") })
}

/// clap's error, unless it is about a flag that looks like a pass.
fn refuse_line(error: clap::Error) -> ! {
    let flag = error.get(ContextKind::InvalidArg).filter(|_| error.kind() == ErrorKind::UnknownArgument);
    let (flag, command) = (flag.map(ToString::to_string).unwrap_or_default(), Command::definition());
    let options = command.get_subcommands().chain([&command]).flat_map(|it| it.get_arguments());
    let known = options.filter_map(|option| option.get_long());
    match flag.strip_prefix("--").and_then(|name| passes::unknown_flag(name, known)) {
        Some(message) => refuse(message),
        None => error.exit(),
    }
}

impl Command {
    pub fn definition() -> clap::Command {
        CommandLine::command()
    }

    pub fn read() -> Self {
        let (mut words, mut clang_flags, mut passes) = (Vec::new(), Vec::new(), Vec::new());
        for word in process::words() {
            let text = word.to_str().filter(|_| !words.contains(&OsString::from("--"))).unwrap_or_default();
            match as_pass(text) {
                Some(pass) => passes.push(pass),
                None if text.starts_with("-cl-nv-maxrregcount=") => {
                    words.push(text.replace("-cl-nv-maxrregcount", "--max-registers").into())
                }
                None if is_clang_flag(text) => clang_flags.push(word),
                None if text.starts_with("-cl-") => refuse(format!("unknown OpenCL option '{text}'")),
                None if words.get(1).is_some_and(|first| first == "run" || first == "check") => {
                    words.push(shield_number(word))
                }
                None => words.push(depfile::as_long_flag(text).map_or(word, OsString::from)),
            }
        }
        let line = CommandLine::try_parse_from(words).unwrap_or_else(|error| refuse_line(error));
        let mut command = line.command.unwrap_or(Self::Compile(Arguments { others: line.others, ..line.compile }));
        if let Self::Run { compile, launch } | Self::Check { compile, launch } = &mut command {
            (compile.others, launch.kernel) = (launch.take_inputs(), compile.kernels.last().cloned());
        }
        let (Self::Compile(arguments) | Self::Run { compile: arguments, .. } | Self::Check { compile: arguments, .. }) =
            &mut command
        else {
            return command;
        };
        arguments.clang_flags = clang_flags;
        if !passes.is_empty() || arguments.pass_pipeline.is_some() {
            arguments.settle_passes(&passes);
        }
        arguments.check_step_names();
        if let Some(Err(error)) = arguments.chip.map(|chip| PtxVersion::for_chip(chip, arguments.ptx_version)) {
            refuse(error.message);
        }
        command.refuse_unused();
        command
    }

    /// Refuses the compile flags that make no sense before a launch.
    fn refuse_unused(&self) {
        let (Self::Run { compile, .. } | Self::Check { compile, .. }) = self else { return };
        let is_run = matches!(self, Self::Run { .. });
        let stops_early = compile.pipeline.is_some_and(|pipeline| pipeline != Pipeline::SpmdToPtx);
        let unused = [
            ("-o", compile.output.is_some()),
            ("--stop-after", compile.stop_after.is_some()),
            ("--split-input-file", compile.split_input_file),
            ("--verify-diagnostics", compile.verify_diagnostics),
            ("this --pipeline", compile.pipeline > Some(Pipeline::SpmdToPtx) || is_run && stops_early),
            ("passes", is_run && compile.pass_pipeline.is_some()),
        ];
        if let Some((flag, _)) = unused.into_iter().find(|(_, is_given)| *is_given) {
            refuse(format!("{flag} cannot be used with 'kopt {}'", if is_run { "run" } else { "check" }));
        }
    }
}

impl Arguments {
    /// The options that follow a first word, with no passes or OpenCL options among them.
    pub fn from_words(words: impl Iterator<Item = OsString>) -> Self {
        CommandLine::parse_from(words).compile
    }

    /// Makes one checked pipeline of `--PASS` flags or `--pass-pipeline`.
    fn settle_passes(&mut self, passes: &[String]) {
        if !passes.is_empty() && self.pass_pipeline.is_some() {
            refuse("--pass-pipeline cannot be used with single passes");
        }
        if self.pipeline >= Some(Pipeline::SpmdToPtx) && self.pipeline != Some(Pipeline::GpuToBinary) {
            refuse("passes cannot follow a pipeline that leaves MLIR");
        }
        pipelines::register_passes();
        let context = Context::default();
        // As in mlir-opt, a pass on functions or GPU modules nests itself.
        let nested = |pass: &String| {
            let forms = [pass.clone(), format!("func.func({pass})"), format!("gpu.module({pass})")];
            forms
                .into_iter()
                .find(|form| context.check_pipeline(&format!("builtin.module({form})")).is_ok())
                .unwrap_or(pass.clone())
        };
        let joined = || format!("builtin.module({})", passes.iter().map(nested).collect::<Vec<_>>().join(","));
        match context.check_pipeline(self.pass_pipeline.get_or_insert_with(joined)) {
            Ok(()) => {}
            Err(PipelineError::UnknownPass(name)) => refuse(passes::unknown(&name)),
            Err(error) => refuse(error),
        }
    }

    fn check_step_names(&self) {
        for step in self.start_after.iter().chain(&self.stop_after).chain(&self.print.print_after) {
            let StepName { name, .. } = StepName::new(step);
            pipelines::register_passes();
            if !["input", "llvm", "ptx"].contains(&&*name) && !Pass::is_registered(&name) {
                refuse(passes::unknown(&name));
            }
        }
    }

    pub fn input_path(&self) -> Option<&Path> {
        self.input.as_deref().filter(|path| path.as_os_str() != "-")
    }

    pub fn ptx_path(&self) -> Option<&Path> {
        let is_ptx = |path: &&Path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ptx"));
        self.input_path().filter(is_ptx).filter(|_| self.language.is_none())
    }

    /// The options for `source`. The command isolates the readers that need it by itself.
    pub fn options_for(&self, source: &Source) -> Options {
        let mut options = self.options();
        options.isolation = options.isolation.or_else(|| process::program().filter(|_| source.may_crash_reader()));
        options
    }

    pub fn options(&self) -> Options {
        let flagged = |flag: &'static str| move |value: &OsString| [flag.into(), value.clone()];
        let preprocessor =
            self.defines.iter().flat_map(flagged("-D")).chain(self.includes.iter().flat_map(flagged("-I")));
        let cache = self.cache.as_ref().map(|folder| Cache::from_environment(folder.as_deref()));
        Options {
            cache: cache.transpose().unwrap_or_else(|error| refuse(error)),
            pipeline: self.pipeline.unwrap_or(if self.pass_pipeline.is_some() {
                Pipeline::Import
            } else {
                Pipeline::SpmdToPtx
            }),
            chip: self.chip,
            ptx_version: self.ptx_version,
            fp: self.fp,
            tf32: self.tf32,
            clang_arguments: preprocessor.chain(self.clang_flags.iter().cloned()).collect(),
            module: self.module.clone(),
            kernels: self.kernels.clone(),
            keep_going: self.keep_going,
            max_registers: self.max_registers,
            relocatable: self.relocatable,
            whole_program: self.whole_program,
            multiprocessors: self.multiprocessors,
            bare_pointers: self.bare_ptr,
            cuda_home: self.tools.cuda_home.clone(),
            clang: self.tools.clang.clone(),
            libclc: self.tools.libclc.clone(),
            rules: self.rules.clone(),
            isolation: self.isolate.clone(),
            verify_each: self.verify_each,
            threads: self.threads.unwrap_or(1),
            plan: self.plan.is_some(),
            line_tables: self.line_tables,
            locations: self.mlir_print_debuginfo,
            remarks: self.remarks || self.remarks_json.is_some(),
            start_after: self.start_after.clone(),
            stop_after: self.stop_after.clone(),
            is_last: true,
            ..Options::default()
        }
    }
}
