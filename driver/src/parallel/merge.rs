//! Joins PTX files that LLVM wrote for parts of one module, in a form that does not show where it was cut.

use std::collections::{BTreeMap, BTreeSet};

const END_OF_HEADER: &str = ".address_size 64\n";

/// The names that LLVM gives a function's number.
const NUMBERED: [&str; 2] = ["$L__BB", "__local_depot"];

/// The items of a file, in the order that they are written in.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key<'t> {
    Declaration(&'t str),
    Entry(usize),
    Function(&'t str),
}

/// One file with each declaration and definition once: entries in their order, and the rest by name. Nothing, if two
/// parts give one name different meanings, or if an item might then be used before it is declared.
pub(super) fn merge(files: &[&str]) -> Option<String> {
    let (header, _) = files.first()?.split_once(END_OF_HEADER)?;
    let bodies = files.iter().map(|file| file.strip_prefix(header)?.strip_prefix(END_OF_HEADER));
    let items: Vec<_> = bodies.collect::<Option<Vec<_>>>()?.into_iter().flat_map(items).collect();
    let (mut sorted, mut entries) = (BTreeMap::new(), BTreeSet::new());
    for (position, item) in items.iter().enumerate() {
        let key = match name(item)? {
            name if item.lines().next()?.contains(".entry ") => entries.insert(name).then_some(Key::Entry(position))?,
            name if item.ends_with("}\n") => Key::Function(name),
            _ if holds_address(item) => return None,
            name => Key::Declaration(name),
        };
        if sorted.insert(key, item).is_some_and(|earlier| earlier != item) {
            return None;
        }
    }
    let (mut merged, mut functions) = (format!("{header}{END_OF_HEADER}\n"), 0..);
    for (key, item) in &sorted {
        match key {
            Key::Declaration(_) => merged += item,
            Key::Function(name) if !sorted.contains_key(&Key::Declaration(name)) => return None,
            _ => merged += &format!("\n{}", with_number(item, functions.next()?)),
        }
    }
    Some(merged)
}

/// The top-level items, without their numbers. LLVM puts a function's braces alone at the start of a line.
fn items(text: &str) -> Vec<String> {
    let (mut items, mut item, mut depth) = (Vec::new(), String::new(), 0);
    for line in text.lines() {
        let code = line.split_once("//").map_or(line, |(code, _)| code).trim_end();
        depth += i32::from(code == "{") - i32::from(code == "}");
        if depth > 0 || !code.is_empty() {
            // Calls are counted through the module.
            item += if depth == 0 || line.contains("// callseq") { code } else { line };
            item.push('\n');
        }
        if depth == 0 && code.ends_with([';', '}']) {
            items.push(with_number(&std::mem::take(&mut item), 0));
        }
    }
    items
}

fn with_number(item: &str, number: usize) -> String {
    NUMBERED.iter().fold(item.to_owned(), |code, prefix| {
        let mut pieces = code.split(prefix);
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |mut code, piece| {
            let rest = piece.trim_start_matches(|letter: char| letter.is_ascii_digit());
            // A user's name may hold the same letters.
            let is_local = rest.len() < piece.len() && code.ends_with(['\n', '\t', ' ']);
            code += &if is_local { format!("{prefix}{number}{rest}") } else { format!("{prefix}{piece}") };
            code
        })
    })
}

fn is_name(word: &&str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic() || "_$%".contains(first))
}

/// The first word outside parentheses that is no directive and no number.
fn name(item: &str) -> Option<&str> {
    item.split(['(', ')']).step_by(2).flat_map(|outside| outside.split([' ', '\t', '\n', '[', ';'])).find(is_name)
}

fn holds_address(variable: &str) -> bool {
    variable.split_once('=').is_some_and(|(_, value)| value.split([' ', '{', '(']).any(|word| is_name(&word)))
}
