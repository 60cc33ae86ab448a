//! The files that clang read, and whether it would read the same again.
//!
//! Two things can change that: a header's contents, and a new file that hides a header from a folder that is searched
//! earlier. So an entry has a stamp of each header, and for each folder of the user's, which names of headers it held.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Component, Path, PathBuf},
    time::{Duration, SystemTime},
};

use kopt_frontends::clang::{SEARCH_VARIABLES, Stamp};
use kopt_lowering::cuda::Toolkit;
use serde::{Deserialize, Serialize};

use super::key::parts;
use crate::{Compilation, Options, Source};

/// These give a source what is in no header: the time, or a file that clang does not list.
const UNTRACKED: [&str; 6] = ["__DATE__", "__TIME__", "__TIMESTAMP__", "#embed", "# embed", "__has_embed"];

/// How deep under a searched folder a header may be hidden. It also ends a cycle of links.
const MAX_DEPTH: usize = 8;

/// A change this soon after another may leave the same stamp.
const SETTLING_TIME: Duration = Duration::from_millis(20);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Headers {
    /// The user's also have the hash of their contents, which are read again only if the stamp differs.
    files: Vec<(PathBuf, Stamp, Option<String>)>,
    /// Every part of a path that the source may have asked for.
    names: BTreeSet<String>,
    /// Each with those of the names that it holds. It is listed again unless it has this stamp.
    folders: Vec<(PathBuf, Option<Stamp>, Vec<String>)>,
}

impl Headers {
    pub fn are_unchanged(&self) -> bool {
        let is_same = |(path, stamp, hash): &(PathBuf, Stamp, Option<String>)| {
            Stamp::of(path) == Some(*stamp)
                || hash.as_ref().is_some_and(|hash| fs::read(path).is_ok_and(|bytes| hash_of(&bytes) == *hash))
        };
        let holds_same = |(path, stamp, held): &(PathBuf, Option<Stamp>, Vec<String>)| {
            stamp.is_some() && Stamp::of(path) == *stamp || self.names_in(path) == *held
        };
        self.files.iter().all(is_same) && self.folders.iter().all(holds_same)
    }

    fn names_in(&self, folder: &Path) -> Vec<String> {
        let listing = fs::read_dir(folder).into_iter().flatten();
        let names = listing.filter_map(|file| file.ok()?.file_name().into_string().ok());
        let mut held: Vec<_> = names.filter(|name| self.names.contains(name)).collect();
        held.sort();
        held
    }

    fn add_names(&mut self, path: &Path) {
        let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
        self.names.extend(names.map(|name| name.as_os_str().to_string_lossy().into_owned()));
    }

    /// Notes the files that a user's text asks about. Gives nothing if its meaning cannot be tracked.
    fn scan(&mut self, text: &[u8]) -> Option<()> {
        let text = String::from_utf8_lossy(text);
        for question in text.split("__has_include").skip(1) {
            let operand = question.trim_start_matches("_next").trim_start().strip_prefix('(');
            // Without an operand, it asks only whether the compiler has this feature.
            let Some(operand) = operand else { continue };
            self.add_names(Path::new(operand.trim_start().strip_prefix(['<', '"'])?.split(['>', '"']).next()?));
        }
        (!UNTRACKED.iter().any(|word| text.contains(word))).then_some(())
    }

    /// Gives nothing if a file that it holds has appeared since `start`, and so perhaps after clang looked.
    fn add_folder(&mut self, folder: PathBuf, depth: usize, start: SystemTime) -> Option<()> {
        let held = self.names_in(&folder);
        let stamp = Stamp::of(&folder).filter(|stamp| stamp.is_older_than(start - SETTLING_TIME));
        for path in held.iter().map(|name| folder.join(name)) {
            if !path.is_dir() {
                Stamp::of(&path).is_none_or(|stamp| stamp.is_older_than(start)).then_some(())?;
            } else if depth < MAX_DEPTH && !is_installed(&path) {
                self.add_folder(path, depth + 1, start)?;
            }
        }
        self.folders.push((folder, stamp, held));
        Some(())
    }

    /// Those of a compilation that began at `start`. Gives nothing if it may not repeat, as when a header changed while
    /// it ran.
    pub fn of(compilation: &Compilation, source: &Source, options: &Options, start: SystemTime) -> Option<Self> {
        let mut headers = Self::default();
        let sources: Vec<_> = parts(source).filter(|part| part.language.needs_clang()).collect();
        if sources.is_empty() {
            return Some(headers);
        }
        sources.iter().try_for_each(|source| headers.scan(&source.bytes))?;
        options.headers.iter().try_for_each(|(_, text)| headers.scan(text.as_bytes()))?;
        options.clang_arguments.iter().try_for_each(|word| headers.scan(word.as_encoded_bytes()))?;
        let mut folders = search_path(options);
        folders.extend(sources.iter().map(|source| folder_of(source.path.as_deref().unwrap_or(Path::new("")))));

        let toolkit = Toolkit::new(options.cuda_home.as_deref()).headers().ok();
        for path in compilation.headers.iter().chain(&compilation.system_headers).collect::<BTreeSet<_>>() {
            let mut hash = None;
            if !is_installed(path) && !toolkit.as_ref().is_some_and(|toolkit| path.starts_with(toolkit)) {
                let bytes = fs::read(path).ok()?;
                headers.scan(&bytes)?;
                folders.insert(folder_of(path));
                hash = Some(hash_of(&bytes));
            }
            headers.add_names(path);
            headers.files.push((path.clone(), Stamp::of(path).filter(|stamp| stamp.is_older_than(start))?, hash));
        }
        folders.into_iter().try_for_each(|folder| headers.add_folder(folder, 0, start))?;
        Some(headers)
    }
}

/// The folders of `-I`, and of the environment.
fn search_path(options: &Options) -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::new();
    let mut words = options.clang_arguments.iter();
    while let Some(word) = words.next() {
        match word.to_string_lossy().strip_prefix("-I") {
            Some("") => folders.extend(words.next().map(PathBuf::from)),
            joined => folders.extend(joined.map(PathBuf::from)),
        }
    }
    for list in SEARCH_VARIABLES.into_iter().filter_map(env::var_os) {
        folders.extend(env::split_paths(&list).map(|folder| Path::new(".").join(folder)));
    }
    folders
}

/// Whether it belongs to the system or its compilers.
fn is_installed(path: &Path) -> bool {
    ["/usr/include", "/usr/lib", "/usr/lib64", "/usr/bin", "/lib", "/bin"].iter().any(|root| path.starts_with(root))
}

fn folder_of(file: &Path) -> PathBuf {
    Path::new(".").join(file.parent().unwrap_or(file))
}

fn hash_of(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].to_owned()
}
