//! The arguments that `kopt run` and `kopt check` add to a compilation's.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use kopt_runtime::{cuda, host::Value, sim::Schedule};

use super::report;
use crate::{
    Diagnostic, Language,
    launch::{Choice, Request},
};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Machine {
    /// The GPU
    Cuda,
    /// The PTX simulator
    Sim,
    /// The interpreter, on the input before it is optimised
    Interp,
    /// Native code, with gangs of one
    Host,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Launch")]
pub(super) struct LaunchArguments {
    /// The kernel's arguments: a number, FILE.npy, zeros:f32:1024, iota:i32:8x8, random:f32:64, list:f32:1,2.5,
    /// local:BYTES, same:N[+BYTES] for argument N's buffer again, or 'struct:zeros:f32:8;i32=5' for a struct's fields
    #[arg(value_name = "ARGUMENT")]
    values: Vec<OsString>,
    /// The last `--kernel`.
    #[arg(skip)]
    pub kernel: Option<String>,
    /// The number of blocks [default: 1]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = sides)]
    grid: Option<[u32; 3]>,
    /// The number of threads in a block [default: the block that the kernel requires, or 1]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = sides)]
    block: Option<[u32; 3]>,
    /// Dynamic shared memory for each block, before that of local: arguments
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: u32,
    /// What runs the kernel [default: cuda if there is a GPU, else sim]
    #[arg(long, value_name = "MACHINE")]
    pub on: Option<Machine>,
    /// Launch the general entry, even where a specialised one applies
    #[arg(long)]
    pub no_plan: bool,
    /// Launch this entry, or say which of its requirements fails
    #[arg(long, value_name = "NAME", conflicts_with = "no_plan")]
    pub entry: Option<String>,
    /// The most steps that one block may take on the simulator or the interpreter
    #[arg(long, value_name = "N")]
    pub step_limit: Option<u64>,
    /// How the simulator runs a warp's lanes: together, apart, or alone, which is slow and shows most races
    #[arg(long, value_name = "ORDER", default_value = "apart", value_parser = schedule)]
    pub schedule: Schedule,
    /// Write each buffer to this folder, as argN.npy
    #[arg(long, value_name = "DIR")]
    pub out_dir: Option<PathBuf>,
    /// How many values to print of each buffer that changed
    #[arg(long, value_name = "N|all", default_value = "8", value_parser = count)]
    pub show: usize,
    /// Print the launch that would be made, and stop
    #[arg(long)]
    pub dry_run: bool,
    /// Write the launch, with the simulator's counts and a model's estimate of time, or with the GPU's time
    #[arg(long, value_name = "FILE.json")]
    pub stats: Option<PathBuf>,
}

fn sides(text: &str) -> Result<[u32; 3], String> {
    let given = text.split(',').map(|side| side.trim().parse()).collect::<Result<Vec<u32>, _>>();
    let given = given.ok().filter(|given| given.len() <= 3).ok_or("write one to three counts, such as 16,16")?;
    Ok(std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(1)))
}

fn schedule(word: &str) -> Result<Schedule, &'static str> {
    match word {
        "together" => Ok(Schedule::Together),
        "apart" => Ok(Schedule::Apart),
        "alone" => Ok(Schedule::Alone),
        _ => Err("the orders are together, apart and alone"),
    }
}

fn count(text: &str) -> Result<usize, std::num::ParseIntError> {
    if text == "all" { Ok(usize::MAX) } else { text.parse() }
}

/// Puts a space before a negative number, which would otherwise be read as options.
pub(super) fn shield_number(word: OsString) -> OsString {
    let magnitude = word.to_str().and_then(|text| text.strip_prefix('-'));
    match magnitude.filter(|text| text.parse::<f64>().is_ok() || text.starts_with("0x")) {
        Some(magnitude) => format!(" -{magnitude}").into(),
        None => word,
    }
}

impl LaunchArguments {
    /// Takes off the first arguments that are sources, to be linked with the input.
    pub fn take_inputs(&mut self) -> Vec<PathBuf> {
        let count = self.values.iter().take_while(|word| Language::of(word.as_ref()).is_some()).count();
        self.values.drain(..count).map(PathBuf::from).collect()
    }

    /// The kernel's arguments, as they were written.
    pub fn words(&self) -> impl Iterator<Item = &Path> {
        self.values.iter().map(|word| match word.to_str() {
            Some(text) if text.starts_with(" -") => Path::new(text.trim_start()),
            _ => Path::new(word),
        })
    }

    /// Reads the files and makes the buffers.
    pub fn request(&self, multiprocessors: Option<u32>) -> Request {
        Request {
            kernel: self.kernel.clone(),
            choice: (self.entry.clone().map(Choice::Named))
                .or(multiprocessors.map(Choice::ForSize))
                .unwrap_or_default(),
            grid: self.grid.unwrap_or([1; 3]),
            block: self.block,
            shared_bytes: self.shared,
            values: self.words().enumerate().map(|(position, word)| Value::parse(word, position)).collect(),
            skips_passes: false,
            allows_non_finite: false,
        }
    }

    /// The GPU, if it is to be used. Where the user named no machine, this says which it is.
    pub fn gpu(&self) -> Result<Option<cuda::Device>, Diagnostic> {
        match self.on {
            Some(Machine::Cuda) => cuda::Device::open()
                .map(Some)
                .map_err(|error| Diagnostic::error(format!("{error}; --on=sim runs the kernel without a GPU"))),
            None => {
                let gpu = cuda::Device::open();
                let machine = match &gpu {
                    Ok(gpu) => format!("the GPU, {} ({})", gpu.name, gpu.chip),
                    Err(error) if cuda::has_driver() => format!("the simulator: {error}"),
                    Err(_) => "the simulator: there is no CUDA driver".to_owned(),
                };
                report(&format!("kopt: {} {machine}\n", if self.dry_run { "would run on" } else { "running on" }));
                Ok(gpu.ok())
            }
            Some(_) => Ok(None),
        }
    }
}
