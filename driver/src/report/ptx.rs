//! Reads PTX that has line tables.

use std::path::PathBuf;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::{
    files::{Files, Origin},
    listing::{self, Counts, Listing},
    strings::{self, OCTAL},
};

/// How the lines start that only line tables need.
const TABLE_LINES: &[&str] = &[".file\t", ".section\t.debug_", "$L__tmp", "$L__func_begin", "$L__func_end"];

/// The names that `.file` gives to numbers.
struct FileTable(FxHashMap<usize, String>);

impl FileTable {
    fn of(ptx: &str) -> Self {
        Self(ptx.lines().filter_map(file_directive).collect())
    }

    /// `position` is what follows `.loc`.
    fn origin(&self, position: &str, files: &mut Files) -> Option<Origin> {
        let mut numbers = position.split(' ').filter_map(strings::leading_number);
        files.origin(self.0.get(&numbers.next()?)?, numbers.next()?)
    }
}

/// `.file N "NAME"`, or `.file N "FOLDER" "NAME"`.
fn file_directive(line: &str) -> Option<(usize, String)> {
    let (number, mut rest) = line.trim_start().strip_prefix(".file")?.trim_start().split_once(' ')?;
    let mut path = PathBuf::new();
    while let Some((part, after)) = strings::split(rest.trim_start()) {
        path.push(strings::unescape(part, OCTAL));
        rest = after;
    }
    Some((number.parse().ok()?, path.display().to_string()))
}

pub(super) fn chip(ptx: &str) -> Option<&str> {
    ptx.lines().find_map(|line| line.strip_prefix(".target ")?.split(',').next())
}

pub(super) fn read(text: &str, files: &mut Files) -> Listing {
    let (table, mut listing, mut origin) = (FileTable::of(text), Listing::default(), None);
    for line in text.lines() {
        let code = line.trim_start();
        if let Some(position) = code.strip_prefix(".loc\t") {
            origin = table.origin(position, files);
        } else if !TABLE_LINES.iter().any(|start| code.starts_with(start)) {
            origin = origin.filter(|_| line != "}");
            listing.push(&tidy(line), origin.filter(|_| opcode(code).is_some()));
        }
    }
    listing
}

/// The same PTX with one file, whose line N stands for the Nth origin. ptxas garbles some names of files, and
/// overlooks a change of file where the line's number stays the same.
pub(super) fn with_one_file(text: &str, files: &mut Files) -> (String, IndexSet<Origin>) {
    let (table, mut origins) = (FileTable::of(text), IndexSet::new());
    let rewrite = |line: &str| match line.trim_start().strip_prefix(".loc\t") {
        Some(position) => {
            let number = table.origin(position, files).map_or(0, |origin| origins.insert_full(origin).0 + 1);
            format!(".loc 1 {number} 0\n")
        }
        None => format!("{line}\n"),
    };
    let code: String = text.lines().filter(|line| file_directive(line).is_none()).map(rewrite).collect();
    (code + ".file 1 \"origins\"\n", origins)
}

/// LLVM's tabs would leave wide gaps in a narrow pane.
fn tidy(line: &str) -> String {
    let code = line.trim_start().replace(" \t", " ").replace('\t', " ");
    if line.starts_with('\t') { format!("  {code}") } else { code }
}

pub(super) fn count(listing: &Listing) -> Counts {
    listing::count(listing.lines.iter().filter_map(|line| opcode(line)))
}

fn opcode(line: &str) -> Option<&str> {
    // An instruction that needs a register of its own comes in braces, after the declaration.
    let code = line.trim_start().strip_prefix("{ .reg").and_then(|rest| rest.split_once(';')).map_or(line, |it| it.1);
    let word = code.split_whitespace().find(|word| !word.starts_with('@'))?;
    let is_instruction = word.starts_with(|first: char| first.is_ascii_lowercase()) && line.contains(';');
    is_instruction.then(|| word.trim_end_matches(';'))
}
