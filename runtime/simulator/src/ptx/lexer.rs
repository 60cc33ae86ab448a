//! Splits PTX into tokens, one at a time.

use super::Error;
use super::syntax::Number;

/// A cursor on the text. A token is a word, a directive, a number, a string with its quotes, or one other character;
/// at the end it is empty.
#[derive(Clone)]
pub struct Lexer<'a> {
    rest: &'a str,
    pub token: &'a str,
    pub line: u32,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let run = |continues: &dyn Fn(usize) -> bool| (1..bytes.len()).find(|&at| !continues(at)).unwrap_or(bytes.len());
    match bytes {
        [] => 0,
        [b'"', ..] => {
            let mut at = 1;
            while at < bytes.len() && !matches!(bytes[at], b'"' | b'\n') {
                at += if bytes[at] == b'\\' { 2 } else { 1 };
            }
            bytes.len().min(at + 1)
        }
        [b'0', b'x' | b'X' | b'f' | b'F' | b'd' | b'D', ..] => run(&|at| is_name_byte(bytes[at])),
        [b'0'..=b'9', ..] => run(&|at| {
            is_name_byte(bytes[at]) || matches!(bytes[at - 1..], [_, b'.', ..] | [b'e' | b'E', b'+' | b'-', ..])
        }),
        [b'.', ..] => run(&|at| is_name_byte(bytes[at])),
        [first, ..] if is_name_byte(*first) || *first == b'%' => run(&|at| {
            is_name_byte(bytes[at]) || matches!(bytes[at - 1..], [_, b'.', ..] | [_, b':', b':', ..] | [b':', b':', ..])
        }),
        _ => text.chars().next().map_or(0, char::len_utf8),
    }
}

fn number(token: &str) -> Option<Number> {
    let integer = |digits: &str, radix| u64::from_str_radix(digits.trim_end_matches('U'), radix).ok();
    Some(match token.as_bytes() {
        [b'0', b'f' | b'F', ..] => Number::Single(u32::from_str_radix(&token[2..], 16).ok()?),
        [b'0', b'd' | b'D', ..] => Number::Double(integer(&token[2..], 16)?),
        [b'0', b'x' | b'X', ..] => Number::Integer(integer(&token[2..], 16)?),
        [b'0', b'b' | b'B', ..] => Number::Integer(integer(&token[2..], 2)?),
        [b'0'..=b'9', ..] if token.contains(['.', 'e', 'E']) => Number::Double(token.parse::<f64>().ok()?.to_bits()),
        [b'0', ..] => Number::Integer(integer(token, 8)?),
        [b'1'..=b'9', ..] => Number::Integer(integer(token, 10)?),
        b"WARP_SZ" => Number::Integer(32),
        _ => return None,
    })
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut lexer = Self { rest: text.trim_start_matches('\u{feff}'), token: "", line: 1 };
        lexer.advance();
        lexer
    }

    /// Returns the token and moves to the next.
    pub fn advance(&mut self) -> &'a str {
        loop {
            let skipped = match self.rest.as_bytes() {
                [b' ' | b'\t' | b'\r' | b'\n' | b'\x0c' | 0, ..] => 1,
                [b'/', b'/', ..] => self.rest.find('\n').unwrap_or(self.rest.len()),
                [b'/', b'*', ..] => self.rest[2..].find("*/").map_or(self.rest.len(), |end| end + 4),
                _ => break,
            };
            let (gap, rest) = self.rest.split_at(skipped);
            self.line = self.line.saturating_add(gap.bytes().filter(|&byte| byte == b'\n').count() as u32);
            self.rest = rest;
        }
        let (token, rest) = self.rest.split_at(token_length(self.rest));
        self.rest = rest;
        std::mem::replace(&mut self.token, token)
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error { line: self.line, message: message.into() }
    }

    pub fn expected(&self, what: &str) -> Error {
        self.error(match self.token {
            "" => format!("expected {what}, but the text ends"),
            token => format!("expected {what}, found `{:.40}`", token.escape_debug().to_string()),
        })
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.token == token;
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<(), Error> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn at_name(&self) -> bool {
        self.token.starts_with(|c: char| c.is_ascii_alphabetic() || "_$%".contains(c)) && self.token != "WARP_SZ"
    }

    pub fn name(&mut self) -> Result<&'a str, Error> {
        if self.at_name() { Ok(self.advance()) } else { Err(self.expected("a name")) }
    }

    pub fn number(&mut self) -> Result<Number, Error> {
        let negative = self.eat("-");
        let number = number(self.token).ok_or_else(|| self.expected("a number"))?;
        self.advance();
        Ok(match number {
            _ if !negative => number,
            Number::Integer(value) => Number::Integer(value.wrapping_neg()),
            Number::Single(bits) => Number::Single(bits ^ 1 << 31),
            Number::Double(bits) => Number::Double(bits ^ 1 << 63),
        })
    }

    pub fn integer<T: TryFrom<u64>>(&mut self) -> Result<T, Error> {
        let start = self.clone();
        match self.number()? {
            Number::Integer(value) => value.try_into().map_err(|_| start.expected("a smaller integer")),
            _ => Err(start.expected("an integer")),
        }
    }

    /// The string that follows, if one does. LLVM writes bytes beyond ASCII in octal.
    pub fn string(&mut self) -> Option<String> {
        let mut rest = self.token.strip_prefix('"')?.strip_suffix('"')?.as_bytes();
        self.advance();
        let mut bytes = Vec::new();
        loop {
            let (byte, after) = match rest {
                [] => return Some(String::from_utf8_lossy(&bytes).into()),
                [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                    ((a & 7) << 6 | (b & 7) << 3 | c & 7, after)
                }
                [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
            };
            bytes.push(byte);
            rest = after;
        }
    }

    /// Items with commas between them.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Items, perhaps none, up to and including `close`.
    pub fn list<T>(&mut self, close: &str, item: impl FnMut(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let items = if self.token == close { Vec::new() } else { self.separated(item)? };
        self.expect(close)?;
        Ok(items)
    }

    /// Moves past the next `end`.
    pub fn skip_past(&mut self, end: &str) -> Result<(), Error> {
        while self.token != end && !self.token.is_empty() {
            self.advance();
        }
        self.expect(end)
    }
}
