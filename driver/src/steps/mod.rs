//! A compilation as numbered steps, each of which can be seen, stopped at and resumed from.

mod header;
mod names;

use std::time::{Duration, Instant};

use kopt_dialects::{Invocation, Module, Op, Pass, llvm};

pub(crate) use self::{
    header::{Header, Settings},
    names::StepName,
};
use crate::{
    Diagnostic, Pipeline,
    outcome::{Halt, Outcome},
    pipelines::Stage,
};

/// Is called after each step.
pub(crate) type Observer<'o> = &'o mut (dyn FnMut(&Step<'_>) + Send);

type Visitor<'v> = &'v mut dyn for<'a> FnMut(Op<'a>);

/// The code after one step of a compilation: the input, a pass, LLVM's optimiser or its code generator.
pub struct Step<'s> {
    number: usize,
    name: &'s str,
    invocation: Option<&'s Invocation>,
    time: Duration,
    /// Where the compilation stands.
    rest: &'s Stage,
    settings: &'s Settings,
    code: Code<'s>,
}

#[derive(Clone, Copy)]
enum Code<'s> {
    Mlir(&'s dyn Fn(Visitor<'_>)),
    Llvm(&'s dyn Fn() -> String),
    Ptx(&'s str),
}

impl Step<'_> {
    /// Its position. The input is step 0.
    pub fn number(&self) -> usize {
        self.number
    }

    /// The pass's name, or `input`, `llvm` or `ptx`.
    pub fn name(&self) -> &str {
        self.name
    }

    /// `mlir`, `ll` or `ptx`.
    pub fn extension(&self) -> &'static str {
        match self.code {
            Code::Mlir(_) => "mlir",
            Code::Llvm(_) => "ll",
            Code::Ptx(_) => "ptx",
        }
    }

    /// How long it took. The input's time includes clang's.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// The code as a dump: with source locations, and a first line that lets a compilation resume from it.
    pub fn text(&self) -> String {
        self.dump(true)
    }

    /// Whether it is a run of this pass.
    pub(crate) fn is(&self, pass: &Pass) -> bool {
        self.invocation.is_some_and(|invocation| invocation.is(pass))
    }

    /// Whether it is the code that the compilation started from.
    pub(crate) fn is_input(&self) -> bool {
        self.invocation.is_none() && matches!(self.code, Code::Mlir(_))
    }

    /// As in `07-cse`.
    pub(crate) fn label(&self) -> String {
        format!("{:02}-{}", self.number, self.name)
    }

    /// The code alone.
    pub(crate) fn print(&self, locations: bool) -> String {
        match self.code {
            Code::Mlir(_) => self.with_module(|module| module.print(locations)).unwrap_or_default(),
            Code::Llvm(print) => print(),
            Code::Ptx(text) => text.to_owned(),
        }
    }

    /// Reads the code, while it is MLIR.
    pub(crate) fn with_module<T>(&self, read: impl for<'a> FnOnce(Op<'a>) -> T) -> Option<T> {
        let Code::Mlir(visit) = self.code else { return None };
        let (mut read, mut result) = (Some(read), None);
        visit(&mut |module| result = read.take().map(|read| read(module)));
        result
    }

    fn dump(&self, locations: bool) -> String {
        let header = Header::new(self.label(), self.rest, self.settings.clone());
        let first_line = match self.code {
            Code::Mlir(_) => header.line("//"),
            Code::Llvm(_) => header.line(";"),
            Code::Ptx(_) => String::new(),
        };
        first_line + &self.print(locations)
    }
}

/// Takes the steps, and tells of each.
pub(crate) struct Stepper<'o> {
    observer: Option<Observer<'o>>,
    pub settings: Settings,
    /// The number of the next step.
    pub number: usize,
    /// Otherwise only import, whose passes meet what a user wrote, and the end of each stage are verified.
    pub verifies_each: bool,
    since: Instant,
    stop_after: Option<StepName>,
    stops_with_locations: bool,
    /// The code at `stop_after`. Once it is here, every step halts.
    pub stopped: Option<String>,
    /// The label of the last step that MLIR finished, and the pass that failed after it.
    pub failure: Option<(String, String)>,
    last_label: String,
}

impl<'o> Stepper<'o> {
    pub fn new(observer: Option<Observer<'o>>, stop_after: Option<&str>, stops_with_locations: bool) -> Self {
        Self {
            observer,
            settings: Settings::default(),
            number: 0,
            verifies_each: true,
            since: Instant::now(),
            stop_after: stop_after.map(StepName::new),
            stops_with_locations,
            stopped: None,
            failure: None,
            last_label: String::new(),
        }
    }

    /// Runs each pass as a step.
    pub fn run(&mut self, module: &mut Module<'_>, stages: &[Stage]) -> Outcome<()> {
        for stage in stages {
            let is_trusted = (Pipeline::SpmdOpt..=Pipeline::SpmdToNvvm).contains(&stage.goal) && !self.verifies_each;
            let mut rest = stage.clone();
            module.run(&stage.passes, |pass, outcome| {
                rest.passes.remove(0);
                let verify = |top: Op<'_>| if is_trusted && !rest.passes.is_empty() { Ok(()) } else { top.verify() };
                let Ok(top) = outcome.and_then(|top| verify(top).map(|()| top)) else {
                    self.failure = Some((self.last_label.clone(), pass.name().to_owned()));
                    return Err(Halt::Reported);
                };
                self.finish(pass.name(), Some(pass), &rest, Code::Mlir(&|visit| visit(top)))
            })?;
        }
        Ok(())
    }

    /// The first step: the input, or the dump that is resumed.
    pub fn start(&mut self, name: &str, rest: &Stage, module: &mut Module<'_>) -> Outcome<()> {
        module.edit(|top| self.finish(name, None, rest, Code::Mlir(&|visit| visit(top))))
    }

    pub fn after_llvm(&mut self, rest: &Stage, code: &llvm::Module<'_>) -> Outcome<()> {
        self.finish("llvm", None, rest, Code::Llvm(&|| code.print()))
    }

    pub fn after_ptx(&mut self, rest: &Stage, text: &str) -> Outcome<()> {
        self.finish("ptx", None, rest, Code::Ptx(text))
    }

    /// The error for a `stop_after` that no step has met.
    pub fn missed_stop(&self) -> Option<Diagnostic> {
        let name = self.stop_after.as_ref().filter(|_| self.stopped.is_none())?;
        Some(Diagnostic::error(format!("this compilation has no step '{name}' to stop after")))
    }

    fn finish(&mut self, name: &str, invocation: Option<&Invocation>, rest: &Stage, code: Code<'_>) -> Outcome<()> {
        if self.stopped.is_some() {
            return Err(Halt::Stopped);
        }
        let step = Step {
            number: self.number,
            name,
            invocation,
            time: self.since.elapsed(),
            rest,
            settings: &self.settings,
            code,
        };
        self.observer.iter_mut().for_each(|observer| observer(&step));
        if self.stop_after.as_ref().is_some_and(|last| last.fits(step.number, name)) {
            self.stopped = Some(step.dump(self.stops_with_locations));
            return Err(Halt::Stopped);
        }
        (self.last_label, self.number, self.since) = (step.label(), self.number + 1, Instant::now());
        Ok(())
    }
}
