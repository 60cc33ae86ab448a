//! From a source to a module of MLIR: through clang, through LLVM, or by linking several.

use std::thread;

use kopt_dialects::{Context, Module, Op, Result, llvm, names};
use kopt_frontends::{IfAbsent, LINK, clang, gpu};
use kopt_lowering::cuda::Toolkit;

use super::{Extras, Job};
use crate::{
    Diagnostic, FpMode, Language, Options, Pipeline, Place, Severity, Source, binary,
    cache::PrecompiledHeaders,
    contexts::Lease,
    isolation,
    outcome::{Halt, Outcome},
    pipelines::{self, Form},
};

/// What a module is read from. That may happen several times.
pub(super) enum Input {
    /// The source's own bytes.
    Own,
    /// What clang made of them.
    Bitcode(Vec<u8>),
    /// Each of several sources, as `spmd`.
    Parts(Vec<Vec<u8>>),
}

/// To isolate clang is to name one.
pub(super) fn isolate(source: &Source, options: &Options) -> Result<()> {
    let kopt = options.isolation.as_deref().filter(|_| !source.language.needs_clang());
    let refusal = |why: isolation::Failure| {
        Diagnostic::new(Severity::Error, Some(Place::new(&source.name, 0, 0)), why.to_string())
    };
    kopt.map_or(Ok(()), |kopt| isolation::try_reading(kopt, source, options).map_err(refusal))
}

fn run_clang(source: &Source, options: &Options) -> Result<clang::Compiled> {
    // clang looks for this mark only in the files that it reads for itself.
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = source.bytes[..] {
        return Err(Diagnostic::new(
            Severity::Error,
            Some(Place::new(&source.name, 0, 0)),
            llvm::Error::Utf16.to_string(),
        ));
    }
    let (text, headers) = (source.for_clang(), || Toolkit::new(options.cuda_home.as_deref()).headers());
    let dialect = match source.language {
        Language::Cuda => clang::Dialect::Cuda {
            chip: options.chip.unwrap_or_default(),
            headers: &headers().map_err(|what| Diagnostic::error(format!("CUDA C++ needs {what}")))?,
        },
        _ => clang::Dialect::OpenCl { contracts: options.fp.is_some_and(|mode| mode != FpMode::Strict) },
    };
    let store = options.cache.as_ref().map(PrecompiledHeaders);
    let input = clang::Source {
        text: if source.path.is_some() { &source.bytes } else { &text },
        path: source.path.as_deref(),
        headers: &options.headers,
        arguments: &options.clang_arguments,
        dialect,
        is_last: options.is_last,
        store: store.as_ref().map(|it| it as _),
    };
    clang::compile(options.clang.as_deref(), &input)
}

impl Job<'_, '_> {
    /// Runs the other processes that the source needs. MLIR starts up while they work.
    pub(super) fn prepare_input(&mut self) -> (Lease, Outcome<Input>) {
        let (contexts, source, options) = (self.contexts, self.source, &*self.options);
        if !source.others.is_empty() {
            let parts = self.import_parts();
            return (contexts.lease(source), parts.map(Input::Parts));
        }
        let start_mlir = || {
            let lease = contexts.lease(source);
            if source.language != Language::Mlir {
                lease.context.load_llvm_dialects();
            }
            lease
        };
        let (lease, compiled, trial) = thread::scope(|scope| {
            // Only a process's first context takes long to make.
            let starting = (options.is_last && source.language != Language::Mlir).then(|| scope.spawn(start_mlir));
            let compiled = source.language.needs_clang().then(|| run_clang(source, options));
            let trial = isolate(source, options);
            (starting.map_or_else(start_mlir, |it| it.join().expect("starting MLIR does not panic")), compiled, trial)
        });
        let input = trial.and(compiled.transpose()).map_err(Halt::from).and_then(|compiled| {
            let Some(compiled) = compiled else { return Ok(Input::Own) };
            (self.result.clang_messages, self.result.headers) = (compiled.messages, compiled.headers);
            self.result.system_headers = compiled.system_headers;
            compiled.bitcode.map(Input::Bitcode).ok_or(Halt::Reported)
        });
        (lease, input)
    }

    /// Imports each source by the rules of its own language.
    fn import_parts(&mut self) -> Outcome<Vec<Vec<u8>>> {
        let options = Options {
            pipeline: Pipeline::Import,
            relocatable: true,
            locations: true,
            if_absent: IfAbsent::Skip,
            passes_after: Vec::new(),
            start_after: None,
            stop_after: None,
            ..(*self.options).clone()
        };
        let mut texts = Vec::new();
        for part in self.source.clone().parts() {
            let imported = Job::execute(self.contexts, &part, &options, Extras::default(), Job::run);
            self.result.clang_messages += &imported.clang_messages;
            self.result.diagnostics.extend(imported.diagnostics);
            self.result.headers.extend(imported.headers.into_iter().chain(part.path.filter(|_| !texts.is_empty())));
            self.result.system_headers.extend(imported.system_headers);
            texts.push(imported.output);
        }
        // Each part has had it, and the libraries that they brought must not.
        self.options.to_mut().fp = None;
        texts.into_iter().collect::<Option<_>>().ok_or(Halt::Reported)
    }

    pub(super) fn read<'c>(&mut self, context: &'c Context, input: &Input) -> Outcome<(Module<'c>, Form)> {
        let mut module = match input {
            Input::Own if self.source.language == Language::Mlir => {
                context.parse(&self.source.bytes, &self.source.name)?
            }
            Input::Own => return Ok((self.read_llvm(context, &self.source.bytes)?, Form::Llvm)),
            Input::Bitcode(bytes) => return Ok((self.read_llvm(context, bytes)?, Form::Llvm)),
            Input::Parts(texts) => self.link(context, texts)?,
        };
        let form = module.edit(|top| {
            self.kernels = kopt_frontends::kernels_of(top).into_iter().map(|op| op.symbol().to_owned()).collect();
            self.adopt_target(top);
            Form::of(top)
        });
        Ok((module, form))
    }

    /// Takes the chip of the newest `#nvvm.target`, if nothing else names one. `gpu-to-binary` reads each module's own.
    fn adopt_target(&mut self, top: Op<'_>) {
        if self.options.chip.is_none()
            && top.attr(names::CHIP).is_none()
            && self.options.pipeline != Pipeline::GpuToBinary
        {
            let modules = gpu::choose_modules(top, self.options.module.as_deref()).unwrap_or_default();
            self.options.to_mut().chip =
                modules.into_iter().filter_map(binary::named_chip).max_by_key(|chip| chip.number());
        }
    }

    fn link<'c>(&self, context: &'c Context, texts: &[Vec<u8>]) -> Outcome<Module<'c>> {
        let mut whole = context.parse(b"module {}", &self.source.name)?;
        for text in texts {
            whole.nest(context.parse(text, &self.source.name)?);
        }
        whole.run(&[LINK.with("relocatable", self.options.relocatable)], |_, outcome| outcome?.verify())?;
        Ok(whole)
    }

    fn read_llvm<'c>(&mut self, context: &'c Context, bytes: &[u8]) -> Outcome<Module<'c>> {
        let llvm = llvm::Context::default();
        let mut code = llvm.parse(bytes, &self.source.name).map_err(|error| self.llvm_error(&error))?;
        self.kernels = code.kernels().into_iter().map(|kernel| kernel.name()).collect();
        if self.options.chip.is_none() {
            self.options.to_mut().chip = kopt_frontends::named_chip(&code);
        }
        pipelines::llvm::prepare(&mut code, self.source, &self.options).map_err(|error| self.in_file(error))?;
        Ok(context.import(code)?)
    }
}
