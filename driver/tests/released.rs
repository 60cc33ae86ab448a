//! The Rust interface as it is released. This file only grows: if it stops compiling, so do users' programs.

#![allow(clippy::type_complexity, reason = "signatures are spelled out")]

use std::{collections::BTreeMap, ffi::OsString, io, path::PathBuf, time::Duration};

use kopt::{
    Chip, Compilation, Compiler, Diagnostic, FpMode, Language, Options, Pipeline, Place, PtxVersion, Refusal, Remark,
    RewriteRule, Severity, Source, Step,
    mlir::{self, melior},
    runtime::{Argument, Launch, Limits, cuda, host, plan, ptx, sim},
};

macro_rules! fields {
    ($($owner:ty { $($field:ident: $ty:ty),* $(,)? })*) => {
        $(const _: fn(&$owner) = |it| { $(let _: &$ty = &it.$field;)* };)*
    };
}

macro_rules! variants {
    ($($owner:ty { $($variant:ident),* $(,)? })*) => { $(const _: &[$owner] = &[$(<$owner>::$variant),*];)* };
}

macro_rules! functions {
    ($($function:expr => $ty:ty;)*) => { $(const _: $ty = $function;)* };
}

fields! {
    Options {
        pipeline: Pipeline, chip: Option<Chip>, ptx_version: Option<PtxVersion>, fp: Option<FpMode>,
        clang_arguments: Vec<OsString>, module: Option<String>, whole_program: bool, multiprocessors: Option<u32>,
        bare_pointers: bool, cuda_home: Option<PathBuf>, clang: Option<PathBuf>, libclc: Option<PathBuf>, plan: bool,
        line_tables: bool, locations: bool, remarks: bool, start_after: Option<String>, stop_after: Option<String>,
        rules: Vec<RewriteRule>, passes_after: Vec<(Pipeline, String)>, verify_each: bool, threads: usize,
    }
    Compilation {
        output: Option<Vec<u8>>, diagnostics: Vec<Diagnostic>, clang_messages: String,
        signatures: Vec<host::Signature>, plan: Option<plan::Plan>, remarks: Vec<Remark>,
    }
    Refusal { diagnostics: Vec<Diagnostic> }
    Diagnostic { severity: Severity, place: Option<Place>, message: String }
    Place { file: String, line: usize, column: usize }
    Remark { topic: &'static str, is_missed: bool, function: String, place: Option<Place>, message: String }
    Launch { entry: String, grid: [u32; 3], block: [u32; 3], shared_bytes: u32 }
    Limits { grid: [u32; 3], block: [u32; 3], threads: u32, shared_bytes: u32 }
    host::Signature {
        name: String, parameters: Vec<host::Parameter>, static_shared_bytes: u64, required_block: Option<[u32; 3]>,
    }
    host::Parameter {
        name: String, ty: String, size: u64, align: u64, role: host::Role, multiple_of: u64,
        memref_field: Option<String>,
    }
    host::Bound { launch: Launch, arguments: Vec<Argument>, memory: Vec<Vec<u8>>, warnings: Vec<String> }
    plan::Plan { kernels: Vec<plan::Kernel> }
    plan::Kernel { name: String, entries: Vec<plan::Entry> }
    plan::Entry { name: String, requires: Vec<plan::Requirement>, axes: [u8; 3], instances: [u32; 3], regroup: bool }
    plan::Device { multiprocessors: u32 }
    ptx::Entry {
        name: String, parameters: Vec<ptx::Parameter>, required_block: Option<[u32; 3]>,
        maximum_block: Option<[u32; 3]>, static_shared_bytes: u64,
    }
    ptx::Parameter { name: String, size: usize, align: usize, kind: ptx::ParameterKind, pointer: bool }
    ptx::Error { line: u32, message: String }
    sim::Options { step_limit: u64, counts: bool, schedule: sim::Schedule, buffer_names: Vec<String> }
    sim::Fault {
        kind: sim::FaultKind, message: String, block: Option<[u32; 3]>, thread: Option<[u32; 3]>,
        ptx_line: Option<u32>, source: Option<Box<sim::SourceLocation>>,
    }
    sim::SourceLocation { file: String, line: u32, column: u32 }
    sim::Stats {
        warp_instructions: u64, by_kind: BTreeMap<String, u64>, by_opcode: BTreeMap<String, u64>,
        global_accesses: u64, sectors: u64, shared_accesses: u64, bank_conflicts: u64,
    }
    cuda::Device { name: String, chip: String, multiprocessors: u32, limits: Limits }
    cuda::Error { kind: cuda::ErrorKind, message: String }
}

variants! {
    Language { Mlir, OpenCl, Llvm }
    Pipeline { Import, SpmdOpt, SpmdToSimt, SpmdToNvvm, SpmdToPtx, SpmdToCubin, SpmdToHost, GpuToBinary }
    FpMode { Strict, Contract, Fast }
    Severity { Error, Warning, Note, Remark }
    host::Element { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64 }
    sim::Schedule { Together, Apart, Alone }
    sim::FaultKind {
        Launch, Unsupported, OutOfBounds, Misaligned, MemberMask, Barrier, Assert, Trap, StackOverflow, StepLimit,
    }
}

type Bytes = Vec<u8>;
type Cuda<T> = Result<T, cuda::Error>;
type Simulation = Result<sim::Stats, sim::Fault>;

functions! {
    kopt::compile => fn(&Source, &Options) -> Compilation;
    kopt::report => fn(&Source, &Options) -> String;
    Compiler::new => fn() -> Compiler;
    Compiler::compile => fn(&Compiler, &Source, &Options) -> Compilation;
    Compiler::compile_observed => fn(&Compiler, &Source, &Options, fn(&Step<'_>)) -> Compilation;
    Compilation::ptx => fn(&Compilation) -> Option<&str>;
    Compilation::accepted => fn(Compilation) -> Result<Compilation, Refusal>;
    Source::text => fn(String, Language) -> Source;
    Source::file => fn(PathBuf, Language) -> io::Result<Source>;
    Source::module => fn(&melior::ir::Module<'_>) -> Source;
    Source::named => fn(Source, String) -> Source;
    |it| (it.number(), it.name().into(), it.extension(), it.time(), it.text())
        => fn(&Step<'_>) -> (usize, String, &'static str, Duration, String);
    Chip::number => fn(Chip) -> u32;
    mlir::register => fn(&melior::Context);
    mlir::compile_in_place => fn(&mut melior::ir::Module<'_>, &Options) -> Compilation;
    |name| mlir::register_pass(name, |_, _| Ok(())) => fn(&'static str) -> Result<(), Diagnostic>;
    Launch::new => fn(String, [u32; 3], [u32; 3]) -> Launch;
    Argument::Bytes => fn(Bytes) -> Argument;
    |buffer, offset| Argument::Pointer { buffer, offset } => fn(usize, u64) -> Argument;
    host::Bound::new => fn(&host::Signature, Launch, Vec<host::Value>) -> Result<host::Bound, String>;
    host::Bound::into_buffers => fn(host::Bound) -> Vec<(usize, host::Buffer)>;
    host::Buffer::zeros => fn(host::Element, &[u64]) -> Result<host::Buffer, String>;
    host::Buffer::shape => fn(&host::Buffer) -> &[u64];
    host::Buffer::bytes => fn(&host::Buffer) -> &[u8];
    plan::Plan::from_json => fn(&str) -> Result<plan::Plan, plan::PlanError>;
    plan::Plan::to_json => fn(&plan::Plan) -> String;
    plan::Plan::choose => fn(&plan::Plan, &Launch, &[plan::Parameter], Option<plan::Device>) -> Launch;
    plan::Device::new => fn(u32) -> plan::Device;
    plan::Parameter::Integer => fn(i64) -> plan::Parameter;
    |address, length| plan::Parameter::Buffer { address, length } => fn(u64, Option<u64>) -> plan::Parameter;
    ptx::Module::parse => fn(&str) -> Result<ptx::Module, ptx::Error>;
    ptx::Module::entry => for<'m> fn(&'m ptx::Module, &str) -> Option<&'m ptx::Entry>;
    sim::run => fn(&ptx::Module, &Launch, &[Argument], &mut [Bytes], sim::Options) -> Simulation;
    cuda::Device::open => fn() -> Cuda<cuda::Device>;
    cuda::Device::open_nth => fn(u16) -> Cuda<cuda::Device>;
    cuda::Device::load => for<'d> fn(&'d cuda::Device, &str) -> Cuda<cuda::Module<'d>>;
    |device, buffers| device.upload(buffers) => for<'d> fn(&'d cuda::Device, &[Bytes]) -> Cuda<cuda::Buffers<'d>>;
    |it, to| it.download(to) => fn(&cuda::Buffers, &mut [Bytes]) -> Cuda<()>;
    |it, launch, arguments, buffers| it.launch(launch, arguments, buffers)
        => fn(&cuda::Module, &Launch, &[Argument], &cuda::Buffers) -> Cuda<Duration>;
}

#[test]
fn options_keep_their_spellings_and_defaults() {
    assert_eq!("sm_90".parse::<Chip>().unwrap().number(), 90);
    assert_eq!("8.0".parse::<PtxVersion>().unwrap().to_string(), "8.0");
    assert_eq!("fast".parse::<FpMode>().unwrap(), FpMode::Fast);
    let options = Options::default();
    assert_eq!((options.pipeline, options.plan, options.fp), (Pipeline::SpmdToPtx, false, None));
}

#[test]
fn a_stored_plan_chooses_as_it_did() {
    let plan = plan::Plan::from_json(include_str!("../../filecheck-tests/frozen/0.1/saxpy.plan.json")).unwrap();
    let choose = |address| {
        let buffer = |address| plan::Parameter::Buffer { address, length: Some(4096) };
        let parameters = [buffer(address), buffer(1 << 20), plan::Parameter::Other, plan::Parameter::Integer(1024)];
        let launch = plan.choose(&Launch::new("saxpy", [4, 1, 1], [256, 1, 1]), &parameters, None);
        (launch.entry, launch.grid[0] * launch.block[0])
    };
    assert_eq!(choose(4096), ("saxpy__plan1".to_owned(), 256));
    assert_eq!(choose(4100), ("saxpy".to_owned(), 1024));
}
