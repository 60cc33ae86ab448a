//! Runs a clang that the user has named, as a process of its own.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
    process::Command,
};

use kopt_clang::{Compiled, Request};
use kopt_dialects::{
    Diagnostic, Result,
    process::{self, SharedFile},
};

use super::STDIN;

/// It does not list the system's headers.
pub(super) fn run(clang: &Path, request: Request<'_>) -> Result<Compiled> {
    let cannot_run = |error| Diagnostic::error(format!("cannot run {}: {error}", clang.display()));
    let mut command = Command::new(clang);
    // `-H` lists the user's headers among the messages.
    command.args(request.arguments).args(["-Xclang", "-H", "-o", "-"]);
    let (path, text) = request.source;
    let own = (path != Path::new(STDIN)).then_some(&request.source);
    let mut shared = Vec::new();
    for (path, text) in request.added.iter().chain(request.replaced).chain(own) {
        let file = SharedFile::new(text).map_err(cannot_run)?;
        // clang parts the two at the first semicolon.
        if !path.as_os_str().as_encoded_bytes().contains(&b';') {
            command.args(["-Xclang", "-remap-file", "-Xclang"]);
            command.arg([path.as_os_str(), file.path().as_os_str()].join(OsStr::new(";")));
        }
        shared.push(file);
    }
    match path.as_os_str().as_encoded_bytes().first() {
        _ if own.is_none() => command.arg("-"),
        // clang would read these names as an option and as a file of options.
        Some(b'-' | b'@') => command.arg(Path::new(".").join(path)),
        _ => command.arg(path),
    };

    let finished = process::run(&mut command, text).map_err(cannot_run)?;
    let lines = || finished.messages.split_inclusive(|&byte| byte == b'\n');
    let messages: String = lines().filter(|line| header(line).is_none()).map(String::from_utf8_lossy).collect();
    let is_refusal = finished.status.map_or(messages.contains("error: "), |status| status.code() == Some(1));
    if !finished.succeeded() && !is_refusal {
        let end = finished.status.map_or("no output".to_owned(), |status| status.to_string());
        return Err(Diagnostic::error(format!("{} ended with {end}\n{messages}", clang.display())));
    }
    let headers = lines().filter_map(header).filter(|path| path.is_file()).collect();
    Ok(Compiled { bitcode: finished.succeeded().then_some(finished.output), messages, headers, ..Compiled::default() })
}

/// The file in a line of `-H`: a dot for each level of inclusion, a space, and the name with C's escapes.
fn header(line: &[u8]) -> Option<PathBuf> {
    let depth = line.iter().take_while(|&&byte| byte == b'.').count();
    let mut bytes = line[depth..].strip_prefix(b" ").filter(|_| depth > 0)?.strip_suffix(b"\n")?.iter().copied();
    let name =
        std::iter::from_fn(|| bytes.next().and_then(|byte| if byte == b'\\' { bytes.next() } else { Some(byte) }));
    Some(OsString::from_vec(name.collect()).into())
}
