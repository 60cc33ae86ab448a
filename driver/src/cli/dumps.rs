//! `--dump-dir`: a numbered file for each step. Nothing in the folder but kopt's own dumps is touched.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use super::file_error::FileError;
use crate::{
    Step,
    steps::{Header, StepName},
};

pub(super) struct Dumps {
    folder: PathBuf,
    /// The input, which may be one of the folder's dumps.
    input: Option<PathBuf>,
    /// An earlier compilation's dumps, by number. They go when the first new one comes.
    earlier: Vec<(usize, PathBuf)>,
    /// The first failure to write. A pass cannot be stopped for it, so it waits for the end.
    outcome: Result<(), FileError>,
}

/// A file with a dump's name.
fn step_of(path: &Path) -> Option<(usize, String)> {
    let step = StepName::new(path.file_name()?.to_str()?);
    Some((step.number?, step.name))
}

fn has_header(path: &Path) -> bool {
    let mut line = Vec::new();
    let is_file = path.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
    is_file
        && File::open(path).and_then(|file| BufReader::new(file.take(100)).read_until(b'\n', &mut line)).is_ok()
        && Header::is_in(&line)
}

impl Dumps {
    pub fn new(folder: PathBuf, input: Option<&Path>) -> Result<Self, FileError> {
        let refusal = |error: std::io::Error| FileError::UseFolder(folder.clone(), error.kind());
        fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder)).map_err(refusal)?;
        let paths = fs::read_dir(&folder).map_err(refusal)?.filter_map(|entry| Some(entry.ok()?.path()));
        let own = |path: PathBuf| {
            let (number, name) = step_of(&path)?;
            // PTX is dumped as it is, so it is known by the dump before it.
            let before = || Some(folder.join(format!("{:02}-llvm.ll", number.checked_sub(1)?)));
            let is_ptx = name == "ptx" && path.extension().is_some_and(|extension| extension == "ptx");
            has_header(&if is_ptx { before()? } else { path.clone() }).then_some((number, path))
        };
        let (earlier, input) = (paths.filter_map(own).collect(), input.and_then(|path| path.canonicalize().ok()));
        Ok(Self { folder, input, earlier, outcome: Ok(()) })
    }

    pub fn write(&mut self, step: &Step<'_>) {
        if self.outcome.is_ok() {
            self.outcome = self.replace(step);
        }
    }

    fn replace(&mut self, step: &Step<'_>) -> Result<(), FileError> {
        let is_input = |path: &Path| path.canonicalize().ok().is_some_and(|path| self.input.as_ref() == Some(&path));
        // A resumed compilation keeps the dumps that led to it.
        for (_, path) in self.earlier.drain(..).filter(|(number, path)| *number >= step.number() && !is_input(path)) {
            fs::remove_file(&path).map_err(|error| FileError::Remove(path, error))?;
        }
        let path = self.folder.join(format!("{}.{}", step.label(), step.extension()));
        match path.symlink_metadata() {
            Ok(_) if is_input(&path) && has_header(&path) => Ok(()),
            Ok(_) => Err(FileError::NotADump(path)),
            Err(_) => super::output::write(Some(&path), step.text().as_bytes()),
        }
    }

    pub fn outcome(&mut self) -> Result<(), FileError> {
        std::mem::replace(&mut self.outcome, Ok(()))
    }
}
