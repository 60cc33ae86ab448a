//! Writes a file whole or not at all.

use std::{
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

/// With no path, writes to standard output.
pub(super) fn write(path: Option<&Path>, bytes: &[u8]) -> Result<(), String> {
    match path {
        Some(path) => write_with(path, |file| file.write_all(bytes)),
        None => {
            let mut stdout = io::stdout().lock();
            stdout
                .write_all(bytes)
                .and_then(|()| stdout.flush())
                .map_err(|error| format!("cannot write the output: {error}"))
        }
    }
}

pub(super) fn write_with(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), String> {
    replace(path, fill).map_err(|error| format!("cannot write {}: {error}", path.display()))
}

/// One line of JSON.
pub(super) fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("it has only strings and numbers") + "\n"
}

fn replace(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // A device or a pipe cannot be replaced.
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return fill(&mut File::create(path)?);
    }
    // A link stays a link.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let permissions = existing.map_or(fs::Permissions::from_mode(0o666), |metadata| metadata.permissions());
    let folder = path.parent().unwrap_or(&path);
    // The temporary file's name would only confuse.
    let mut file =
        tempfile::Builder::new().permissions(permissions).tempfile_in(folder).map_err(|error| error.kind())?;
    fill(file.as_file_mut())?;
    file.persist(&path).map(drop).map_err(|error| error.error)
}
