//! Joins PTX files that LLVM wrote for parts of one module.

use std::collections::{HashMap, hash_map::Entry};

const END_OF_HEADER: &str = ".address_size 64\n";

/// One file with each declaration and definition once. Nothing, if two parts give one name different meanings.
pub(super) fn merge(files: &[&str]) -> Option<String> {
    let (header, _) = files.first()?.split_once(END_OF_HEADER)?;
    let (mut merged, mut seen) = (format!("{header}{END_OF_HEADER}"), HashMap::new());
    for file in files {
        for item in items(file.strip_prefix(header)?.strip_prefix(END_OF_HEADER)?) {
            let code = essence(item);
            match seen.entry((name(&code)?, code.ends_with('}'))) {
                Entry::Occupied(earlier) if *earlier.get() != code => return None,
                Entry::Occupied(_) => {}
                Entry::Vacant(place) => {
                    place.insert(code);
                    merged += item;
                }
            }
        }
    }
    Some(merged)
}

fn without_comment(line: &str) -> &str {
    line.split_once("//").map_or(line, |(code, _)| code).trim_end()
}

/// The top-level items, each with the comments before it. LLVM puts a function's braces alone at the start of a line.
fn items(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut end, mut depth) = (Vec::new(), 0, 0, 0);
    for line in text.split_inclusive('\n') {
        let code = without_comment(line);
        depth += i32::from(code == "{") - i32::from(code == "}");
        end += line.len();
        if depth == 0 && code.ends_with([';', '}']) {
            items.push(&text[start..end]);
            start = end;
        }
    }
    items
}

/// The item without comments, and without the function's number in its local names.
fn essence(item: &str) -> String {
    let lines: Vec<_> = item.lines().map(without_comment).filter(|line| !line.is_empty()).collect();
    ["$L__BB", "__local_depot"].iter().fold(lines.join("\n"), |code, prefix| {
        let pieces = code.split(prefix).map(|piece| piece.trim_start_matches(|letter: char| letter.is_ascii_digit()));
        pieces.collect::<Vec<_>>().join(prefix)
    })
}

/// The first word outside parentheses that is no directive and no number.
fn name(code: &str) -> Option<String> {
    let words = code.split(['(', ')']).step_by(2).flat_map(|outside| outside.split([' ', '\t', '\n', '[', ';']));
    let is_name = |word: &&str| word.starts_with(|first: char| first != '.' && !first.is_ascii_digit());
    words.into_iter().find(is_name).map(str::to_owned)
}
