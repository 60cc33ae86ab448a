//! LLVM's and MLIR's readers trust their input, and crash on some that is damaged. Isolation has a kopt command read
//! the input first, within limits, and refuses one that the command does not survive.

use std::{
    ffi::OsString,
    io,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    process::Command,
};

use kopt_dialects::process;
use rustix::process::Signal;

use crate::{Language, Options, Source};

/// The command's first argument for such a trial. Then come options of the command, and the source is its input.
pub(crate) const TRIAL: &str = "--read-on-trial";

/// What the trial prints once the reader has returned. Its exit status may never reach the host.
pub(crate) const ACCEPTED: &[u8] = b"accepted\n";
pub(crate) const REFUSED: &[u8] = b"refused\n";

/// The time that a trial may take, which grows with the input.
pub(crate) fn seconds(source: &Source) -> u64 {
    4 + source.bytes.len() as u64 / (100 << 10)
}

/// Why an input is not to be read in this process.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("cannot run {} for isolation: {}", .0.display(), .1)]
    Spawn(PathBuf, io::Error),
    #[error("{reader} cannot read this file: {cause}")]
    Damaged { reader: &'static str, cause: String },
}

/// Says why, if `kopt` does not survive reading `source`.
pub(crate) fn try_reading(kopt: &Path, source: &Source, options: &Options) -> Result<(), Failure> {
    let (reader, language) = if source.language == Language::Llvm { ("LLVM", "llvm") } else { ("MLIR", "mlir") };
    let valued = [
        ("--chip", options.chip.map(|chip| chip.to_string().into())),
        ("--fp", options.fp.map(|mode| mode.to_string().into())),
        ("--cuda-home", options.cuda_home.clone().map(OsString::from)),
        ("--libclc", options.libclc.clone().map(OsString::from)),
    ];
    let words =
        valued.into_iter().filter_map(|(flag, value)| Some(OsString::from_iter([flag.into(), "=".into(), value?])));
    let finished = process::run(Command::new(kopt).args([TRIAL, "-x", language]).args(words), &source.bytes)
        .map_err(|error| Failure::Spawn(kopt.into(), error))?;
    let is_late = finished.status.is_some_and(|status| status.signal() == Some(Signal::XCPU.as_raw()));
    let cause = match &finished.output[..] {
        ACCEPTED => return Ok(()),
        // The real run gives the cause. But the library must not print, so what LLVM printed is the cause instead.
        REFUSED if finished.messages.is_empty() => return Ok(()),
        _ if is_late => format!("it takes more than {} seconds to read", seconds(source)),
        _ => last_words(&finished.text()),
    };
    Err(Failure::Damaged { reader, cause })
}

fn last_words(printed: &str) -> String {
    let first = printed.lines().map(|line| line.trim_start_matches("LLVM ERROR:").trim()).find(|line| !line.is_empty());
    first.map_or("it is damaged".to_owned(), |line| line.chars().filter(|c| !c.is_control()).take(200).collect())
}
