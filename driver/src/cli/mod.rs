//! The command line. It is public only for the binary's sake.

mod arguments;
mod dumps;
mod expectations;
mod output;
mod render;

use std::{
    io::{self, Read, Write},
    process::ExitCode,
};

use self::{arguments::Arguments, dumps::Dumps};
use crate::{
    Diagnostic, Language, Pipeline, Source,
    compile::{Extras, Snapshot, compile_with},
};

const SPLIT_MARKER: &str = "// -----";

/// Runs `kopt` with the process's arguments.
pub fn main() -> ExitCode {
    // A panic is caught, and reported as an internal error.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    match run(&Arguments::read()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(message) => {
            report(&format!("kopt: error: {message}\n"));
            ExitCode::FAILURE
        }
    }
}

/// Writes to standard error. If that is closed there is nobody to tell.
fn report(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}

/// Returns whether the input was accepted.
fn run(arguments: &Arguments) -> Result<bool, String> {
    let (source, options) = (read(arguments)?, arguments.options());
    let mut dumps = arguments.dump_dir.as_deref().map(Dumps::new).transpose()?;
    let is_observed = dumps.is_some() || arguments.mlir_print_ir_after_all;
    let mut observer = |snapshot: Snapshot<'_>| {
        if arguments.mlir_print_ir_after_all && snapshot.extension == "mlir" && snapshot.step != "input" {
            report(&format!(
                "// -----// IR Dump After {} //----- //\n{}\n",
                snapshot.step,
                (snapshot.print)(options.locations)
            ));
        }
        dumps.iter_mut().for_each(|dumps| dumps.write(&snapshot));
    };

    let (mut outputs, mut is_accepted) = (Vec::new(), true);
    for part in if arguments.split_input_file { split(&source) } else { vec![source.clone()] } {
        let extras = Extras {
            passes: arguments.pass_pipeline.as_deref(),
            skips_pipeline: arguments.pipeline.is_none() && options.pipeline == Pipeline::Import,
            timing: arguments.mlir_timing,
            observer: if is_observed { Some(&mut observer) } else { None },
        };
        let compilation = compile_with(&part, &options, extras);
        report(&compilation.clang_messages);
        let mut diagnostics: Vec<Diagnostic> = compilation.diagnostics;
        if arguments.verify_diagnostics {
            let failed_silently = compilation.output.is_none() && diagnostics.is_empty();
            diagnostics = expectations::mismatches(&part, diagnostics);
            is_accepted &= diagnostics.is_empty() && !failed_silently;
        } else {
            is_accepted &= compilation.output.is_some();
        }
        diagnostics.iter().for_each(|diagnostic| report(&render::render(diagnostic, &source)));
        outputs.extend(compilation.output);
    }
    dumps.map(Dumps::finish).transpose()?;

    let destination = arguments.output.as_deref().filter(|path| path.as_os_str() != "-");
    if !outputs.is_empty() && (is_accepted || destination.is_none()) {
        output::write(destination, &outputs.join(format!("{SPLIT_MARKER}\n").as_bytes()))?;
    }
    Ok(is_accepted)
}

fn read(arguments: &Arguments) -> Result<Source, String> {
    match arguments.input_path() {
        Some(path) => {
            let language = arguments.language.or(Language::of(path)).unwrap_or(Language::Mlir);
            Source::file(path, language).map_err(|error| format!("cannot read {}: {error}", path.display()))
        }
        None => {
            let mut bytes = Vec::new();
            io::stdin().read_to_end(&mut bytes).map_err(|error| format!("cannot read standard input: {error}"))?;
            Ok(Source::text(bytes, arguments.language.unwrap_or(Language::Mlir)))
        }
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
