//! Runs clang 22 to turn OpenCL C or CUDA C++ into unoptimised LLVM bitcode.

mod cuda;
mod leniency;
mod opencl;

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
    process::Command,
};

use kopt_dialects::{
    Chip, Diagnostic, Result,
    process::{self, SharedFile},
};

use self::leniency::{Copies, STDIN};
use crate::tools;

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

/// Where the source is.
pub enum Source<'s> {
    /// In a file, whose folder is searched for `#include "…"`.
    File(&'s Path),
    /// In memory. Messages call it `<stdin>`.
    Text(&'s [u8]),
}

/// What clang gave.
pub struct Compiled {
    /// The bitcode, unless there were errors.
    pub bitcode: Option<Vec<u8>>,
    /// clang's errors and warnings, as it wrote them.
    pub messages: String,
    /// The files that the source included.
    pub headers: Vec<PathBuf>,
}

/// Compiles `source`, with this clang or the one that is found. `arguments` are the user's.
pub fn compile(
    clang: Option<&Path>,
    source: Source<'_>,
    arguments: &[OsString],
    dialect: Dialect<'_>,
) -> Result<Compiled> {
    let language = if matches!(dialect, Dialect::OpenCl { .. }) { "OpenCL C" } else { "CUDA C++" };
    let clang = tools::clang(clang).map_err(|what| Diagnostic::error(format!("{language} needs {what}")))?;
    let mut copies = Copies::new();
    let mut compiled = run(&clang, &source, arguments, dialect, &copies)?;
    for _ in 0..MAX_RESPELLINGS {
        let is_refused_cuda = compiled.bitcode.is_none() && matches!(dialect, Dialect::Cuda { .. });
        if !is_refused_cuda || !leniency::respell(&compiled.messages, &source, &mut copies) {
            break;
        }
        compiled = run(&clang, &source, arguments, dialect, &copies)?;
    }
    Ok(compiled)
}

fn run(
    clang: &Path,
    source: &Source<'_>,
    arguments: &[OsString],
    dialect: Dialect<'_>,
    copies: &Copies,
) -> Result<Compiled> {
    let cannot_run = |error| Diagnostic::error(format!("cannot run {}: {error}", clang.display()));
    let mut command = Command::new(clang);
    let _prelude = match dialect {
        Dialect::OpenCl { contracts } => {
            opencl::add_arguments(&mut command, arguments, contracts);
            None
        }
        Dialect::Cuda { chip, headers } => {
            Some(cuda::add_arguments(&mut command, arguments, chip, headers).map_err(cannot_run)?)
        }
    };
    // Lists the user's headers among the messages.
    command.args(["-Xclang", "-H"]);
    command.args(["-o", "-"]);
    let mut shared = Vec::new();
    for (path, text) in copies.iter().filter(|(path, _)| *path != Path::new(STDIN)) {
        let file = SharedFile::new(text).map_err(cannot_run)?;
        let pair = [path.as_os_str(), file.path().as_os_str()].join(OsStr::new(";"));
        command.args(["-Xclang", "-remap-file", "-Xclang"]).arg(pair).arg("-ferror-limit=200");
        shared.push(file);
    }
    let text = match *source {
        Source::File(path) => {
            // clang would read these names as an option and as a file of options.
            let is_special = matches!(path.as_os_str().as_encoded_bytes().first(), Some(b'-' | b'@'));
            command.arg(if is_special { Path::new(".").join(path) } else { path.into() });
            &[]
        }
        Source::Text(text) => {
            command.arg("-");
            copies.get(Path::new(STDIN)).map_or(text, Vec::as_slice)
        }
    };

    let finished = process::run(&mut command, text).map_err(cannot_run)?;
    let lines = || finished.messages.split_inclusive(|&byte| byte == b'\n');
    let messages: String = lines().filter(|line| header(line).is_none()).map(String::from_utf8_lossy).collect();
    let is_refusal = finished.status.map_or(messages.contains("error: "), |status| status.code() == Some(1));
    if !finished.succeeded() && !is_refusal {
        let end = finished.status.map_or("no output".to_owned(), |status| status.to_string());
        return Err(Diagnostic::error(format!("{} ended with {end}\n{messages}", clang.display())));
    }
    let headers = lines().filter_map(header).filter(|path| !path.starts_with("/proc/self")).collect();
    Ok(Compiled { bitcode: finished.succeeded().then_some(finished.output), messages, headers })
}

/// The file in a line of `-H`: a dot for each level of inclusion, a space, and the name with C's escapes.
fn header(line: &[u8]) -> Option<PathBuf> {
    let depth = line.iter().take_while(|&&byte| byte == b'.').count();
    let mut bytes = line[depth..].strip_prefix(b" ").filter(|_| depth > 0)?.strip_suffix(b"\n")?.iter().copied();
    let name =
        std::iter::from_fn(|| bytes.next().and_then(|byte| if byte == b'\\' { bytes.next() } else { Some(byte) }));
    Some(OsString::from_vec(name.collect()).into())
}
