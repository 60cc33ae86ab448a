//! Joins the PTX that LLVM wrote for parts of one module into what it writes for the whole.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

const END_OF_HEADER: &str = ".address_size 64\n\n";

/// The names that LLVM gives a function's number.
const NUMBERED: [&str; 2] = ["$L__BB", "__local_depot"];

/// The items of a file, in the order that they are written in.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key<'t> {
    Prototype(&'t str),
    Variable { align: Reverse<u64>, name: &'t str },
    Entry(usize),
    Function(&'t str),
}

/// One file with each declaration and definition once. Nothing, if two parts give one name different meanings, or if
/// an item might then be used before it is declared.
pub(super) fn merge(files: &[&str]) -> Option<String> {
    let (header, _) = files.first()?.split_once(END_OF_HEADER)?;
    let bodies = files.iter().map(|file| file.strip_prefix(header)?.strip_prefix(END_OF_HEADER));
    let items: Vec<_> = bodies.collect::<Option<Vec<_>>>()?.into_iter().flat_map(items).collect();
    let (mut sorted, mut entries) = (BTreeMap::new(), BTreeSet::new());
    for (position, item) in items.iter().enumerate() {
        let head = item.lines().next()?;
        let key = match name(item)? {
            name if head.contains(".entry ") => entries.insert(name).then_some(Key::Entry(position))?,
            name if item.ends_with("}\n") => Key::Function(name),
            name if head.contains(".func ") => Key::Prototype(name),
            _ if holds_address(item) => return None,
            name => {
                Key::Variable { align: Reverse(head.split_once(".align ")?.1.split(' ').next()?.parse().ok()?), name }
            }
        };
        if sorted.insert(key, item).is_some_and(|earlier| earlier != item) {
            return None;
        }
    }
    let (mut declarations, mut definitions, mut numbers) = (String::new(), String::new(), 0..);
    for (key, item) in &sorted {
        match key {
            Key::Prototype(_) | Key::Variable { .. } => declarations += item,
            _ => definitions += &with_number(item, numbers.next()?),
        }
    }
    Some(format!("{header}{END_OF_HEADER}{declarations}\n{definitions}"))
}

/// The top-level items, without their numbers. LLVM puts a function's braces alone at the start of a line.
fn items(text: &str) -> Vec<String> {
    let (mut items, mut item, mut in_body, mut in_assembly) = (Vec::new(), String::new(), false, false);
    for line in text.split_inclusive('\n').skip_while(|line| *line == "\n") {
        in_assembly = line.trim() == "// begin inline asm" || in_assembly && line.trim() != "// end inline asm";
        in_body = in_assembly || line == "{\n" || in_body && line != "}\n";
        if in_body || line != "\n" {
            item += line;
        }
        if !in_body && line.trim_end().ends_with([';', '}']) {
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

#[cfg(test)]
mod tests {
    use crate::{Language, Options, Source};

    /// A merge that gives up costs only time, so no test of the output would notice.
    #[test]
    fn parts_join_to_the_whole() {
        let ptx = |text: &str| {
            let source = Source::text(format!("constant double table[2] = {{3, 5}};\n{text}"), Language::OpenCl);
            crate::compile(&source, &Options::default()).ptx().expect("it compiles").to_owned()
        };
        let first = "kernel void z(global double *x) { *x = sin(table[(int)*x]); }";
        let second = "kernel void a(global int *x) { printf(\"%f\", table[*x]); }";
        let plain = ["kernel void y(global int *x) { *x = 1; }", "kernel void b(global int *x) { if (*x) *x = 2; }"];
        for [one, other] in [[first, second], plain] {
            assert_eq!(super::merge(&[&ptx(one), &ptx(other)]), Some(ptx(&format!("{one}{other}"))));
        }
    }
}
