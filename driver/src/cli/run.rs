//! `kopt run` and `kopt check`.

use std::{fs, io, path::Path};

use kopt_dialects::Op;
use kopt_runtime::{Launch, cuda, host::Bound, plan::Plan, ptx};
use serde::Serialize;

use super::{
    Stop,
    arguments::Arguments,
    compiling::{self, Compiler},
    file_error::FileError,
    files::{Contents, Files},
    launch_arguments::{LaunchArguments, Machine},
    output::{self, Outputs},
    progress::Progress,
    report,
    results::Results,
};
use crate::{
    Diagnostic, Language, Options, Pipeline, Place, Severity, Source, Step,
    check::Checker,
    job::Extras,
    launch::{self, Failure, Measure, Request, Watch},
    signatures,
};

#[derive(Serialize)]
struct Stats {
    #[serde(flatten)]
    launch: Launch,
    #[serde(flatten)]
    measure: Option<Measure>,
}

/// A `kopt run` or `kopt check`, with what it has found out before it compiles.
struct Run<'s> {
    arguments: &'s Arguments,
    launch: &'s LaunchArguments,
    gpu: Option<cuda::Device>,
}

pub(super) fn run(arguments: &Arguments, launch: &LaunchArguments) -> Result<(), Stop> {
    let (files, command) = (files(arguments, launch)?, Run { arguments, launch, gpu: launch.gpu()? });
    let outputs = match arguments.ptx_path() {
        Some(path) => command.run_foreign(path, files)?,
        None => command.run(&compiling::read(arguments)?, files)?,
    };
    Ok(outputs.commit()?)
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
    let (own_files, command) = (files(arguments, launch)?, Run { arguments, launch, gpu: launch.gpu()? });
    let source = compiling::read(arguments)?;
    let (verdict, mut outputs) = command.check(&source, own_files)?;
    if launch.out_dir.is_some() || launch.stats.is_some() {
        outputs = command.run(&source, files(arguments, launch)?)?;
    }
    output::write(None, verdict.as_bytes())?;
    Ok(outputs.commit()?)
}

fn files(arguments: &Arguments, launch: &LaunchArguments) -> Result<Files, FileError> {
    let mut files = compiling::files(arguments)?;
    let fields = launch.words().filter_map(|word| word.to_str()?.strip_prefix("struct:")).flat_map(|it| it.split(';'));
    launch.words().chain(fields.map(Path::new)).try_for_each(|word| files.read(word))?;
    launch.stats.iter().try_for_each(|path| files.write("--stats", path, Contents::Json))?;
    Ok(files)
}

impl Run<'_> {
    fn request(&self) -> Request {
        self.launch.request(self.arguments.multiprocessors.or(self.gpu.as_ref().map(|gpu| gpu.multiprocessors)))
    }

    fn run(&self, source: &Source, files: Files) -> Result<Outputs, Stop> {
        let (launch, gpu, options) = (self.launch, self.gpu.as_ref(), self.options(source));
        let (mut compiler, mut request) = (Compiler::new(self.arguments, source, files)?, self.request());
        let with_source = |stop: Stop| stop.with_source(source);
        if launch.on == Some(Machine::Interp) {
            let (mut files, mut outcome) = (self::files(self.arguments, launch)?, Ok(Outputs::default()));
            let mut inspect = |module: Op<'_>| {
                outcome = request.bind(&signatures::read(module)).map_err(Stop::from).and_then(|bound| {
                    request.choice.launch(&Plan::default(), &bound)?;
                    execute(launch, &mut files, bound, |bound, watch| {
                        launch::interpret(module, bound, watch, Default::default()).map(|_| None)
                    })
                });
            };
            compiler.accepted(&options, Extras { inspector: Some(&mut inspect), ..Extras::default() })?;
            return Ok(compiler.outputs.and(outcome.map_err(with_source)?));
        }
        let compilation = compiler.accepted(&options, Extras::default())?;
        let plan = compilation.plan.clone().filter(|_| !launch.no_plan).unwrap_or_default();
        request.kernel =
            request.kernel.or_else(|| request.choice.kernel(&plan).filter(|_| compilation.signatures.len() > 1));
        let mut bound = request.bind(&compilation.signatures)?;
        bound.launch = request.choice.launch(&plan, &bound)?;
        let is_general = compilation.signatures.iter().any(|signature| signature.name == bound.launch.entry);
        let entry = bound.launch.entry.clone();
        let in_entry = |mut fault: Diagnostic| {
            if !is_general {
                fault.message +=
                    &format!(", in the entry {entry}; --no-plan gives the source's own threads and accesses");
            }
            fault
        };
        let outcome = execute(launch, &mut compiler.files, bound, |bound, watch| match compilation.ptx() {
            Some(text) => {
                let watch = Watch { multiprocessors: self.arguments.multiprocessors, ..watch };
                launch::run_ptx(text, None, gpu, bound, watch, launch.stats.is_some()).map(Some).map_err(in_entry)
            }
            None => launch::on_host(compilation.output.as_deref().unwrap_or_default(), bound).map(|()| None),
        });
        Ok(compiler.outputs.and(outcome.map_err(with_source)?))
    }

    fn run_foreign(&self, path: &Path, mut files: Files) -> Result<Outputs, Stop> {
        let (launch, gpu, mut request) = (self.launch, self.gpu.as_ref(), self.request());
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
        request.kernel = launch.entry.clone().or(request.kernel);
        let bound = request.bind(&launch::signatures_of_ptx(&module))?;
        drop(module);
        execute(launch, &mut files, bound, |bound, watch| {
            let watch = Watch { multiprocessors: self.arguments.multiprocessors, ..watch };
            launch::run_ptx(text, Some(&name), gpu, bound, watch, launch.stats.is_some()).map(Some)
        })
    }

    /// The compile flags, with what the machine needs.
    fn options(&self, source: &Source) -> Options {
        let (launch, gpu, mut options) = (self.launch, self.gpu.as_ref(), self.arguments.options_for(source));
        // Only the kernel that runs need compile. If there is none of its name, the launch lists all.
        let in_module =
            launch.kernel.as_ref().filter(|_| source.language == Language::Mlir).and_then(|it| it.split_once("::"));
        options.module = in_module.map(|(module, _)| module.to_owned()).or(options.module);
        options.kernels = Vec::from_iter(in_module.map(|(_, name)| name.to_owned()).or(launch.kernel.clone()));
        options.if_absent = kopt_frontends::IfAbsent::TakeAll;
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

    /// Returns what to print.
    fn check(&self, source: &Source, files: Files) -> Result<(String, Outputs), Stop> {
        let (launch, mut options) = (self.launch, self.options(source));
        if launch.on == Some(Machine::Interp) {
            (options.pipeline, options.plan) =
                (self.arguments.pipeline.unwrap_or(Pipeline::SpmdToSimt), !launch.no_plan);
        }
        let mut compiler = Compiler::new(self.arguments, source, files)?;
        let outcome = {
            // A check follows the entry that a large launch would take, so that a small one can stand for it.
            let request = launch.request(self.arguments.multiprocessors);
            let (mut checker, mut progress) = (Checker::new(request, &options, launch.step_limit), Progress::new());
            let mut observer = |step: &Step<'_>| {
                checker.observe(step, &mut |done, total| progress.show(step.name(), done, total));
            };
            let compilation =
                compiler.accepted(&options, Extras { observer: Some(&mut observer), ..Extras::default() })?;
            checker.finish(&compilation, self.gpu.as_ref(), &mut |done, total| progress.show("ptx", done, total))
        };
        let found = outcome.map_err(|failure| Stop::from(failure).with_source(source))?;
        let entries = found.planned.map_or(String::new(), |entry| format!(", of the general entry and of {entry}"));
        let notes: String = found.notes.iter().map(|note| format!("note: {note}\n")).collect();
        Ok((format!("{notes}ok: no step changes a result, in {} runs{entries}\n", found.runs), compiler.outputs))
    }
}

/// Has `machine` make the launch, and gives what is to be written of it.
fn execute(
    arguments: &LaunchArguments,
    files: &mut Files,
    mut bound: Bound,
    machine: impl FnOnce(&mut Bound, Watch<'_>) -> Result<Option<Measure>, Diagnostic>,
) -> Result<Outputs, Stop> {
    let mut outputs = Outputs::default();
    bound.warnings.iter().for_each(|warning| report(&format!("kopt: warning: {warning}\n")));
    if arguments.dry_run {
        outputs.add(None, output::json(&bound.launch));
        return Ok(outputs);
    }
    let results = Results::new(arguments, &bound, files)?;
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
                ..Watch::default()
            },
        )?
    };
    if let Some(path) = &arguments.stats {
        outputs.add(Some(path), output::json(&Stats { launch: bound.launch.clone(), measure }));
    }
    results.add(bound, &mut outputs);
    Ok(outputs)
}
