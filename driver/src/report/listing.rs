//! Code as the page shows it: lines without location syntax, each with the source line that it came from.

use std::collections::BTreeMap;

use serde::Serialize;

use super::files::Origin;

/// How many operations or instructions there are of each name.
pub(super) type Counts = BTreeMap<String, usize>;

#[derive(Default, PartialEq, Serialize)]
pub(super) struct Listing {
    pub lines: Vec<String>,
    pub origins: Vec<Option<Origin>>,
}

impl Listing {
    /// Blank lines are kept one at a time, and not at the start.
    pub fn push(&mut self, line: &str, origin: Option<Origin>) {
        let line = line.trim_end();
        if !line.is_empty() || self.lines.last().is_some_and(|last| !last.is_empty()) {
            self.lines.push(line.to_owned());
            self.origins.push(origin);
        }
    }
}

pub(super) fn count<'n>(names: impl IntoIterator<Item = &'n str>) -> Counts {
    let mut counts = BTreeMap::<&str, usize>::new();
    names.into_iter().for_each(|name| *counts.entry(name).or_default() += 1);
    counts.into_iter().map(|(name, count)| (name.to_owned(), count)).collect()
}
