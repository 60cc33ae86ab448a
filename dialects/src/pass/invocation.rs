//! A pass with its options, as a pipeline lists it.

use std::fmt;

use super::{Pass, Work};

/// One run of a pass. It displays in MLIR's notation, as `name{option=value}`.
#[derive(Clone, Debug, PartialEq)]
pub enum Invocation {
    /// A pass that kopt chose.
    Typed(&'static Pass, Vec<(&'static str, String)>),
    /// A pass as a user or a dump wrote it, for MLIR to parse.
    Text(String),
}

impl Pass {
    /// A run of it with one option.
    pub fn with(&'static self, option: &'static str, value: impl ToString) -> Invocation {
        debug_assert!(self.options.contains(&option), "{} has no option '{option}'", self.name);
        Invocation::Typed(self, vec![(option, value.to_string())])
    }
}

impl From<&'static Pass> for Invocation {
    fn from(pass: &'static Pass) -> Self {
        Self::Typed(pass, Vec::new())
    }
}

impl Invocation {
    /// The same run with one more option.
    pub fn and(mut self, option: &'static str, value: impl ToString) -> Self {
        if let Self::Typed(_, options) = &mut self {
            options.push((option, value.to_string()));
        }
        self
    }

    /// The pass's name: the `cse` of `func.func(cse{…})`.
    pub fn name(&self) -> &str {
        match self {
            Self::Typed(pass, _) => pass.name,
            Self::Text(text) => {
                let before_options = text.split(['{', ')']).next().unwrap_or_default();
                before_options.rsplit('(').next().unwrap_or_default().trim()
            }
        }
    }

    /// Whether it runs this pass.
    pub fn is(&self, pass: &Pass) -> bool {
        match self {
            Self::Typed(own, _) => *own == pass,
            Self::Text(_) => self.name() == pass.name,
        }
    }

    /// Splits a pipeline's text into single passes, each with its own nesting. `builtin.module(func.func(a,b))` gives
    /// `func.func(a)` and `func.func(b)`.
    pub fn split(pipeline: &str) -> Vec<Self> {
        let (mut passes, mut anchors) = (Vec::new(), Vec::new());
        let (mut start, mut braces, mut quote) = (0, 0_usize, None);
        for (position, letter) in pipeline.char_indices() {
            match letter {
                _ if quote.is_some() => quote = quote.filter(|&opening| opening != letter),
                '"' | '\'' => quote = Some(letter),
                '{' => braces += 1,
                '}' => braces = braces.saturating_sub(1),
                '(' | ',' | ')' if braces == 0 => {
                    let word = pipeline[start..position].trim();
                    start = position + 1;
                    if letter == '(' {
                        anchors.push(word);
                    } else if !word.is_empty() {
                        let nest = |inner, anchor| format!("{anchor}({inner})");
                        passes.push(Self::Text(anchors.iter().skip(1).rev().fold(word.to_owned(), nest)));
                    }
                    anchors.truncate(anchors.len().saturating_sub(usize::from(letter == ')')));
                }
                _ => {}
            }
        }
        passes
    }
}

impl fmt::Display for Invocation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (pass, options) = match self {
            Self::Typed(pass, options) => (pass, options),
            Self::Text(text) => return formatter.write_str(text),
        };
        let option = |(name, value): &(&str, String)| {
            let is_word = value.bytes().all(|letter| letter.is_ascii_alphanumeric());
            if is_word { format!("{name}={value}") } else { format!("{name}={value:?}") }
        };
        let options: Vec<_> = options.iter().map(option).collect();
        let braced = if options.is_empty() { String::new() } else { format!("{{{}}}", options.join(" ")) };
        match pass.work {
            Work::Upstream { anchor: Some(anchor) } => write!(formatter, "{anchor}({}{braced})", pass.name),
            _ => write!(formatter, "{}{braced}", pass.name),
        }
    }
}
