//! Refuses text that would crash MLIR's or LLVM's parser, most of all by depth, since both recurse without a limit.

use rustc_hash::FxHashMap;

use crate::{Diagnostic, Language, Place, Severity, Source};

/// Brackets around one token, with those in the definitions of the aliases and types that it names.
const MAX_DEPTH: usize = 4096;

/// In one affine expression, each of which is a level of its tree.
const MAX_OPERATORS: usize = 2048;

/// An alias may stand for this many tokens. Each use doubles in a chain of them, and printing spells them all out.
const MAX_EXPANDED: usize = 1 << 26;

/// Some operations' parsers take memory for each lane. Smaller vectors meet their own limit later.
const MAX_PARSED_LANES: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
enum Hazard {
    #[error("an array attribute needs an integer or float type, such as i32")]
    UnsizedArray,
    #[error("this vector has too many lanes; the limit is 4096")]
    Lanes,
    #[error("no operation has this many results")]
    Results,
    #[error("this alias stands for more than {MAX_EXPANDED} tokens")]
    Expansion,
    #[error("brackets nest more than {MAX_DEPTH} deep here")]
    Depth,
    #[error("this expression has more than {MAX_OPERATORS} operators")]
    Operators,
}

/// How deep and large a piece of text is, with its aliases spelled out.
#[derive(Clone, Copy, Default)]
struct Extent {
    depth: usize,
    tokens: usize,
}

#[derive(Default)]
struct Scanner<'t> {
    /// For each open bracket, the operators since its last comma, if it may hold an affine expression.
    open: Vec<Option<usize>>,
    aliases: FxHashMap<&'t [u8], Extent>,
    /// The alias that is being defined.
    defining: Option<(&'t [u8], Extent)>,
}

pub(crate) fn check(source: &Source) -> Result<(), Diagnostic> {
    let text = &*source.bytes;
    if source.is_binary() || source.language.needs_clang() {
        return Ok(());
    }
    let (mut scanner, mut position) = (Scanner::default(), 0);
    while position < text.len() {
        let token = next_token(&text[position..], source.language);
        scanner.take(token, &text[position + token.len()..], source.language).map_err(|hazard| {
            let lines = || text[..position].rsplit(|&byte| byte == b'\n');
            let place = Place::new(&source.name, lines().count(), lines().next().map_or(0, <[u8]>::len) + 1);
            Diagnostic::new(Severity::Error, Some(place), hazard.to_string())
        })?;
        position += token.len();
    }
    Ok(())
}

/// A comment, a string, a word, an arrow or one byte.
fn next_token(text: &[u8], language: Language) -> &[u8] {
    let until = |is_end: &mut dyn FnMut(u8) -> bool| {
        text[1..].iter().position(|&byte| is_end(byte)).map_or(text.len(), |n| n + 1)
    };
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte);
    let length = match text {
        [b'/', b'/', ..] | [b';', ..] => until(&mut |byte| byte == b'\n' || byte == b'\r'),
        [b'"', ..] => {
            let mut is_escaped = false;
            let end = until(&mut |byte| {
                let was_escaped = std::mem::replace(&mut is_escaped, false);
                is_escaped = byte == b'\\' && !was_escaped && language == Language::Mlir;
                byte == b'"' && !was_escaped
            });
            text.len().min(end + 1)
        }
        [b'-', b'>', ..] | [b'>' | b'<', b'=', ..] => 2,
        [b'#' | b'!' | b'%', ..] => until(&mut |byte| !is_word(byte) && byte != b'-'),
        [first, ..] if is_word(*first) => until(&mut |byte| !is_word(byte)),
        _ => 1,
    };
    &text[..length]
}

fn has_unsized_element(after_keyword: &[u8]) -> bool {
    let element = after_keyword.trim_ascii_start().strip_prefix(b"<").map(<[u8]>::trim_ascii_start);
    element.is_some_and(|element| element.starts_with(b"index") || element.starts_with(b"!"))
}

fn lanes(after_keyword: &[u8]) -> u64 {
    let shape = after_keyword.trim_ascii_start().strip_prefix(b"<").unwrap_or_default();
    let end = shape.iter().position(|byte| !byte.is_ascii_digit() && !b"x[] \t".contains(byte));
    let sides = shape[..end.unwrap_or(shape.len())].split(|byte| !byte.is_ascii_digit()).filter(|it| !it.is_empty());
    sides.map(|digits| String::from_utf8_lossy(digits).parse().unwrap_or(u64::MAX)).fold(1, u64::saturating_mul)
}

impl<'t> Scanner<'t> {
    fn take(&mut self, token: &'t [u8], rest: &[u8], language: Language) -> Result<(), Hazard> {
        let sigils: &[u8] = if language == Language::Mlir { b"#!" } else { b"%" };
        let mut named = Extent { depth: 0, tokens: 1 };
        match token {
            b"(" | b"[" => self.open.push(Some(0)),
            b"{" | b"<" => self.open.push(None),
            b")" | b"]" | b"}" | b">" => drop(self.open.pop()),
            b"," => self.open.last_mut().into_iter().flatten().for_each(|operators| *operators = 0),
            b"+" | b"-" | b"*" | b"mod" | b"floordiv" | b"ceildiv" => {
                self.open.last_mut().into_iter().flatten().for_each(|operators| *operators += 1);
            }
            b"\n" if self.open.is_empty() && self.defining.is_some_and(|(_, extent)| extent.tokens > 1) => {
                self.aliases.extend(self.defining.take());
                return Ok(());
            }
            [byte] if byte.is_ascii_whitespace() => return Ok(()),
            // The parser asks for the element's width, and crashes if it has none.
            b"array" if language == Language::Mlir && has_unsized_element(rest) => {
                return Err(Hazard::UnsizedArray);
            }
            b"vector" if language == Language::Mlir && lanes(rest) > MAX_PARSED_LANES => {
                return Err(Hazard::Lanes);
            }
            // The parser makes room for all the results before this one.
            [b'#', digits @ ..] if digits.len() > 6 && digits.iter().all(u8::is_ascii_digit) => {
                return Err(Hazard::Results);
            }
            [sigil, ..] if sigils.contains(sigil) => {
                if self.open.is_empty() && rest.trim_ascii_start().starts_with(b"=") {
                    self.aliases.extend(self.defining.replace((token, Extent::default())));
                    return Ok(());
                }
                named = self.aliases.get(token).copied().unwrap_or(named);
            }
            _ => {}
        }
        let depth = self.open.len() + named.depth;
        if let Some((name, extent)) = &mut self.defining {
            // Locations and debug information share their parts, and print as aliases again.
            let is_counted = !name.starts_with(b"#loc") && !name.starts_with(b"#di_");
            (extent.depth, extent.tokens) =
                (extent.depth.max(depth), extent.tokens + if is_counted { named.tokens } else { 1 });
            if extent.tokens > MAX_EXPANDED {
                return Err(Hazard::Expansion);
            }
        }
        match self.open.last() {
            _ if depth > MAX_DEPTH => Err(Hazard::Depth),
            Some(&Some(operators)) if operators > MAX_OPERATORS => Err(Hazard::Operators),
            _ => Ok(()),
        }
    }
}
