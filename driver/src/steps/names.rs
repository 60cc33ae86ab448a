//! How steps are named.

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
