//! The source files that locations name.

use std::fs;

use serde::Serialize;

use crate::{Language, Place, Source};

/// A larger file that a location names is left out. The input never is.
const MAX_BYTES: u64 = 4 << 20;

/// A line of source: the file's position in [`Files`], and the line's number.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Origin(usize, usize);

/// The input, and then the other files in the order that they were met.
#[derive(Serialize)]
pub(super) struct Files(Vec<File>);

#[derive(Serialize)]
struct File {
    name: String,
    language: &'static str,
    /// Absent if it cannot be read, or is not text.
    text: Option<String>,
}

impl Files {
    pub fn new(source: &Source) -> Self {
        Self(vec![File::new(&source.name, Some(source.language), Some(&source.bytes))])
    }

    /// Line 0 stands for no line.
    pub fn origin(&mut self, name: &str, line: usize) -> Option<Origin> {
        if line == 0 {
            return None;
        }
        let known = self.0.iter().position(|file| without_dot(&file.name) == without_dot(name));
        let position = known.unwrap_or_else(|| {
            let is_small_file = fs::metadata(name).is_ok_and(|about| about.is_file() && about.len() <= MAX_BYTES);
            let bytes = is_small_file.then(|| fs::read(name).ok()).flatten();
            self.0.push(File::new(name, Language::of(name.as_ref()), bytes.as_deref()));
            self.0.len() - 1
        });
        Some(Origin(position, line))
    }

    pub fn origin_of(&mut self, place: Option<&Place>) -> Option<Origin> {
        place.and_then(|place| self.origin(&place.file, place.line))
    }
}

impl File {
    fn new(name: &str, language: Option<Language>, bytes: Option<&[u8]>) -> Self {
        let language = match language {
            Some(Language::Mlir) => "mlir",
            Some(Language::Llvm) => "ll",
            _ => "c",
        };
        let text = bytes.filter(|bytes| !bytes.contains(&0)).map(String::from_utf8_lossy);
        Self { name: name.to_owned(), language, text: text.map(|text| text.trim_start_matches('\u{feff}').to_owned()) }
    }
}

/// clang and LLVM put `./` before some names, and drop it from others.
fn without_dot(name: &str) -> &str {
    name.trim_start_matches("./")
}
