//! Has clang 22 turn OpenCL C or CUDA C++ into unoptimised LLVM bitcode.

mod command;
mod cuda;
mod leniency;
mod opencl;

use std::{
    ffi::OsString,
    path::{Component, Path, PathBuf},
};

pub use kopt_clang::{Compiled, SEARCH_VARIABLES, Stamp, Store, catch_crashes};
use kopt_clang::{File, Request, normal};
use kopt_dialects::{Chip, Diagnostic, Result};

use self::leniency::Copies;
use crate::tools;

/// clang's name for a source that is no file.
const STDIN: &str = "<stdin>";

/// The folder in which `#include <…>` finds the headers in memory.
const HEADERS: &str = "<headers>";

/// One error can hide the next, so clang may have to run several times.
const MAX_RESPELLINGS: usize = 4;

/// A language that clang reads for kopt.
#[derive(Clone, Copy)]
pub enum Dialect<'d> {
    /// OpenCL C.
    OpenCl {
        /// Whether products may fuse across expressions, whatever the arguments say.
        contracts: bool,
    },
    /// CUDA C++.
    Cuda {
        /// The chip, which the source may ask about.
        chip: Chip,
        /// The toolkit's `include` folder.
        headers: &'d Path,
    },
}

/// Whether `word` is an option that goes to clang as it is: `-cl-*`, `-std=…`, `-UNAME`, `-w` or `-W…`.
pub fn is_clang_flag(word: &str) -> bool {
    // `-Wa,` and its kin would pass anything on.
    let is_warning = word.starts_with("-W") && !word.contains(',');
    let has_value = |start: &str| word.starts_with(start) && word.len() > start.len();
    opencl::is_flag(word) || word == "-w" || is_warning || has_value("-std=") || has_value("-U")
}

/// What clang is to compile.
pub struct Source<'s> {
    /// The text.
    pub text: &'s [u8],
    /// Its file, whose folder is searched for `#include "…"`. Without one, messages call it `<stdin>`.
    pub path: Option<&'s Path>,
    /// Headers in memory, by name. They hide those on the disk.
    pub headers: &'s [(String, String)],
    /// The user's arguments.
    pub arguments: &'s [OsString],
    /// Its language.
    pub dialect: Dialect<'s>,
    /// Whether no other will follow in this process.
    pub is_last: bool,
    /// Keeps precompiled headers for later processes.
    pub store: Option<&'s dyn Store>,
}

impl<'s> Source<'s> {
    fn all_arguments(&self) -> Vec<OsString> {
        let in_memory = (!self.headers.is_empty()).then(|| format!("-I{HEADERS}").into());
        let users: Vec<_> = in_memory.into_iter().chain(self.arguments.iter().cloned()).collect();
        match self.dialect {
            Dialect::OpenCl { contracts } => opencl::arguments(&users, contracts),
            Dialect::Cuda { chip, headers } => cuda::arguments(&users, chip, headers),
        }
    }

    /// kopt's own, and each of the user's both beside the source and in [`HEADERS`].
    fn files_in_memory(&self) -> Result<Vec<(PathBuf, &'s [u8])>> {
        let mut files = if matches!(self.dialect, Dialect::Cuda { .. }) { cuda::files().collect() } else { Vec::new() };
        let beside = self.path.and_then(Path::parent).unwrap_or(Path::new(""));
        for (name, text) in self.headers {
            let path = normal(Path::new(name));
            if path.file_name().is_none() || !path.components().all(|part| matches!(part, Component::Normal(_))) {
                let message =
                    format!("a header in memory needs a relative name that starts with no '..', not '{name}'");
                return Err(Diagnostic::error(message));
            }
            files.extend([beside, Path::new(HEADERS)].map(|folder| (normal(&folder.join(&path)), text.as_bytes())));
        }
        Ok(files)
    }
}

/// Compiles `source` in this process, unless `clang` or the environment names a program for it.
pub fn compile(clang: Option<&Path>, source: &Source<'_>) -> Result<Compiled> {
    let (clang, is_cuda) = (tools::clang(clang), matches!(source.dialect, Dialect::Cuda { .. }));
    let (mut arguments, files) = (source.all_arguments(), source.files_in_memory()?);
    let path = source.path.unwrap_or(Path::new(STDIN));
    let run = |arguments: &[OsString], copies: &Copies| {
        let request = Request {
            arguments,
            source: (path, copies.get(path).map_or(source.text, Vec::as_slice)),
            added: &files.iter().map(|(path, text)| (path.as_path(), *text)).collect::<Vec<File<'_>>>(),
            replaced: &copies
                .iter()
                .map(|(path, text)| (&**path, &**text))
                .filter(|it| it.0 != path)
                .collect::<Vec<_>>(),
            hidden_macros: if is_cuda { cuda::HIDDEN_MACROS } else { &[] },
            precompiles: !source.is_last || is_cuda && source.store.is_some(),
            store: source.store,
        };
        clang.as_ref().map_or_else(|| Ok(kopt_clang::compile(request)), |clang| command::run(clang, request))
    };
    let read = |name: &Path| match files.iter().find(|(own, _)| *own == normal(name)) {
        _ if name == path => source.text.to_vec(),
        Some((_, text)) => text.to_vec(),
        None => std::fs::read(name).unwrap_or_default(),
    };

    let mut copies = Copies::new();
    let mut compiled = run(&arguments, &copies)?;
    arguments.push("-ferror-limit=200".into());
    for _ in 0..MAX_RESPELLINGS {
        let may_be_mended = is_cuda && compiled.bitcode.is_none() && !compiled.is_over_limit;
        if !may_be_mended || !leniency::respell(&compiled.messages, read, &mut copies) {
            break;
        }
        compiled = run(&arguments, &copies)?;
    }
    let lacks_library = || !compiled.system_headers.iter().any(|path| path.ends_with("cmath"));
    if is_cuda && clang.is_none() && compiled.messages.contains("' file not found") && lacks_library() {
        compiled.messages += cuda::NO_LIBRARY;
    }
    Ok(compiled)
}
