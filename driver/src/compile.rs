//! One compilation, from source to output.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
};

use kopt_dialects::{Builder, Context, Function, Module, Op, PassRun, Result, llvm, names};
use kopt_frontends::clang;
use kopt_lowering::{cuda::Toolkit, host, ptx};
use kopt_runtime::{host::Signature, plan::Plan};

use crate::{
    Chip, Diagnostic, Language, Options, Pipeline, Place, PtxVersion, Severity, Source, binary,
    pipelines::{self, Form},
    plan, signatures,
};

/// MLIR and LLVM recurse over nested regions and expressions. Only the pages that are touched take memory.
const STACK_BYTES: usize = 512 << 20;

/// The outcome of [`compile`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Compilation {
    /// MLIR text, PTX, a cubin or an object file, by the pipeline. Absent if the input was refused.
    pub output: Option<Vec<u8>>,
    /// kopt's errors and warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// clang's errors and warnings, as it wrote them.
    pub clang_messages: String,
    /// What each kernel asks of its caller.
    pub signatures: Vec<Signature>,
    /// When to launch the specialised entries, if [`Options::plan`] asked for them.
    pub plan: Option<Plan>,
    is_ptx: bool,
}

impl Compilation {
    /// The output, if it is PTX.
    pub fn ptx(&self) -> Option<&str> {
        str::from_utf8(self.output.as_ref().filter(|_| self.is_ptx)?).ok()
    }
}

/// The code after one step.
pub(crate) struct Snapshot<'s, 'a> {
    /// The pass, or `input`, `llvm` or `ptx`.
    pub step: &'s str,
    pub extension: &'static str,
    /// The code, while it is MLIR.
    pub module: Option<Op<'a>>,
    /// Prints it, with source locations or without.
    pub print: &'s dyn Fn(bool) -> String,
}

/// What only the command line asks for.
#[derive(Default)]
pub(crate) struct Extras<'e> {
    /// `builtin.module(…)`, to run after the pipeline.
    pub passes: Option<&'e str>,
    /// Whether MLIR input goes to `passes` as it is, without the pipeline.
    pub skips_pipeline: bool,
    pub timing: bool,
    pub observer: Option<&'e mut (dyn FnMut(&Snapshot<'_, '_>) + Send)>,
    /// Sees the module when the passes on `spmd` are done.
    pub inspector: Option<&'e mut (dyn FnMut(Op<'_>) + Send)>,
}

/// Compiles `source`.
pub fn compile(source: &Source, options: &Options) -> Compilation {
    compile_with(source, options, Extras::default())
}

pub(crate) fn compile_with(source: &Source, options: &Options, extras: Extras<'_>) -> Compilation {
    let work = move || {
        let mut job = Job { source, options, extras, result: Compilation::default() };
        let outcome = catch_unwind(AssertUnwindSafe(|| job.run()));
        let outcome = outcome.unwrap_or_else(|payload| Err(Some(Diagnostic::from_panic("the compiler", &*payload))));
        job.result.output = outcome.map_err(|error| job.result.diagnostics.extend(error)).ok();
        job.result
    };
    thread::scope(|scope| match thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work) {
        Ok(worker) => worker.join().expect("the worker catches its panics"),
        Err(error) => Compilation {
            diagnostics: vec![Diagnostic::error(format!("cannot start a thread: {error}"))],
            ..Compilation::default()
        },
    })
}

/// A failure carries its error, unless MLIR or clang has reported that already.
type Outcome<T> = Result<T, Option<Diagnostic>>;

struct Job<'j, 'e> {
    source: &'j Source,
    options: &'j Options,
    extras: Extras<'e>,
    result: Compilation,
}

impl Job<'_, '_> {
    fn run(&mut self) -> Outcome<Vec<u8>> {
        let (source, arguments) = (self.source, &self.options.clang_arguments);
        let input = source.path.as_deref().map_or(clang::Source::Text(&source.bytes), clang::Source::File);
        // clang is another process, so MLIR starts up while it works.
        let (context, compiled) = thread::scope(|scope| {
            let clang = (source.language == Language::OpenCl).then(|| scope.spawn(|| clang::compile(input, arguments)));
            pipelines::register_passes();
            let context = Context::default();
            if source.language != Language::Mlir {
                context.load_llvm_dialects();
            }
            (context, clang.map(|clang| clang.join().expect("running clang does not panic")))
        });
        let bitcode = compiled.transpose()?.map(|compiled| {
            self.result.clang_messages = compiled.messages;
            compiled.bitcode.ok_or(None)
        });
        let outcome = self.compile(&context, bitcode.transpose()?.as_deref().unwrap_or(&source.bytes));
        // LLVM IR without debug information has no lines, but the file can still be named.
        let in_file = |mut diagnostic: Diagnostic| {
            diagnostic.place.get_or_insert_with(|| self.whole_file());
            diagnostic
        };
        let reported: Vec<_> = context.take_diagnostics().into_iter().map(in_file).collect();
        self.result.diagnostics.splice(..0, reported);
        outcome
    }

    fn compile(&mut self, context: &Context, bytes: &[u8]) -> Outcome<Vec<u8>> {
        let options = self.options;
        let (mut module, form) = self.read(context, bytes)?;
        let chip = module.edit(|top| {
            if let Some(chip) = options.chip {
                top.set_attr(names::CHIP, Builder::at_end(top.body(), top.location()).string_attr(&chip.to_string()));
            }
            Chip::of(top)
        })?;
        let version = PtxVersion::for_chip(chip, options.ptx_version)?;
        module.edit(|top| self.show_module("input", top));
        if options.pipeline == Pipeline::GpuToBinary {
            return self.embed_binaries(context, module);
        }

        let mut stages = [Vec::new(), Vec::new()];
        if !(self.extras.skips_pipeline && self.source.language == Language::Mlir) {
            self.check_form(form)?;
            stages = pipelines::passes(form, options);
        }
        let [on_spmd, lowering] = stages;
        self.run_stage(&mut module, &on_spmd)?;
        module.edit(|top| self.describe(top))?;
        self.run_stage(&mut module, &lowering)?;
        if let Some(passes) = self.extras.passes {
            self.run_passes(&mut module, passes)?;
        }
        if options.pipeline < Pipeline::SpmdToPtx {
            return Ok(module.edit(|top| top.print(options.locations)).into());
        }

        if options.pipeline == Pipeline::SpmdToHost {
            return Ok(host::emit(&mut module, |code| self.show("llvm", "ll", &|_| code.print()))?);
        }
        if module.edit(|top| form_of(top) != Form::Nvvm) {
            let message = "there is no kernel: no `kernel` function, `gpu.func … kernel` or `spmd.kernel`";
            self.result.diagnostics.push(Diagnostic::new(Severity::Warning, Some(self.whole_file()), message));
        }
        let toolkit = Toolkit::new(options.cuda_home.as_deref());
        let ptx = ptx::emit(&mut module, chip, version, &toolkit, |code| self.show("llvm", "ll", &|_| code.print()))?;
        self.show("ptx", "ptx", &|_| ptx.clone());
        self.result.is_ptx = options.pipeline == Pipeline::SpmdToPtx;
        Ok(if self.result.is_ptx { ptx.into() } else { toolkit.assemble(&ptx, chip)? })
    }

    fn embed_binaries(&mut self, context: &Context, mut module: Module<'_>) -> Outcome<Vec<u8>> {
        let options = self.options;
        let (signatures, plan) =
            binary::compile(context, &mut module, options, &mut |module, passes| self.run_stage(module, passes))?;
        (self.result.signatures, self.result.plan) = (signatures, options.plan.then_some(plan));
        if let Some(passes) = self.extras.passes {
            self.run_passes(&mut module, passes)?;
        }
        Ok(module.edit(|top| top.print(options.locations)).into())
    }

    /// Reads what callers need to know, while the module still says it.
    fn describe(&mut self, module: Op<'_>) -> Result<()> {
        self.result.signatures = signatures::read(module);
        self.result.plan = self.options.plan.then(|| plan::read(module)).transpose()?;
        self.extras.inspector.iter_mut().for_each(|inspector| inspector(module));
        Ok(())
    }

    fn read<'c>(&self, context: &'c Context, bytes: &[u8]) -> Outcome<(Module<'c>, Form)> {
        if self.source.language == Language::Mlir {
            let mut module = context.parse(bytes, &self.source.name).ok_or(None)?;
            let form = module.edit(form_of);
            return Ok((module, form));
        }
        let llvm = llvm::Context::default();
        let mut code = llvm.parse(bytes, &self.source.name).map_err(|message| self.llvm_error(&message))?;
        pipelines::llvm::prepare(&mut code, self.source, self.options).map_err(|message| self.llvm_error(&message))?;
        Ok((context.import(code).ok_or(None)?, Form::Llvm))
    }

    fn whole_file(&self) -> Place {
        Place::new(&self.source.name, 0, 0)
    }

    /// LLVM's parser writes `NAME:LINE:COLUMN: error: MESSAGE`, then the line. Its other messages have no place.
    fn llvm_error(&self, text: &str) -> Diagnostic {
        let placed = || {
            let (position, message) = text.strip_prefix(&self.source.name)?.split_once(": error: ")?;
            let mut numbers = position.split(':').skip(1).map(|number| number.parse().unwrap_or(0));
            Some((
                Place::new(&self.source.name, numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)),
                message.lines().next()?,
            ))
        };
        let (place, message) = placed().unwrap_or_else(|| (self.whole_file(), text.trim()));
        Diagnostic::new(Severity::Error, Some(place), message)
    }

    /// Refuses options that the input is already past, or has nothing for.
    fn check_form(&self, form: Form) -> Result<()> {
        let message = match (form.reached(), &self.options.module) {
            (Some(reached), _) if reached > self.options.pipeline => {
                "the input is already lowered past this pipeline".to_owned()
            }
            (Some(_), _) if self.options.fp.is_some() => {
                "floating point is already settled in this input, so --fp cannot apply".to_owned()
            }
            (_, Some(name)) if !matches!(form, Form::Gpu { .. }) => format!("there is no gpu.module '{name}'"),
            _ => return Ok(()),
        };
        Err(Diagnostic::new(Severity::Error, Some(self.whole_file()), message))
    }

    fn run_stage(&mut self, module: &mut Module<'_>, passes: &[String]) -> Outcome<()> {
        if passes.is_empty() {
            Ok(())
        } else {
            self.run_passes(module, &format!("builtin.module({})", passes.join(",")))
        }
    }

    fn run_passes(&mut self, module: &mut Module<'_>, pipeline: &str) -> Outcome<()> {
        let (timing, is_observed) = (self.extras.timing, self.extras.observer.is_some());
        let mut observer = |pass: &str, top: Op<'_>| self.show_module(pass, top);
        module
            .run(PassRun { pipeline, timing, observer: if is_observed { Some(&mut observer) } else { None } })
            .ok_or(None)
    }

    fn show_module(&mut self, step: &str, module: Op<'_>) {
        if let Some(observer) = &mut self.extras.observer {
            observer(&Snapshot {
                step,
                extension: "mlir",
                module: Some(module),
                print: &|locations| module.print(locations),
            });
        }
    }

    fn show(&mut self, step: &str, extension: &'static str, print: &dyn Fn(bool) -> String) {
        if let Some(observer) = &mut self.extras.observer {
            observer(&Snapshot { step, extension, module: None, print });
        }
    }
}

fn form_of(module: Op<'_>) -> Form {
    let functions = Function::all(module);
    if kopt_frontends::gpu::has_gpu_module(module) {
        Form::Gpu { needs_reduction: kopt_frontends::gpu::needs_upstream_reduction(module) }
    } else if functions.iter().any(|function| function.is_kernel()) {
        Form::Spmd
    } else if functions.iter().any(|function| function.is_simt_kernel()) {
        Form::Simt
    } else if module.body().ops().iter().any(|op| op.attr("nvvm.kernel").is_some()) {
        Form::Nvvm
    } else {
        Form::Spmd
    }
}
