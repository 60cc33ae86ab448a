//! Sources with their options, and each way to compile them.

use std::{path::PathBuf, sync::LazyLock};

use kopt::{Compilation, Compiler, Diagnostic, Language, Options, Place, Source};
use pyo3::{exceptions::PyValueError, prelude::*, types::PyDict};

use crate::{code::Code, options, pointees};

static COMPILER: LazyLock<Compiler> = LazyLock::new(Compiler::new);

/// A source as Python gives it. One with a path is that file's contents.
#[derive(FromPyObject)]
pub(crate) struct Part {
    contents: Vec<u8>,
    language: String,
    name: Option<String>,
    path: Option<PathBuf>,
}

/// A file, a line and a column.
type Location = Option<(String, usize, usize)>;

/// A diagnostic's severity, text and location.
type Message = (String, String, Location);

/// A remark's topic, whether it is of a miss, its function, its text and its location.
type Remark = (&'static str, bool, String, String, Location);

/// A step's name, extension, seconds and text.
type Step = (String, &'static str, f64, String);

#[pyclass(frozen, module = "kopt._native")]
pub(crate) struct Program {
    pub source: Source,
    pub options: Options,
    /// The text of the parts that are CUDA C++.
    cuda_text: String,
}

#[pymethods]
impl Program {
    #[new]
    fn new(parts: Vec<Part>, keywords: &Bound<'_, PyDict>) -> PyResult<Self> {
        let in_cuda = parts.iter().filter(|part| part.language == "cuda");
        let cuda_text = in_cuda.map(|part| String::from_utf8_lossy(&part.contents)).collect();
        let sources = parts.into_iter().map(Part::into_source).collect::<PyResult<Vec<_>>>()?;
        let source = sources.into_iter().reduce(Source::linked_with);
        let source = source.ok_or_else(|| PyValueError::new_err("there is no source"))?;
        Ok(Self { source, options: options::read(keywords)?, cuda_text })
    }

    /// The code unless it is refused, the diagnostics, and clang's share of them as it wrote them.
    fn compile(&self, py: Python<'_>) -> (Option<Code>, Vec<Message>, String) {
        py.detach(|| {
            let compilation = COMPILER.compile(&self.source, &self.options);
            (
                self.code(&compilation),
                compilation.diagnostics.into_iter().map(message).collect(),
                compilation.clang_messages,
            )
        })
    }

    /// The code with line tables, from which the simulator finds a fault's place in the source.
    fn compile_with_lines(&self, py: Python<'_>) -> Option<Code> {
        let mut options = self.options.clone();
        options.line_tables = true;
        py.detach(|| self.code(&COMPILER.compile(&self.source, &options)))
    }

    fn remarks(&self, py: Python<'_>) -> Vec<Remark> {
        let mut options = self.options.clone();
        options.remarks = true;
        let remarks = py.detach(|| COMPILER.compile(&self.source, &options).remarks).into_iter();
        let told = remarks.filter(|remark| !remark.is_figures());
        told.map(|it| (it.topic, it.is_missed, it.function, it.message, location(it.place))).collect()
    }

    fn steps(&self, py: Python<'_>) -> Vec<Step> {
        let mut steps = Vec::new();
        py.detach(|| {
            COMPILER.compile_observed(&self.source, &self.options, |step| {
                steps.push((step.name().to_owned(), step.extension(), step.time().as_secs_f64(), step.text()));
            })
        });
        steps
    }

    fn report(&self, py: Python<'_>) -> String {
        let mut options = self.options.clone();
        options.threads = 1;
        py.detach(|| kopt::report(&self.source, &options))
    }
}

impl Program {
    fn code(&self, compilation: &Compilation) -> Option<Code> {
        let mut signatures = compilation.signatures.clone();
        if !self.cuda_text.is_empty() {
            signatures.iter_mut().for_each(|signature| pointees::add(signature, &self.cuda_text));
        }
        let (ptx, plan) = (compilation.ptx()?.to_owned(), compilation.plan.clone());
        Some(Code::new(ptx, signatures, plan, compilation.is_cached))
    }
}

impl Part {
    fn into_source(self) -> PyResult<Source> {
        let language = match &*self.language {
            "cuda" => Language::Cuda,
            "opencl" => Language::OpenCl,
            "llvm" => Language::Llvm,
            "mlir" => Language::Mlir,
            other => {
                let message = format!("the language is '{other}', but must be 'cuda', 'opencl', 'llvm' or 'mlir'");
                return Err(PyValueError::new_err(message));
            }
        };
        let source = match self.path {
            Some(path) => Source::file(path, language)?,
            None => Source::text(self.contents, language),
        };
        Ok(self.name.into_iter().fold(source, Source::named))
    }
}

fn message(diagnostic: Diagnostic) -> Message {
    (diagnostic.severity.to_string(), diagnostic.message, location(diagnostic.place))
}

fn location(place: Option<Place>) -> Location {
    place.map(|place| (place.file, place.line, place.column))
}
