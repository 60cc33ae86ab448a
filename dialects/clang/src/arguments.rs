//! From the arguments of the `clang` command to those of the compiler proper, `clang -cc1`.

use std::{
    borrow::Cow,
    env,
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    ffi,
    files::{RESOURCES, ROOT},
    recent::Recent,
};

/// The variables from which the driver takes folders of headers.
pub const SEARCH_VARIABLES: [&str; 3] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"];

/// A `-D` or `-U`, as one word.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Macro(OsString);

impl Macro {
    pub fn name(&self) -> Cow<'_, str> {
        let text = self.0.as_bytes()[2..].trim_ascii_start();
        let is_of_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_$".contains(byte) || !byte.is_ascii();
        String::from_utf8_lossy(&text[..text.iter().take_while(is_of_name).count()])
    }
}

/// The arguments that often change from one source to the next, apart from the rest.
#[derive(Default)]
pub(crate) struct Arguments {
    pub macros: Vec<Macro>,
    /// Those of `-I`.
    pub folders: Vec<PathBuf>,
    pub rest: Vec<OsString>,
}

impl Arguments {
    pub fn split(words: &[OsString]) -> Self {
        let (mut split, mut words) = (Self::default(), words.iter());
        while let Some(word) = words.next() {
            let (flag, joined) = word.as_bytes().split_at(word.len().min(2));
            let mut value =
                || if joined.is_empty() { words.next().cloned() } else { Some(OsStr::from_bytes(joined).into()) };
            match flag {
                b"-D" | b"-U" => {
                    let text = value().filter(|text| !text.is_empty()).unwrap_or(" ".into());
                    split.macros.push(Macro([OsStr::from_bytes(flag), &text].into_iter().collect()));
                }
                b"-I" => split.folders.extend(value().map(PathBuf::from)),
                _ if word == "-Xclang" => split.rest.extend([word].into_iter().chain(words.next()).cloned()),
                _ => split.rest.push(word.clone()),
            }
        }
        split
    }
}

/// What the driver makes of some arguments. It searches for GCC's headers, which takes longer than a small kernel.
pub(crate) struct Plan {
    key: (Vec<OsString>, [Option<OsString>; SEARCH_VARIABLES.len()]),
    /// There are none if the arguments are refused.
    pub words: Vec<OsString>,
    pub messages: String,
}

impl Plan {
    pub fn of(arguments: &[OsString]) -> Arc<Self> {
        static PLANS: Recent<Plan> = Recent::new(64, |_| 1);
        let key = (arguments.to_vec(), SEARCH_VARIABLES.map(env::var_os));
        PLANS.find(|plan| plan.key == key).unwrap_or_else(|| {
            let program = format!("{ROOT}/bin/clang");
            let first = [&program, "--no-default-config", "-fno-color-diagnostics", "-resource-dir", RESOURCES];
            let words = [&first.map(OsString::from), arguments, &["-o", "-", "-"].map(OsString::from)].concat();
            let results = ffi::plan(&words);
            PLANS.add(Self { key, words: results.words, messages: results.messages })
        })
    }

    /// The folders that the environment names.
    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.key.1.iter().flatten().flat_map(env::split_paths).map(|folder| Path::new(".").join(folder))
    }

    /// The whole command, for a source and perhaps a precompiled header.
    pub fn command(
        &self,
        source: &Path,
        folders: &[PathBuf],
        header: Option<&Path>,
        macros: &[Macro],
    ) -> Vec<OsString> {
        // They come before those of `CPATH`.
        let mut words: Vec<_> = folders.iter().flat_map(|folder| ["-I".into(), folder.into()]).collect();
        words.extend(self.words.iter().cloned());
        words.extend(source.file_name().into_iter().flat_map(|name| ["-main-file-name".into(), name.into()]));
        words.extend(header.into_iter().flat_map(|path| ["-include-pch".into(), path.into()]));
        words.extend(macros.iter().map(|it| it.0.clone()));
        words
    }
}
