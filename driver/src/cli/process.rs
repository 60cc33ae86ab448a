//! The command's own words and program. They are not the process's where an interpreter runs the command.

use std::{env, ffi::OsString, path::PathBuf, sync::OnceLock};

/// How a host such as Python has started the command.
pub struct Hosted {
    /// The command line, from the command's name on.
    pub words: Vec<OsString>,
    /// A program that runs this same command, if there is one.
    pub program: Option<PathBuf>,
}

pub(super) static HOSTED: OnceLock<Hosted> = OnceLock::new();

pub(super) fn words() -> impl Iterator<Item = OsString> {
    HOSTED.get().map_or_else(|| env::args_os().collect(), |hosted| hosted.words.clone()).into_iter()
}

pub(super) fn program() -> Option<PathBuf> {
    HOSTED.get().map_or_else(|| env::current_exe().ok(), |hosted| hosted.program.clone())
}
