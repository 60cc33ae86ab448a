//! clang's front end, in this process: OpenCL C or CUDA C++ to LLVM bitcode.
//!
//! It starts no process or thread, writes no file and prints nothing. clang's own headers are built in, what every
//! source includes is [parsed once](prelude), and each run is held to the limits of `cpp/budget.cpp` and `cpp/watch.h`.

// It links LLVM, and has the guard against its fatal errors.
extern crate kopt_llvm;

mod arguments;
mod ffi;
mod files;
mod leading;
mod precompiled;
mod prelude;
mod recent;
mod stamp;

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

pub use self::{
    arguments::SEARCH_VARIABLES,
    ffi::catch_crashes,
    files::{ROOT, normal},
    precompiled::Store,
    stamp::Stamp,
};
use self::{
    arguments::{Arguments, Plan},
    ffi::Results,
    files::Files,
    prelude::Prelude,
};

/// libclc's `nvptx64--.bc`, if the machine that built this had it.
pub static LIBCLC: Option<&[u8]> = include!(concat!(env!("OUT_DIR"), "/libclc.rs"));

/// A file's path and contents.
pub type File<'f> = (&'f Path, &'f [u8]);

/// One source to compile.
#[derive(Clone, Copy)]
pub struct Request<'r> {
    /// The arguments of the `clang` command, less its input and output.
    pub arguments: &'r [OsString],
    /// The source. Its path need not exist.
    pub source: File<'r>,
    /// Files that exist only in memory, by their [`normal`] paths. Those under [`ROOT`] must be the same in every request.
    pub added: &'r [File<'r>],
    /// Other contents for files of the disk, by whichever path they are reached.
    pub replaced: &'r [File<'r>],
    /// Macros that the files of `-include` hide from themselves, by `push_macro` and `pop_macro`.
    pub hidden_macros: &'r [&'r str],
    /// Whether more sources may follow, so that it pays to precompile what they all include.
    pub precompiles: bool,
    /// Where what is precompiled may outlast the process.
    pub store: Option<&'r dyn Store>,
}

/// What clang gave.
#[derive(Default)]
pub struct Compiled {
    /// The bitcode, unless there were errors.
    pub bitcode: Option<Vec<u8>>,
    /// clang's errors and warnings, as it wrote them.
    pub messages: String,
    /// The user's files on the disk that the source included.
    pub headers: Vec<PathBuf>,
    /// The system's likewise, the toolkit's among them.
    pub system_headers: Vec<PathBuf>,
    /// Whether it was stopped at a limit.
    pub is_over_limit: bool,
}

/// Compiles a source. The result does not depend on [`Request::precompiles`], or on what was compiled before.
pub fn compile(request: Request<'_>) -> Compiled {
    let arguments = Arguments::split(request.arguments);
    let plan = Plan::of(&arguments.rest);
    let mut compiled = if plan.words.is_empty() {
        Compiled::default()
    } else {
        // A message may show the way through the headers, or stand for one that precompiling lost.
        let is_final = |it: &Compiled| it.is_over_limit || it.messages.is_empty();
        let quick = Prelude::of(request, &arguments, &plan).map(|prelude| with_prelude(request, &arguments, &prelude));
        quick.filter(is_final).unwrap_or_else(|| from_scratch(request, &arguments, &plan))
    };
    compiled.messages.insert_str(0, &plan.messages);
    compiled
}

fn from_scratch(request: Request<'_>, arguments: &Arguments, plan: &Plan) -> Compiled {
    let words = plan.command(request.source.0, &arguments.folders, None, &arguments.macros);
    let (files, replaced) = (Files(request.added), [&[request.source], request.replaced].concat());
    finish(ffi::run(&words, &files, &replaced, 0, ffi::Goal::Bitcode), &files)
}

fn with_prelude(request: Request<'_>, arguments: &Arguments, prelude: &Prelude) -> Compiled {
    let (added, path) = ([request.added, &prelude.files()].concat(), request.source.0);
    let words = prelude.plan.command(path, &arguments.folders, prelude.path(), &prelude.macros_left);
    let (files, source) = (Files(&added), (path, &prelude.source_left[..]));
    let mut compiled =
        finish(ffi::run(&words, &files, &[source], prelude.macros_left.len(), ffi::Goal::Bitcode), &files);
    compiled.system_headers.extend(prelude.headers().map(PathBuf::from));
    compiled
}

fn finish(results: Results, files: &Files<'_>) -> Compiled {
    Compiled {
        bitcode: results.output,
        messages: results.messages,
        headers: files.on_disk(results.user_headers),
        system_headers: files.on_disk(results.system_headers),
        is_over_limit: results.is_over_limit,
    }
}
