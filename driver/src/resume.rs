//! Where a compilation starts, if its input is a dump.

use crate::{
    Diagnostic, Language, Options, Pipeline, Source,
    pipelines::{self, Form, Stage},
    steps::{Header, Settings, StepName},
};

/// A place in the middle of a compilation.
#[derive(Clone)]
pub(crate) struct Resumption {
    pub number: usize,
    pub name: String,
    /// What is left of the stage.
    pub rest: Stage,
    /// The options that the steps so far had.
    settings: Settings,
}

impl Resumption {
    /// What the input's first line says, if it is to be followed. A dump that is valid input as it stands starts
    /// afresh unless `start_after` is given.
    pub fn of_dump(source: &Source, options: &Options) -> Result<Option<Self>, Diagnostic> {
        let Some(header) = Header::read(&source.bytes)? else { return Ok(None) };
        let StepName { number, name } = header.step();
        let number = number.unwrap_or_default();
        let rest = header.rest();
        let is_valid_input = match rest.goal {
            Pipeline::Import if number == 0 => {
                rest.passes.first().is_none_or(|pass| !pass.is(&kopt_frontends::LLVM_TO_FUNC))
            }
            Pipeline::Import | Pipeline::SpmdToNvvm => rest.passes.is_empty(),
            Pipeline::SpmdOpt | Pipeline::SpmdToSimt => true,
            _ => false,
        };
        match options.start_after.as_deref().map(StepName::new) {
            Some(wanted) if !wanted.fits(number, &name) => {
                Err(Diagnostic::error(format!("this is the dump after {}, not after {wanted}", header.step)))
            }
            // These hold host code, which has no place in the pipelines that resume.
            _ if rest.goal == Pipeline::GpuToBinary => Ok(None),
            None if is_valid_input => Ok(None),
            _ => Ok(Some(Self { number, name, rest, settings: header.options })),
        }
    }

    /// Finds the pass in the usual pipeline, for IR that does not say where it is from.
    pub fn of_name(wanted: &str, form: Form, source: &Source, options: &Options) -> Result<Option<Self>, Diagnostic> {
        let wanted = StepName::new(wanted);
        if wanted.name == "input" || Header::is_in(&source.bytes) {
            return Ok(None);
        }
        let stages = pipelines::stages(Form::Spmd, &Options { pipeline: Pipeline::SpmdToNvvm, ..options.clone() });
        let found = stages.into_iter().filter(|stage| Some(stage.goal) >= form.reached()).find_map(|mut stage| {
            let position = stage.passes.iter().position(|pass| pass.name() == wanted.name)?;
            stage.passes.drain(..=position);
            Some(stage)
        });
        let problem = format!("the input has no dump's first line, and no pass '{}' fits it", wanted.name);
        let rest =
            found.filter(|_| !matches!(form, Form::Gpu { .. } | Form::Llvm)).ok_or(Diagnostic::error(problem))?;
        let (number, settings) = (wanted.number.unwrap_or_default(), Settings::default());
        Ok(Some(Self { number, name: wanted.name, rest, settings }))
    }

    /// The given options, with those that made the dump.
    pub fn options(&self, given: &Options) -> Result<Options, Diagnostic> {
        self.settings.apply(given)
    }

    /// Whether the input is LLVM's IR after its optimiser.
    pub fn is_after_llvm(&self, source: &Source) -> bool {
        source.language == Language::Llvm || self.name == "llvm"
    }

    /// The stages that are left.
    pub fn stages(&self, options: &Options) -> Result<Vec<Stage>, Diagnostic> {
        let (goal, is_for_host) = (self.rest.goal, options.pipeline == Pipeline::SpmdToHost);
        let is_past = if is_for_host {
            (Pipeline::SpmdToNvvm..Pipeline::SpmdToHost).contains(&goal)
        } else {
            goal > options.pipeline
        };
        if is_past || options.pipeline == Pipeline::GpuToBinary {
            return Err(Diagnostic::error("the input is already lowered past this pipeline"));
        }
        let form = if goal == Pipeline::SpmdToSimt { Form::Simt } else { Form::Spmd };
        let later = pipelines::stages(form, options).into_iter().filter(|stage| stage.goal > goal);
        Ok([self.rest.clone()].into_iter().chain(later).collect())
    }
}
