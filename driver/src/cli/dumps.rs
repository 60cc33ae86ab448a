//! `--dump-dir`: a numbered file for each step.

use std::{fs, path::Path};

use crate::compile::Snapshot;

pub(super) struct Dumps<'d> {
    folder: &'d Path,
    count: usize,
    /// The first failure to write. A pass cannot be stopped for it, so it waits for the end.
    outcome: Result<(), String>,
}

impl<'d> Dumps<'d> {
    pub fn new(folder: &'d Path) -> Result<Self, String> {
        fs::create_dir_all(folder).map_err(|error| format!("cannot make the folder {}: {error}", folder.display()))?;
        Ok(Self { folder, count: 0, outcome: Ok(()) })
    }

    pub fn write(&mut self, snapshot: &Snapshot<'_, '_>) {
        let path = self.folder.join(format!("{:02}-{}.{}", self.count, snapshot.step, snapshot.extension));
        self.count += 1;
        if self.outcome.is_ok() {
            self.outcome = super::output::write(Some(&path), (snapshot.print)(true).as_bytes());
        }
    }

    pub fn outcome(&self) -> Result<(), String> {
        self.outcome.clone()
    }
}
