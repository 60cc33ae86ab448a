//! Reads LLVM IR that has line tables.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::{
    files::{Files, Origin},
    listing::{self, Counts, Listing},
    strings::{self, HEXADECIMAL},
};

/// The text of each `!N`.
struct Metadata<'t>(FxHashMap<usize, &'t str>);

pub(super) fn read(text: &str, files: &mut Files) -> Listing {
    let definitions = text.lines().filter_map(|line| line.strip_prefix('!')?.split_once(" = "));
    let metadata = Metadata(definitions.filter_map(|(number, node)| Some((number.parse().ok()?, node))).collect());
    let mut listing = Listing::default();
    for line in text.lines().filter(|line| !line.starts_with('!') && !line.starts_with("; Function Attrs:")) {
        match line.rsplit_once(" !dbg !").filter(|(_, after)| !after.contains('"')) {
            Some((code, after)) => {
                let origin = strings::leading_number(after).and_then(|node| metadata.origin(node, files));
                let rest = after.trim_start_matches(|character: char| character.is_ascii_digit());
                listing.push(&[code.trim_end_matches(','), rest].concat(), origin);
            }
            None => listing.push(line, None),
        }
    }
    listing
}

pub(super) fn count(listing: &Listing) -> Counts {
    let instructions = listing.lines.iter().filter_map(|line| line.strip_prefix("  "));
    listing::count(instructions.filter(|code| !code.starts_with([' ', ']'])).filter_map(|code| {
        let result = code.split_once(" = ").filter(|_| code.starts_with('%'));
        result.map_or(code, |(_, operation)| operation).split(' ').find(|&word| word != "tail")
    }))
}

impl Metadata<'_> {
    /// Of a location, whose scope has the file, or of a function, which has it itself.
    fn origin(&self, node: usize, files: &mut Files) -> Option<Origin> {
        let line = strings::leading_number(self.field(node, "line: ")?)?;
        let file = self.link(node, "file: !").or_else(|| self.link(self.link(node, "scope: !")?, "file: !"))?;
        let text = |name| Some(strings::unescape(strings::split(self.field(file, name)?)?.0, HEXADECIMAL));
        files.origin(Path::new(&text("directory: ")?).join(text("filename: ")?).to_str()?, line)
    }

    /// What follows a field's name.
    fn field(&self, node: usize, name: &str) -> Option<&str> {
        Some(self.0.get(&node)?.split_once(name)?.1)
    }

    fn link(&self, node: usize, name: &str) -> Option<usize> {
        strings::leading_number(self.field(node, name)?)
    }
}
