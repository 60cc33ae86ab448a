//! How passes and steps are written.

use std::fmt;

/// A step as a person names it: `cse`, or `07-cse` as a dump is named.
#[derive(Clone, Debug)]
pub(crate) struct StepName {
    pub number: Option<usize>,
    pub name: String,
}

impl StepName {
    pub fn new(text: &str) -> Self {
        let text = [".mlir", ".ll", ".ptx"].iter().find_map(|extension| text.strip_suffix(extension)).unwrap_or(text);
        match text.split_once('-').and_then(|(number, name)| Some((number.parse().ok()?, name))) {
            Some((number, name)) => Self { number: Some(number), name: name.to_owned() },
            None => Self { number: None, name: text.to_owned() },
        }
    }

    pub fn fits(&self, number: usize, name: &str) -> bool {
        self.name == name && self.number.is_none_or(|own| own == number)
    }
}

impl fmt::Display for StepName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number.map_or(Ok(()), |number| write!(formatter, "{number:02}-"))?;
        formatter.write_str(&self.name)
    }
}

/// The `cse` of `func.func(cse{…})`.
pub(crate) fn pass_name(pass: &str) -> &str {
    let before_options = pass.split(['{', ')']).next().unwrap_or_default();
    before_options.rsplit('(').next().unwrap_or_default().trim()
}

/// The passes inside the outermost parentheses, each alone in the operations that it is nested in.
pub(crate) fn split_passes(pipeline: &str) -> Vec<String> {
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
                    let nested = anchors.iter().skip(1).rev();
                    passes.push(nested.fold(word.to_owned(), |inner, anchor| format!("{anchor}({inner})")));
                }
                anchors.truncate(anchors.len().saturating_sub(usize::from(letter == ')')));
            }
            _ => {}
        }
    }
    passes
}
