//! A compilation with the files and messages that the command line asks for.

use std::{io, path::Path};

use super::{
    Stop,
    arguments::Arguments,
    dumps::Dumps,
    expectations,
    file_error::FileError,
    files::{Contents, Files},
    output::{self, Outputs},
    printing::Printer,
    remarks, render, report, reproducer,
};
use crate::{
    Compilation, Language, Options, Pipeline, Severity, Source, Step, cache, compiler::compile_with, job::Extras,
    report::report_with,
};

const SPLIT_MARKER: &str = "// -----";

/// Compiles one input, whole or in parts.
pub(super) struct Compiler<'c> {
    arguments: &'c Arguments,
    source: &'c Source,
    dumps: Option<Dumps>,
    pub files: Files,
    /// What is written once the whole command has succeeded.
    pub outputs: Outputs,
}

/// `kopt INPUT`.
pub(super) fn compile(arguments: &Arguments) -> Result<(), Stop> {
    let destination = arguments.output.as_deref().filter(|path| path.as_os_str() != "-");
    let (mut files, depfile) = (files(arguments)?, arguments.depfile.path(arguments.output.as_deref()));
    let Options { pipeline, stop_after, .. } = arguments.options();
    let is_ir = stop_after.is_some() || pipeline < Pipeline::SpmdToPtx || pipeline == Pipeline::GpuToBinary;
    match destination {
        Some(path) => files.write("-o", path, if is_ir { Contents::Ir } else { Contents::Product })?,
        None => files.write_stdout()?,
    }
    depfile.iter().try_for_each(|path| files.write("-MF", path, Contents::Rule))?;

    let source = read(arguments)?;
    let (mut compiler, options) = (Compiler::new(arguments, &source, files)?, arguments.options_for(&source));
    let (mut texts, mut headers, mut is_accepted, mut is_whole) = (Vec::new(), Vec::new(), true, true);
    let parts = if arguments.split_input_file { split(&source) } else { vec![source.clone()] };
    for (number, part) in parts.into_iter().enumerate() {
        if let Some(folder) = arguments.dump_dir.as_ref().filter(|_| number > 0) {
            compiler.dumps = Some(Dumps::new(folder.join(format!("part-{}", number + 1)), None)?);
        }
        let (compilation, is_as_expected) = compiler.compile(&part, &options, Extras::default())?;
        is_accepted &= is_as_expected;
        is_whole &= !options.keep_going || compilation.diagnostics.iter().all(|it| it.severity != Severity::Error);
        texts.extend(compilation.output);
        headers.extend(compilation.headers);
    }
    let text = (!texts.is_empty()).then(|| texts.join(format!("{SPLIT_MARKER}\n").as_bytes()));
    if !is_accepted {
        text.filter(|_| destination.is_none()).map(|text| output::write(None, &text)).transpose()?;
        return Err(Stop::Reported);
    }
    // First, so that an output never lacks its rule.
    if let Some((path, output)) = depfile.zip(arguments.output.as_deref()) {
        compiler.outputs.add(Some(&path), arguments.depfile.rule(output, source.path.as_deref(), &headers));
    }
    text.into_iter().for_each(|text| compiler.outputs.add(destination, text));
    compiler.outputs.commit()?;
    if is_whole { Ok(()) } else { Err(Stop::Reported) }
}

/// The files that any command with these arguments reads and writes.
pub(super) fn files(arguments: &Arguments) -> Result<Files, FileError> {
    let (mut files, options) = (Files::default(), arguments.options());
    files.read(arguments.input_path().unwrap_or(Path::new("/dev/stdin")))?;
    arguments.others.iter().try_for_each(|path| files.read(path))?;
    [options.clang, options.libclc, options.isolation].iter().flatten().try_for_each(|tool| files.read(tool))?;
    let outputs = [
        ("--plan", &arguments.plan, Contents::Json),
        ("--signatures", &arguments.signatures, Contents::Json),
        ("--remarks-json", &arguments.remarks_json, Contents::Json),
        ("--report", &arguments.report, Contents::Html),
        ("--reproducer", &arguments.reproducer, Contents::Ir),
    ];
    for (flag, path, contents) in outputs {
        path.iter().try_for_each(|path| files.write(flag, path, contents))?;
    }
    Ok(files)
}

impl<'c> Compiler<'c> {
    pub fn new(arguments: &'c Arguments, source: &'c Source, files: Files) -> Result<Self, FileError> {
        let dumps = arguments.dump_dir.clone().map(|folder| Dumps::new(folder, arguments.input_path()));
        Ok(Self { arguments, source, dumps: dumps.transpose()?, files, outputs: Outputs::default() })
    }

    /// Compiles the whole input, which must not be refused.
    pub fn accepted(&mut self, options: &Options, extras: Extras<'_>) -> Result<Compilation, Stop> {
        let (compilation, _) = self.compile(self.source, options, extras)?;
        if compilation.output.is_some() { Ok(compilation) } else { Err(Stop::Reported) }
    }

    /// Also returns whether the part was accepted, or refused as its comments expect.
    fn compile(
        &mut self,
        part: &Source,
        options: &Options,
        extras: Extras<'_>,
    ) -> Result<(Compilation, bool), FileError> {
        let is_watched = extras.observer.is_some() || extras.inspector.is_some() || self.dumps.is_some();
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
        let extras = Extras { observer: Some(&mut observer), inspector, ..own_passes() };
        let compilation = if is_watched || arguments.print.needs_steps() || extras.passes.is_some() {
            compile_with(part, options, extras)
        } else {
            cache::get_or_compile(part, options, |options| compile_with(part, options, extras))
        };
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
        compilation.headers.iter().try_for_each(|header| self.files.read(header))?;
        if !is_accepted {
            let note = reproducer::leave(&compilation, part, options, own_passes(), arguments.reproducer.as_deref());
            report(&note.unwrap_or_default());
        }
        if let Some(path) = &arguments.report {
            let page = report_with(part, options, own_passes());
            // The report of a refusal is part of its message.
            if is_accepted { self.outputs.add(Some(path), page) } else { output::write(Some(path), page.as_bytes())? }
        }
        self.dumps.as_mut().map(Dumps::outcome).transpose()?;
        if compilation.output.is_some() {
            self.describe(&compilation);
        }
        Ok((compilation, is_accepted))
    }

    fn describe(&mut self, compilation: &Compilation) {
        if let Some(path) = &self.arguments.signatures {
            let all = serde_json::json!({ "version": 1, "kernels": compilation.signatures });
            self.outputs.add(Some(path), format!("{all:#}\n"));
        }
        if let Some(path) = &self.arguments.remarks_json {
            self.outputs.add(Some(path), remarks::json(&compilation.remarks));
        }
        if let Some((path, plan)) = self.arguments.plan.as_ref().zip(compilation.plan.as_ref()) {
            self.outputs.add(Some(path), plan.to_json());
        }
    }
}

pub(super) fn read(arguments: &Arguments) -> Result<Source, FileError> {
    let read_file = |path: &Path| {
        let language = arguments.language.or(Language::of(path)).unwrap_or(Language::Mlir);
        Source::file(path, language).map_err(|error| FileError::Read(path.into(), error))
    };
    let first = match arguments.input_path() {
        Some(path) => read_file(path)?,
        None => Source::read(io::stdin(), arguments.language.unwrap_or(Language::Mlir)).map_err(FileError::Stdin)?,
    };
    arguments.others.iter().try_fold(first, |all, path| Ok(all.linked_with(read_file(path)?)))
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
        .map(|bytes| Source {
            bytes,
            path: None,
            name: source.name.clone(),
            language: source.language,
            others: source.others.clone(),
        })
        .collect()
}
