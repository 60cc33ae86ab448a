//! The four things that run a kernel, each from a bound launch to changed buffers or a diagnostic.

use std::{num::NonZeroU32, time::Duration};

use kopt_dialects::{
    Op, Result,
    llvm::{HostLaunch, Jit, LaunchError},
};
use kopt_interpreter::Tolerances;
use kopt_lowering::host;
use kopt_runtime::{Launch, cuda, host::Bound, ptx, sim};
use serde::Serialize;

use super::Watch;
use crate::{Diagnostic, Place, Severity};

const TIMED_LAUNCHES: usize = 11;
const TIMING_BUDGET: Duration = Duration::from_secs(1);

/// What a run of PTX measured.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Measure {
    Counts(sim::Stats),
    Time { device: String, milliseconds: f64, launches: usize },
}

pub(crate) fn interpret(
    module: Op<'_>,
    bound: &mut Bound,
    watch: Watch<'_>,
    mut options: kopt_interpreter::Options<'_>,
) -> Result<Tolerances> {
    options.step_limit = watch.step_limit.unwrap_or(options.step_limit);
    kopt_interpreter::run(
        module,
        bound,
        kopt_interpreter::Options { output: watch.output, progress: watch.progress, ..options },
    )
}

/// Runs on the GPU if there is one, and otherwise on the simulator. `file` names the PTX if the user has it.
/// Only with `measures` are the counts and the estimate taken, or the time worth reading.
pub(crate) fn run_ptx(
    text: &str,
    file: Option<&str>,
    gpu: Option<&cuda::Device>,
    bound: &mut Bound,
    watch: Watch<'_>,
    measures: bool,
) -> Result<Measure> {
    if let Some(gpu) = gpu {
        return on_gpu(text, gpu, bound, measures).map_err(|error| Diagnostic::error(error.to_string()));
    }
    let in_ptx = |line: u32| file.map(|file| Place::new(file, line as usize, 1));
    let module = ptx::Module::parse(text);
    let module = module.map_err(|error| Diagnostic::new(Severity::Error, in_ptx(error.line), error.to_string()))?;
    let mut options = sim::Options::default();
    options.step_limit = watch.step_limit.unwrap_or(options.step_limit);
    (options.schedule, options.barriers_by_source) = (watch.schedule, file.is_none());
    options.buffer_names.extend((0..bound.memory.len()).map(|buffer| format!("argument {}", bound.origin(buffer).0)));
    (options.counts, options.output, options.progress) = (measures, watch.output, watch.progress);
    (options.estimates, options.multiprocessors) = (measures, watch.multiprocessors.and_then(NonZeroU32::new));
    let outcome = sim::run(&module, &bound.launch, &bound.arguments, &mut bound.memory, options);
    outcome.map(Measure::Counts).map_err(|fault| {
        let source = fault.source.as_ref().map(|at| Place::new(&at.file, at.line as usize, at.column as usize));
        let cure = if fault.kind == sim::FaultKind::StepLimit { "; --step-limit raises the limit" } else { "" };
        Diagnostic::new(Severity::Error, source.or(fault.ptx_line.and_then(in_ptx)), format!("{fault}{cure}"))
    })
}

/// The first launch pays for loading the code, so the time is the median of more, each from the same buffers.
fn on_gpu(text: &str, gpu: &cuda::Device, bound: &mut Bound, measures: bool) -> Result<Measure, cuda::Error> {
    // A launch that prints, or that has variables of its own, cannot be repeated unseen.
    let is_repeatable = !text.contains("vprintf")
        && !text.lines().any(|line| line.trim_start_matches(".visible ").starts_with(".global"));
    let (module, buffers) = (gpu.load(text)?, gpu.upload(&bound.memory)?);
    let launch = || module.launch(&bound.launch, &bound.arguments, &buffers);
    let (first, mut times) = (launch()?, Vec::new());
    while measures && is_repeatable && times.len() < TIMED_LAUNCHES && times.iter().sum::<Duration>() < TIMING_BUDGET {
        buffers.overwrite(&bound.memory)?;
        times.push(launch()?);
    }
    buffers.download(&mut bound.memory)?;
    times.sort();
    let milliseconds = times.get(times.len() / 2).unwrap_or(&first).as_secs_f64() * 1e3;
    Ok(Measure::Time { device: gpu.name.clone(), milliseconds, launches: times.len().max(1) })
}

/// Runs the object file of the host's pipeline.
pub(crate) fn on_host(object: &[u8], bound: &mut Bound) -> Result<()> {
    let Launch { entry, grid, block, shared_bytes, .. } = bound.launch.clone();
    let arguments =
        |addresses: &[u64]| bound.arguments.iter().map(|argument| argument.bytes(|buffer| addresses[buffer])).collect();
    let symbol = &host::entry_symbol(&entry);
    let launch = HostLaunch { symbol, grid, block, shared_bytes, threads: 0, arguments: &arguments };
    Jit::load(object)?.launch(&launch, &mut bound.memory).map_err(|error| match error {
        LaunchError::Aborted(message) => placed(message),
        _ => Diagnostic::error(error.to_string()),
    })
}

/// Native code tells of a failed assertion as `FILE:LINE:COLUMN: message`.
fn placed(text: String) -> Diagnostic {
    let split = text.match_indices(": ").find_map(|(end, _)| {
        let mut parts = text[..end].rsplitn(3, ':');
        let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(Diagnostic::new(Severity::Error, Some(Place::new(parts.next()?, line, column)), &text[end + 2..]))
    });
    split.unwrap_or_else(|| Diagnostic::error(text))
}
