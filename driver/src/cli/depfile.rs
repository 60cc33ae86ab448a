//! `-MD`: a rule for make or ninja that lists the files that an output was made from.

use std::{
    ffi::OsString,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use indexmap::IndexSet;

// These are spelt with one dash, as in gcc; see `as_long_flag`.
#[derive(clap::Args)]
pub(super) struct DepfileFlags {
    /// Also -MD: write a depfile for make or ninja, named as the output with the extension .d
    #[arg(long = "MD", alias = "MMD", requires = "output", conflicts_with = "split_input_file")]
    is_wanted: bool,
    /// Also -MF: the depfile's name
    #[arg(long = "MF", value_name = "FILE", requires = "is_wanted")]
    file: Option<PathBuf>,
    /// Also -MT: the rule's target [default: the output]
    #[arg(long = "MT", value_name = "TARGET", requires = "is_wanted")]
    target: Option<OsString>,
    /// Also -MP: add an empty rule for each header, so that make goes on when one is deleted
    #[arg(long = "MP", requires = "is_wanted")]
    has_phony_rules: bool,
}

/// The spelling that clap reads, if `word` is one of these flags.
pub(super) fn as_long_flag(word: &str) -> Option<String> {
    match word.split_at_checked(3)? {
        ("-MD" | "-MP" | "-MF" | "-MT", "") | ("-MM", "D") => Some(format!("-{word}")),
        (flag @ ("-MF" | "-MT"), value) => Some(format!("-{flag}={value}")),
        _ => None,
    }
}

impl DepfileFlags {
    /// Where the depfile for `output` goes, if one is wanted.
    pub fn path(&self, output: Option<&Path>) -> Option<PathBuf> {
        output.filter(|_| self.is_wanted).map(|output| self.file.clone().unwrap_or_else(|| output.with_extension("d")))
    }

    pub fn rule(&self, output: &Path, input: Option<&Path>, headers: &[PathBuf]) -> Vec<u8> {
        let target = self.target.as_ref().map_or_else(|| escaped(output), |target| target.as_bytes().to_vec());
        let headers: IndexSet<_> =
            headers.iter().map(|header| escaped(header.strip_prefix(".").unwrap_or(header))).collect();
        let words: Vec<_> =
            [[&target[..], b":"].concat()].into_iter().chain(input.map(escaped)).chain(headers.clone()).collect();
        let phony = headers.iter().filter(|_| self.has_phony_rules).flat_map(|header| [&header[..], b":\n"].concat());
        words.join(&b' ').into_iter().chain([b'\n']).chain(phony).collect()
    }
}

fn escaped(path: &Path) -> Vec<u8> {
    let escape = |&byte: &u8| match byte {
        b' ' | b'\t' | b'#' | b':' => vec![b'\\', byte],
        b'$' => b"$$".to_vec(),
        _ => vec![byte],
    };
    path.as_os_str().as_bytes().iter().flat_map(escape).collect()
}
