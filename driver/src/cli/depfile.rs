//! `-MD`: a rule for make or ninja that lists the files that an output was made from.

use std::{
    ffi::OsString,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use super::output;
use crate::{Language, Options, Source};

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

/// A depfile that waits for the compilation to succeed.
pub(super) struct Depfile {
    path: PathBuf,
    draft: NamedTempFile,
}

impl DepfileFlags {
    /// Only clang knows the headers, so this has `options` ask it for the rule.
    pub fn start(
        &self,
        source: &Source,
        output: Option<&Path>,
        options: &mut Options,
    ) -> Result<Option<Depfile>, String> {
        let Some(output) = output.filter(|_| self.is_wanted) else { return Ok(None) };
        let failure = |error| format!("cannot write a temporary file: {error}");
        let draft = NamedTempFile::new().map_err(failure)?;
        let target = self.target.as_ref().map_or_else(|| escaped(output), |target| target.as_bytes().to_vec());
        if source.language == Language::OpenCl {
            let target = std::ffi::OsStr::from_bytes(&target).into();
            options.clang_arguments.extend(["-MMD".into(), "-MF".into(), draft.path().into(), "-MT".into(), target]);
            options.clang_arguments.extend(self.has_phony_rules.then(|| "-MP".into()));
        } else {
            let input = source.path.as_deref().map(escaped).unwrap_or_default();
            fs::write(&draft, [&target[..], b": ", &input, b"\n"].concat()).map_err(failure)?;
        }
        Ok(Some(Depfile { path: self.file.clone().unwrap_or_else(|| output.with_extension("d")), draft }))
    }
}

impl Depfile {
    pub fn finish(self) -> Result<(), String> {
        let rule = fs::read(&self.draft).map_err(|error| format!("clang left no list of headers: {error}"))?;
        output::write(Some(&self.path), &rule)
    }
}

fn escaped(path: &Path) -> Vec<u8> {
    let escape = |&byte: &u8| match byte {
        b' ' | b'\t' | b'#' => vec![b'\\', byte],
        b'$' => b"$$".to_vec(),
        _ => vec![byte],
    };
    path.as_os_str().as_bytes().iter().flat_map(escape).collect()
}
