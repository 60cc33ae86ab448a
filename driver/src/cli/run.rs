//! `kopt run` and `kopt check`.

use std::{fs, io, path::Path};

use kopt_dialects::Op;
use kopt_runtime::{Launch, cuda, host::Bound, ptx};
use serde::Serialize;

use super::{
    Stop,
    arguments::Arguments,
    compiling::{self, Compiler},
    launch_arguments::{LaunchArguments, Machine},
    output,
    progress::Progress,
    report,
    results::Results,
};
use crate::{
    Diagnostic, Options, Pipeline, Place, Severity, Step,
    check::Checker,
    compile::Extras,
    launch::{self, Failure, Measure, Watch},
    signatures,
};

#[derive(Serialize)]
struct Stats {
    #[serde(flatten)]
    launch: Launch,
    #[serde(flatten)]
    measure: Option<Measure>,
}

pub(super) fn run(arguments: &Arguments, launch: &LaunchArguments) -> Result<(), Stop> {
    let gpu = launch.gpu()?;
    if let Some(path) = arguments.ptx_path() {
        return run_foreign(path, launch, gpu.as_ref());
    }
    let (source, options) = (compiling::read(arguments)?, options(arguments, launch, gpu.as_ref()));
    let (mut compiler, mut request) = (Compiler::new(arguments, &source)?, launch.request());
    let with_source = |stop: Stop| stop.with_source(&source);
    if launch.on == Some(Machine::Interp) {
        let mut outcome = Ok(());
        let mut inspect = |module: Op<'_>| {
            outcome = request.bind(&signatures::read(module)).map_err(Stop::from).and_then(|bound| {
                execute(launch, bound, |bound, watch| {
                    launch::interpret(module, bound, watch, Default::default()).map(|_| None)
                })
            });
        };
        compiler.accepted(&options, Extras { inspector: Some(&mut inspect), ..Extras::default() })?;
        return outcome.map_err(with_source);
    }
    let compilation = compiler.accepted(&options, Extras::default())?;
    let mut bound = request.bind(&compilation.signatures)?;
    if let Some(plan) = compilation.plan.as_ref().filter(|_| !launch.no_plan) {
        bound.launch = launch::choose_entry(plan, &bound, gpu.as_ref());
    }
    let is_general = compilation.signatures.iter().any(|signature| signature.name == bound.launch.entry);
    let entry = bound.launch.entry.clone();
    let in_entry = |mut fault: Diagnostic| {
        if !is_general {
            fault.message += &format!(", in the entry {entry}; --no-plan gives the source's own threads and accesses");
        }
        fault
    };
    let outcome = execute(launch, bound, |bound, watch| match compilation.ptx() {
        Some(text) => {
            launch::run_ptx(text, None, gpu.as_ref(), bound, watch, launch.stats.is_some()).map(Some).map_err(in_entry)
        }
        None => launch::on_host(compilation.output.as_deref().unwrap_or_default(), bound).map(|()| None),
    });
    outcome.map_err(with_source)
}

fn run_foreign(path: &Path, launch: &LaunchArguments, gpu: Option<&cuda::Device>) -> Result<(), Stop> {
    if matches!(launch.on, Some(Machine::Interp | Machine::Host)) {
        return Err(Failure::Usage("PTX runs only with --on=sim or --on=cuda".to_owned()).into());
    }
    let name = path.display().to_string();
    let bytes = fs::read(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_start_matches('\u{feff}');
    let module = ptx::Module::parse(text).map_err(|error| {
        Diagnostic::new(Severity::Error, Some(Place::new(&name, error.line as usize, 1)), error.message)
    })?;
    let bound = launch.request().bind(&launch::signatures_of_ptx(&module))?;
    drop(module);
    execute(launch, bound, |bound, watch| {
        launch::run_ptx(text, Some(&name), gpu, bound, watch, launch.stats.is_some()).map(Some)
    })
}

/// The compile flags, with what the machine needs.
fn options(arguments: &Arguments, launch: &LaunchArguments, gpu: Option<&cuda::Device>) -> Options {
    let mut options = arguments.options();
    options.module = launch.module().map(str::to_owned).or(options.module);
    options.chip = options.chip.or_else(|| gpu?.chip.parse().ok());
    match launch.on {
        Some(Machine::Interp) => options.pipeline = Pipeline::Import,
        Some(Machine::Host) => options.pipeline = Pipeline::SpmdToHost,
        // The simulator finds a fault's source line in the line table.
        _ => {
            (options.plan, options.line_tables) =
                (options.plan || !launch.no_plan, options.line_tables || gpu.is_none())
        }
    }
    options
}

/// Has `machine` make the launch, and writes what comes of it.
fn execute(
    arguments: &LaunchArguments,
    mut bound: Bound,
    machine: impl FnOnce(&mut Bound, Watch<'_>) -> Result<Option<Measure>, Diagnostic>,
) -> Result<(), Stop> {
    bound.warnings.iter().for_each(|warning| report(&format!("kopt: warning: {warning}\n")));
    if arguments.dry_run {
        return Ok(output::write(None, output::json(&bound.launch).as_bytes())?);
    }
    let results = Results::new(arguments, &bound)?;
    let measure = {
        let mut progress = Progress::new();
        let progress = &mut |done, total| progress.show("running", done, total);
        machine(
            &mut bound,
            Watch {
                step_limit: arguments.step_limit,
                schedule: arguments.schedule,
                output: Some(&mut io::stdout()),
                progress: Some(progress),
            },
        )?
    };
    if let Some(path) = &arguments.stats {
        output::write(Some(path), output::json(&Stats { launch: bound.launch.clone(), measure }).as_bytes())?;
    }
    Ok(results.write(bound)?)
}

pub(super) fn check(arguments: &Arguments, launch: &LaunchArguments) -> Result<(), Stop> {
    if arguments.ptx_path().is_some() || launch.on == Some(Machine::Host) {
        return Err(
            Failure::Usage("check follows the passes to PTX, so it takes neither PTX nor --on=host".into()).into()
        );
    }
    if launch.dry_run {
        return run(arguments, launch);
    }
    let (source, gpu) = (compiling::read(arguments)?, launch.gpu()?);
    let mut options = options(arguments, launch, gpu.as_ref());
    if launch.on == Some(Machine::Interp) {
        (options.pipeline, options.plan) = (arguments.pipeline.unwrap_or(Pipeline::SpmdToSimt), !launch.no_plan);
    }
    let outcome = {
        let (mut checker, mut progress) =
            (Checker::new(launch.request(), &options, launch.step_limit), Progress::new());
        let mut observer = |step: &Step<'_>| {
            checker.observe(step, &mut |done, total| progress.show(step.name(), done, total));
        };
        let extras = Extras { observer: Some(&mut observer), ..Extras::default() };
        let compilation = Compiler::new(arguments, &source)?.accepted(&options, extras)?;
        checker.finish(&compilation, gpu.as_ref(), &mut |done, total| progress.show("ptx", done, total))
    };
    let found = outcome.map_err(|failure| Stop::from(failure).with_source(&source))?;
    let entries = found.planned.map_or(String::new(), |entry| format!(", of the general entry and of {entry}"));
    let notes: String = found.notes.iter().map(|note| format!("note: {note}\n")).collect();
    output::write(None, format!("{notes}ok: no step changes a result, in {} runs{entries}\n", found.runs).as_bytes())?;
    if launch.out_dir.is_some() || launch.stats.is_some() { run(arguments, launch) } else { Ok(()) }
}
