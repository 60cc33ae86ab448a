//! One compilation, from source to output.

mod keep_going;
mod reading;

use std::{
    borrow::Cow,
    panic::{AssertUnwindSafe, catch_unwind},
};

use kopt_dialects::{Builder, Context, Invocation, Module, Op, Result, llvm, names};
use kopt_lowering::{cuda::Toolkit, host, ptx};

use self::reading::{Input, isolate};
use crate::{
    Chip, Compilation, Diagnostic, Language, Options, Pipeline, Place, PtxVersion, Remark, Severity, Source, binary,
    contexts::ContextPool,
    outcome::{Halt, Outcome},
    parallel,
    pipelines::{self, Form, Stage},
    resume::Resumption,
    screening, signatures,
    steps::{Observer, Settings, StepName, Stepper},
};

/// MLIR and LLVM recurse over nested regions and expressions. Only the pages that are touched take memory.
const STACK_BYTES: usize = 512 << 20;

/// What only the command line asks for.
#[derive(Default)]
pub(crate) struct Extras<'e> {
    /// `builtin.module(…)`, to run after the pipeline.
    pub passes: Option<&'e str>,
    /// Whether MLIR input goes to `passes` as it is, without the pipeline.
    pub skips_pipeline: bool,
    pub observer: Option<Observer<'e>>,
    /// Sees the module when the passes on `spmd` are done.
    pub inspector: Option<&'e mut (dyn FnMut(Op<'_>) + Send)>,
}

pub(crate) struct Job<'j, 'e> {
    contexts: &'j ContextPool,
    source: &'j Source,
    /// A dump adds the options that made it.
    options: Cow<'j, Options>,
    extras: Extras<'e>,
    stepper: Stepper<'e>,
    result: Compilation,
    /// The symbols of the input's kernels, once it has been read.
    kernels: Vec<String>,
}

impl<'j, 'e> Job<'j, 'e> {
    /// Does `work` on a deep stack, where a panic becomes an error.
    pub fn execute(
        contexts: &'j ContextPool,
        source: &'j Source,
        options: &'j Options,
        extras: Extras<'e>,
        work: impl FnOnce(&mut Self) -> Outcome<Vec<u8>>,
    ) -> Compilation {
        let mut job = Self::new(contexts, source, options, extras);
        let run = || catch_unwind(AssertUnwindSafe(|| stacker::grow(STACK_BYTES, || work(&mut job))));
        let (outcome, remarks) = if options.remarks { Remark::collect(run) } else { (Remark::muted(run), Vec::new()) };
        let outcome = outcome.unwrap_or_else(|payload| Err(Diagnostic::from_panic("the compiler", &*payload).into()));
        let mut compilation = job.finish(outcome);
        compilation.remarks.extend(remarks);
        compilation
    }

    fn new(contexts: &'j ContextPool, source: &'j Source, options: &'j Options, mut extras: Extras<'e>) -> Self {
        let locations = options.locations || options.line_tables;
        let mut stepper = Stepper::new(extras.observer.take(), options.stop_after.as_deref(), locations);
        let has_foreign_passes = extras.passes.is_some() || !options.passes_after.is_empty();
        stepper.verifies_each = cfg!(debug_assertions) || options.verify_each || has_foreign_passes;
        Self {
            contexts,
            source,
            options: Cow::Borrowed(options),
            extras,
            stepper,
            result: Compilation::default(),
            kernels: Vec::new(),
        }
    }

    fn finish(mut self, outcome: Outcome<Vec<u8>>) -> Compilation {
        let outcome = match (outcome, self.stepper.missed_stop(), self.stepper.stopped) {
            (.., Some(dump)) => Ok(dump.into()),
            (Ok(_), Some(error), _) => Err(error.into()),
            (outcome, ..) => outcome,
        };
        match outcome {
            Ok(output) => self.result.output = Some(output),
            Err(Halt::Refused(error)) => self.result.diagnostics.push(error),
            Err(Halt::Reported | Halt::Stopped) => {}
        }
        Compilation { failed_pass: self.stepper.failure, ..self.result }
    }

    pub fn run(&mut self) -> Outcome<Vec<u8>> {
        self.source.check_size().map_err(|error| self.in_file(error))?;
        screening::check(self.source)?;
        let resumption = self.find_resumption().map_err(|error| self.in_file(error))?;
        if self.options.start_after.as_deref().is_some_and(|step| StepName::new(step).name == "ptx") {
            return self.deliver(String::from_utf8_lossy(&self.source.bytes).into_owned());
        }
        if let Some(resumption) = resumption.as_ref().filter(|it| it.is_after_llvm(self.source)) {
            isolate(self.source, &self.options)?;
            return self.resume_after_llvm(resumption);
        }
        let (lease, input) = self.prepare_input();
        let outcome = input.and_then(|input| {
            let attempt = |job: &mut Self| {
                let outcome = job
                    .read(&lease.context, &input)
                    .and_then(|(mut module, form)| job.compile(&mut module, form, resumption.clone()));
                job.take_diagnostics(&lease.context);
                outcome
            };
            if self.options.keep_going { self.keep_going(attempt) } else { attempt(self) }
        });
        self.contexts.give_back(lease);
        outcome
    }

    /// Reads the source, and gives no output.
    pub fn only_read(&mut self) -> Outcome<Vec<u8>> {
        self.read(&self.contexts.lease(self.source).context, &Input::Own).map(|_| Vec::new())
    }

    /// Compiles a host's module in place of the source.
    pub fn run_on(&mut self, module: &mut Module<'_>) -> Outcome<Vec<u8>> {
        let outcome = module.verify().map_err(Halt::from).and_then(|()| {
            let form = module.edit(Form::of);
            self.compile(module, form, None)
        });
        self.take_diagnostics(module.context());
        outcome
    }

    fn take_diagnostics(&mut self, context: &Context) {
        let reported: Vec<_> = context.take_diagnostics().into_iter().map(|it| self.in_file(it)).collect();
        self.result.diagnostics.splice(..0, reported);
    }

    /// LLVM IR without debug information has no lines, but the file can still be named.
    fn in_file(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.place.get_or_insert_with(|| self.whole_file());
        diagnostic
    }

    fn skips_pipeline(&self) -> bool {
        self.extras.skips_pipeline && self.source.language == Language::Mlir
    }

    /// Takes over the options of a dump that is to be resumed.
    fn find_resumption(&mut self) -> Result<Option<Resumption>> {
        let is_plain = self.skips_pipeline() && self.options.start_after.is_none();
        let resumption = if is_plain { None } else { Resumption::of_dump(self.source, &self.options)? };
        if let Some(resumption) = &resumption {
            self.options = Cow::Owned(resumption.options(&self.options)?);
            // It may have been edited, and lists passes of its own.
            self.stepper.verifies_each = true;
        }
        Ok(resumption)
    }

    fn compile(&mut self, module: &mut Module<'_>, form: Form, resumption: Option<Resumption>) -> Outcome<Vec<u8>> {
        self.check_hosts_passes(module.context())?;
        let is_resumed = resumption.is_some() || self.options.start_after.is_some();
        let chip = module.edit(|top| {
            if let Some(chip) = self.options.chip {
                top.set_attr(names::CHIP, Builder::at_end(top.body(), top.location()).string_attr(&chip.to_string()));
            }
            top.chip()
        })?;
        PtxVersion::for_chip(chip, self.options.ptx_version)?;
        self.stepper.settings = Settings::new(&self.options, chip);
        let (first_step, stages) = self.route(form, resumption).map_err(|error| self.in_file(error))?;
        let start =
            stages.first().cloned().unwrap_or(Stage::new(self.options.pipeline.min(Pipeline::SpmdToNvvm), Vec::new()));
        self.stepper.start(&first_step, &start, module)?;

        if self.options.pipeline == Pipeline::GpuToBinary {
            let (signatures, plan) = binary::compile(module.context(), module, &self.options, &mut self.stepper)?;
            (self.result.signatures, self.result.plan) = (signatures, self.options.plan.then_some(plan));
            self.stepper.run(module, &stages)?;
        } else {
            let (on_spmd, lowering) = pipelines::split_at_lowering(&stages);
            let (import, optimisation) = on_spmd.split_at(on_spmd.partition_point(|it| it.goal == Pipeline::Import));
            self.stepper.run(module, import)?;
            if let Some(ptx) = (!is_resumed).then(|| self.in_parallel(module)).flatten() {
                return self.deliver(ptx);
            }
            self.stepper.run(module, optimisation)?;
            module.edit(|top| self.describe(top))?;
            self.stepper.run(module, lowering)?;
        }
        match self.options.pipeline {
            Pipeline::SpmdToPtx | Pipeline::SpmdToCubin => self.emit_ptx(module, chip),
            Pipeline::SpmdToHost => {
                let end = Stage::new(Pipeline::SpmdToHost, Vec::new());
                Ok(host::emit(module, |code| _ = self.stepper.after_llvm(&end, code))?)
            }
            _ => Ok(module.edit(|top| top.print(self.options.locations)).into()),
        }
    }

    fn check_hosts_passes(&self, context: &Context) -> Result<()> {
        self.options.passes_after.iter().try_for_each(|(stage, passes)| match stage {
            _ if *stage > Pipeline::SpmdToNvvm => Err(Diagnostic::error(format!("no pass can follow {stage:?}"))),
            _ => context
                .check_pipeline(&format!("builtin.module({passes})"))
                .map_err(|error| Diagnostic::error(error.to_string())),
        })
    }

    /// The PTX of an imported module, if threads may share its kernels and can.
    fn in_parallel(&mut self, module: &mut Module<'_>) -> Option<String> {
        let options = &*self.options;
        // Line tables number their files for the whole module.
        let needs_whole = options.line_tables || options.stop_after.is_some() || self.extras.inspector.is_some();
        if options.threads < 2
            || needs_whole
            || !matches!(options.pipeline, Pipeline::SpmdToPtx | Pipeline::SpmdToCubin)
        {
            return None;
        }
        let contexts = self.contexts;
        let compile_part =
            |part: &Source, options: &Options| Job::execute(contexts, part, options, Extras::default(), Job::run);
        let whole = module.edit(|top| parallel::compile(top, &self.source.name, options, compile_part))?;
        let ptx = whole.ptx()?.to_owned();
        let Compilation { clang_messages, headers, system_headers, diagnostics, .. } = std::mem::take(&mut self.result);
        self.result = Compilation {
            clang_messages,
            headers,
            system_headers,
            diagnostics: [diagnostics, whole.diagnostics].concat(),
            ..whole
        };
        Some(ptx)
    }

    /// The name of the step that the input is after, and the stages from there.
    fn route(&mut self, form: Form, resumption: Option<Resumption>) -> Result<(String, Vec<Stage>)> {
        let options = &*self.options;
        let resumption = match (resumption, &options.start_after) {
            (None, Some(name)) => Resumption::of_name(name, form, self.source, options)?,
            (resumption, _) => resumption,
        };
        let mut stages = match &resumption {
            Some(resumption) => resumption.stages(options)?,
            None if options.pipeline == Pipeline::GpuToBinary || self.skips_pipeline() => {
                vec![Stage::new(options.pipeline, Vec::new())]
            }
            None => self.check_form(form).map(|()| pipelines::stages(form, options))?,
        };
        if let Some(passes) = self.extras.passes {
            stages.extend(stages.is_empty().then(|| Stage::new(options.pipeline, Vec::new())));
            stages.last_mut().expect("there is one now").passes.extend(Invocation::split(passes));
        }
        self.stepper.number = resumption.as_ref().map_or(0, |resumption| resumption.number);
        Ok((resumption.map_or("input".to_owned(), |resumption| resumption.name), stages))
    }

    fn emit_ptx(&mut self, module: &mut Module<'_>, chip: Chip) -> Outcome<Vec<u8>> {
        let version = module.edit(|top| PtxVersion::for_module(top, self.options.ptx_version))?;
        // The dump of LLVM's IR has no other place for it.
        if version != PtxVersion::for_chip(chip, self.options.ptx_version)? {
            self.stepper.settings.ptx_version = Some(version.to_string());
        }
        if !self.options.relocatable && module.edit(|top| Form::of(top) != Form::Nvvm) {
            let message =
                "there is no kernel: no `kernel` or `__global__` function, `gpu.func … kernel` or `spmd.kernel`";
            self.result.diagnostics.push(Diagnostic::new(Severity::Warning, Some(self.whole_file()), message));
        }
        let (toolkit, end) =
            (Toolkit::new(self.options.cuda_home.as_deref()), Stage::new(Pipeline::SpmdToPtx, Vec::new()));
        // If this step is the last, the next says so.
        let text = ptx::emit(module, chip, version, &toolkit, |code| _ = self.stepper.after_llvm(&end, code))?;
        self.deliver(text)
    }

    fn resume_after_llvm(&mut self, resumption: &Resumption) -> Outcome<Vec<u8>> {
        if resumption.rest.goal != Pipeline::SpmdToPtx {
            return Err(self.in_file(Diagnostic::error("only LLVM IR for a GPU can be resumed")).into());
        }
        resumption.stages(&self.options).map_err(|error| self.in_file(error))?;
        let (Source { bytes, name, .. }, chip) = (self.source, self.options.chip.unwrap_or_default());
        let version = PtxVersion::for_chip(chip, self.options.ptx_version)?;
        let text = ptx::emit_optimised(bytes, name, chip, version).map_err(|error| self.llvm_error(&error))?;
        self.stepper.number = resumption.number + 1;
        self.deliver(text)
    }

    /// The PTX, or what ptxas makes of it.
    fn deliver(&mut self, text: String) -> Outcome<Vec<u8>> {
        self.stepper.after_ptx(&Stage::new(Pipeline::SpmdToPtx, Vec::new()), &text)?;
        self.result.is_ptx = self.options.pipeline != Pipeline::SpmdToCubin;
        if self.result.is_ptx {
            return Ok(text.into());
        }
        let target =
            text.lines().find_map(|line| line.strip_prefix(".target ")?.split(',').next()?.trim().parse().ok());
        Ok(Toolkit::new(self.options.cuda_home.as_deref()).assemble(&text, target.unwrap_or_default())?)
    }

    /// Reads what callers need to know, while the module still says it.
    fn describe(&mut self, module: Op<'_>) -> Result<()> {
        self.result.signatures = signatures::read(module);
        self.result.plan = self.options.plan.then(|| kopt_passes::plan::read_plan(module)).transpose()?;
        self.extras.inspector.iter_mut().for_each(|inspector| inspector(module));
        Ok(())
    }

    fn whole_file(&self) -> Place {
        Place::new(&self.source.name, 0, 0)
    }

    fn llvm_error(&self, error: &llvm::Error) -> Diagnostic {
        let place = match *error {
            llvm::Error::Syntax { line, column, .. } => Place::new(&self.source.name, line, column),
            _ => self.whole_file(),
        };
        Diagnostic::new(Severity::Error, Some(place), error.to_string())
    }

    /// Refuses options that the input is already past, or has nothing for.
    fn check_form(&self, form: Form) -> Result<()> {
        // The interpreter runs `simt` as it comes.
        let is_interpreted = form == Form::Simt && self.extras.inspector.is_some();
        let message = match (form.reached(), &self.options.module) {
            (Some(reached), _) if reached > self.options.pipeline && !is_interpreted => {
                "the input is already lowered past this pipeline".to_owned()
            }
            (Some(_), _) if self.options.fp.is_some() => {
                "floating point is already settled in this input, so --fp cannot apply".to_owned()
            }
            (_, Some(name)) if !matches!(form, Form::Gpu { .. }) => format!("there is no gpu.module '{name}'"),
            _ => return Ok(()),
        };
        Err(Diagnostic::error(message))
    }
}
