//! Reads MLIR that was printed with locations.

use rustc_hash::FxHashMap;

use super::{
    files::{Files, Origin},
    listing::Listing,
    strings::{self, HEXADECIMAL},
};

/// The source line of each `#locN`.
type Aliases<'t> = FxHashMap<&'t str, Origin>;

pub(super) fn read(text: &str, files: &mut Files) -> Listing {
    // An alias is defined after those that it uses.
    let mut aliases = Aliases::default();
    for (name, location) in text.lines().filter_map(|line| line.strip_prefix("#loc")?.split_once(" = ")) {
        aliases.extend(innermost(location, &aliases, files).map(|origin| (name, origin)));
    }

    let (mut listing, mut open_lines) = (Listing::default(), Vec::new());
    for line in text.lines().filter(|line| !line.starts_with("#loc") && !line.starts_with("#di_")) {
        let (code, location) = without_locations(line);
        let origin = location.and_then(|location| innermost(location, &aliases, files));
        listing.push(&code, origin);
        // An operation's location follows its last region, but belongs to each line that opens one.
        let depth = code.len() - code.trim_start().len();
        if code.ends_with('{') {
            open_lines.push((depth, listing.lines.len() - 1));
        } else if code[depth..].starts_with('}') {
            while let Some((_, open)) = open_lines.pop_if(|(open_depth, _)| *open_depth >= depth) {
                listing.origins[open] = origin;
            }
        }
    }
    listing
}

/// The line without its `loc(…)`, and the last of those.
fn without_locations(line: &str) -> (String, Option<&str>) {
    let (mut code, mut last, mut rest) = (String::new(), None, line);
    while let Some(at) = find_outside_strings(rest, |text| text.starts_with(b" loc(")) {
        let (location, mut depth) = (&rest[at..], 0);
        let is_end = |text: &[u8]| {
            depth += i32::from(text[0] == b'(') - i32::from(text[0] == b')');
            text[0] == b')' && depth == 0
        };
        let Some(end) = find_outside_strings(location, is_end) else { break };
        code += &rest[..at];
        (last, rest) = (Some(&location[..=end]), &location[end + 1..]);
    }
    (code + rest, last)
}

/// The first position outside string literals at which the rest of `text` passes `test`.
fn find_outside_strings(text: &str, mut test: impl FnMut(&[u8]) -> bool) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while at < bytes.len() {
        if bytes[at] == b'"' {
            at = text.len() - strings::split(&text[at..])?.1.len();
        } else if test(&bytes[at..]) {
            return Some(at);
        } else {
            at += 1;
        }
    }
    None
}

/// The first line that a location names. In a call site that is the callee's, as for remarks and line tables.
fn innermost(location: &str, aliases: &Aliases<'_>, files: &mut Files) -> Option<Origin> {
    let mut rest = location;
    loop {
        rest = &rest[rest.find(['"', '#'])?..];
        let origin = if let Some(after) = rest.strip_prefix('#') {
            rest = after;
            let name = after.split(|character: char| !character.is_ascii_alphanumeric()).next();
            name.and_then(|name| aliases.get(name.strip_prefix("loc")?).copied())
        } else {
            let (name, after) = strings::split(rest)?;
            rest = after;
            let line = after.strip_prefix(':').and_then(strings::leading_number);
            line.and_then(|line| files.origin(&strings::unescape(name, HEXADECIMAL), line))
        };
        if origin.is_some() {
            return origin;
        }
    }
}
