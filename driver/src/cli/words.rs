//! The command line's options, for the C API.

use std::ffi::OsStr;

use clap::{Args, FromArgMatches, parser::ValueSource};

use super::arguments::{Arguments, is_opencl_flag};
use crate::Options;

/// The fields of [`Arguments`] that shape the result. The rest are about files and terminals.
const SHARED: &str = "pipeline chip ptx_version fp defines includes module whole_program multiprocessors bare_ptr \
    cuda_home clang libclc line_tables plan remarks rules threads verify_each isolate start_after stop_after \
    mlir_print_debuginfo";

/// Reads options as the command does, except that `--plan` takes no file.
pub fn options_from_words(words: &[&OsStr]) -> Result<Options, String> {
    let (for_clang, own): (Vec<&OsStr>, Vec<_>) =
        words.iter().partition(|word| word.to_str().is_some_and(is_opencl_flag));
    if own.iter().any(|word| word.as_encoded_bytes().starts_with(b"--plan=")) {
        return Err("--plan takes no file in the library".to_owned());
    }
    let own = own.into_iter().map(|word| if word == "--plan" { OsStr::new("--plan=-") } else { word });
    let command = clap::Command::new("kopt").no_binary_name(true).disable_help_flag(true).args_override_self(true);
    let mut command = Arguments::augment_args(command);
    let first_line = |error: clap::Error| {
        error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned()
    };
    let matches = command.try_get_matches_from_mut(own).map_err(first_line)?;
    let is_refused =
        |id: &str| matches.value_source(id) == Some(ValueSource::CommandLine) && !SHARED.split(' ').any(|it| it == id);
    if let Some(argument) = command.get_arguments().find(|argument| is_refused(argument.get_id().as_str())) {
        return Err(format!("only the command takes '{argument}'"));
    }
    let mut options = Arguments::from_arg_matches(&matches).map_err(first_line)?.options();
    options.clang_arguments.extend(for_clang.into_iter().map(OsStr::to_owned));
    Ok(options)
}
