//! When a pass fails: the IR before it, and the command that fails again.

use std::path::{Path, PathBuf};

use super::output;
use crate::{Compilation, Diagnostic, Options, Source, compiler::compile_with, job::Extras};

/// Writes the file to `path`, or for a fault of kopt's own to the temporary folder, and gives a note that tells of it.
/// It compiles again, so that a compilation that succeeds pays nothing.
pub(super) fn leave(
    failed: &Compilation,
    source: &Source,
    options: &Options,
    extras: Extras<'_>,
    path: Option<&Path>,
) -> Option<String> {
    let is_own_fault = failed.diagnostics.iter().any(Diagnostic::is_internal);
    let (before, pass) = failed.failed_pass.as_ref().filter(|_| is_own_fault || path.is_some())?;
    let again = Options { stop_after: Some(before.clone()), locations: true, remarks: false, ..options.clone() };
    let dump = compile_with(source, &again, extras).output?;
    let temporary = || {
        let file = tempfile::Builder::new().prefix("kopt-reproducer-").suffix(".mlir").tempfile().ok()?;
        file.into_temp_path().keep().ok()
    };
    let path: PathBuf = path.map(Path::to_owned).or_else(temporary)?;
    if let Err(problem) = output::write(Some(&path), &dump) {
        return Some(format!("kopt: note: there is no reproducer: {problem}\n"));
    }
    let command = shlex::try_join(["kopt", &path.to_string_lossy(), &format!("--start-after={before}")]).ok()?;
    Some(format!("kopt: note: this replays the failure of {pass}: {command}\n"))
}
