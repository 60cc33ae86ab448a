//! A compilation with the files and messages that the command line asks for.

use std::io;

use super::{
    Stop, arguments::Arguments, depfile::Depfile, dumps::Dumps, expectations, output, printing::Printer, remarks,
    render, report, reproducer,
};
use crate::{
    Compilation, Language, Options, Pipeline, Source, Step,
    compile::{Extras, compile_with},
    report::report_with,
};

const SPLIT_MARKER: &str = "// -----";

/// Compiles one input, whole or in parts.
pub(super) struct Compiler<'c> {
    arguments: &'c Arguments,
    source: &'c Source,
    dumps: Option<Dumps>,
}

/// `kopt INPUT`.
pub(super) fn compile(arguments: &Arguments) -> Result<(), Stop> {
    let (source, mut options) = (read(arguments)?, arguments.options());
    let depfile = arguments.depfile.start(&source, arguments.output.as_deref(), &mut options)?;
    let mut compiler = Compiler::new(arguments, &source)?;
    let (mut outputs, mut is_accepted) = (Vec::new(), true);
    let parts = if arguments.split_input_file { split(&source) } else { vec![source.clone()] };
    for (number, part) in parts.into_iter().enumerate() {
        if let Some(folder) = arguments.dump_dir.as_ref().filter(|_| number > 0) {
            compiler.dumps = Some(Dumps::new(folder.join(format!("part-{}", number + 1)), None)?);
        }
        let (compilation, is_as_expected) = compiler.compile(&part, &options, Extras::default())?;
        is_accepted &= is_as_expected;
        outputs.extend(compilation.output);
    }
    let destination = arguments.output.as_deref().filter(|path| path.as_os_str() != "-");
    // First, so that an output never lacks its rule.
    depfile.filter(|_| is_accepted).map(Depfile::finish).transpose()?;
    if !outputs.is_empty() && (is_accepted || destination.is_none()) {
        output::write(destination, &outputs.join(format!("{SPLIT_MARKER}\n").as_bytes()))?;
    }
    if is_accepted { Ok(()) } else { Err(Stop::Reported) }
}

impl<'c> Compiler<'c> {
    pub fn new(arguments: &'c Arguments, source: &'c Source) -> Result<Self, String> {
        let dumps = arguments.dump_dir.clone().map(|folder| Dumps::new(folder, arguments.input_path()));
        Ok(Self { arguments, source, dumps: dumps.transpose()? })
    }

    /// Compiles the whole input, which must not be refused.
    pub fn accepted(&mut self, options: &Options, extras: Extras<'_>) -> Result<Compilation, Stop> {
        let (compilation, _) = self.compile(self.source, options, extras)?;
        if compilation.output.is_some() { Ok(compilation) } else { Err(Stop::Reported) }
    }

    /// Also returns whether the part was accepted, or refused as its comments expect.
    fn compile(&mut self, part: &Source, options: &Options, extras: Extras<'_>) -> Result<(Compilation, bool), String> {
        let (arguments, mut other) = (self.arguments, extras.observer);
        let mut printer = Printer::new(&arguments.print, options.locations);
        let mut observer = |step: &Step<'_>| {
            printer.observe(step);
            self.dumps.iter_mut().for_each(|dumps| dumps.write(step));
            other.iter_mut().for_each(|other| other(step));
        };
        let own_passes = || Extras {
            passes: arguments.pass_pipeline.as_deref(),
            skips_pipeline: arguments.pass_pipeline.is_some()
                && arguments.pipeline.is_none()
                && options.pipeline == Pipeline::Import,
            ..Extras::default()
        };
        let inspector = extras.inspector.map(|inspector| inspector as _);
        let compilation =
            compile_with(part, options, Extras { observer: Some(&mut observer), inspector, ..own_passes() });
        printer.finish();

        report(&compilation.clang_messages);
        let remarks = if arguments.remarks { remarks::diagnostics(&compilation.remarks) } else { Vec::new() };
        let mut diagnostics = [remarks, compilation.diagnostics.clone()].concat();
        let mut is_accepted = compilation.output.is_some();
        if arguments.verify_diagnostics {
            let failed_silently = compilation.output.is_none() && diagnostics.is_empty();
            diagnostics = expectations::mismatches(part, diagnostics);
            is_accepted = diagnostics.is_empty() && !failed_silently;
        }
        diagnostics.iter().for_each(|diagnostic| report(&render::render(diagnostic, Some(self.source))));
        if !is_accepted {
            let note = reproducer::leave(&compilation, part, options, own_passes(), arguments.reproducer.as_deref());
            report(&note.unwrap_or_default());
        }
        if let Some(path) = &arguments.report {
            output::write(Some(path), report_with(part, options, own_passes()).as_bytes())?;
        }
        self.dumps.as_ref().map(Dumps::outcome).transpose()?;
        if compilation.output.is_some() {
            self.write_descriptions(&compilation)?;
        }
        Ok((compilation, is_accepted))
    }

    fn write_descriptions(&self, compilation: &Compilation) -> Result<(), String> {
        if let Some(path) = &self.arguments.signatures {
            let all = serde_json::json!({ "version": 1, "kernels": compilation.signatures });
            output::write(Some(path), format!("{all:#}\n").as_bytes())?;
        }
        if let Some(path) = &self.arguments.remarks_json {
            output::write(Some(path), remarks::json(&compilation.remarks).as_bytes())?;
        }
        match self.arguments.plan.as_ref().zip(compilation.plan.as_ref()) {
            Some((path, plan)) => output::write(Some(path), plan.to_json().as_bytes()),
            None => Ok(()),
        }
    }
}

pub(super) fn read(arguments: &Arguments) -> Result<Source, String> {
    match arguments.input_path() {
        Some(path) => {
            let language = arguments.language.or(Language::of(path)).unwrap_or(Language::Mlir);
            Source::file(path, language).map_err(|error| format!("cannot read {}: {error}", path.display()))
        }
        None => Ok(Source::read(io::stdin(), arguments.language.unwrap_or(Language::Mlir))
            .map_err(|error| format!("cannot read standard input: {error}"))?),
    }
}

/// The parts between markers. Each starts with blank lines, so that its line numbers are the file's.
fn split(source: &Source) -> Vec<Source> {
    let mut parts = vec![Vec::new()];
    for (number, line) in source.bytes.split_inclusive(|&byte| byte == b'\n').enumerate() {
        match parts.last_mut() {
            Some(part) if line.trim_ascii() != SPLIT_MARKER.as_bytes() => part.extend_from_slice(line),
            _ => parts.push(vec![b'\n'; number + 1]),
        }
    }
    parts
        .into_iter()
        .map(|bytes| Source { bytes, path: None, name: source.name.clone(), language: source.language })
        .collect()
}
