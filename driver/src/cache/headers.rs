//! The files that clang read, and whether it would read the same again.
//!
//! Two things can change that: a header's contents, and a new file that hides a header from a folder that is searched
//! earlier. So an entry has a hash of each header, and for each folder of the user's, which names of headers it held.

use std::{
    collections::BTreeSet,
    env, fs, io,
    path::{Component, Path, PathBuf},
    time::{Duration, SystemTime},
};

use kopt_dialects::process::SharedFile;
use kopt_lowering::cuda::Toolkit;
use serde::{Deserialize, Serialize};

use super::{
    key::{SEARCH_VARIABLES, parts},
    stamp::Stamp,
};
use crate::{Options, Source};

/// These give a source what is in no header: the time, or a file that clang does not list.
const UNTRACKED: [&str; 6] = ["__DATE__", "__TIME__", "__TIMESTAMP__", "#embed", "# embed", "__has_embed"];

/// How deep under a searched folder a header may be hidden. It also ends a cycle of links.
const MAX_DEPTH: usize = 8;

/// A change this soon after another may leave the same stamp.
const SETTLING_TIME: Duration = Duration::from_millis(20);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Headers {
    /// Each with the hash of its contents, which are read again only if the stamp differs.
    files: Vec<(PathBuf, Stamp, String)>,
    /// Every part of a path that the source may have asked for.
    names: BTreeSet<String>,
    /// Each with those of the names that it holds. It is listed again unless it has this stamp.
    folders: Vec<(PathBuf, Option<Stamp>, Vec<String>)>,
}

impl Headers {
    pub fn are_unchanged(&self) -> bool {
        let is_same = |(path, stamp, hash): &(PathBuf, Stamp, String)| {
            Stamp::of(path) == Some(*stamp) || fs::read(path).is_ok_and(|bytes| hash_of(&bytes) == *hash)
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
}

/// Has clang list every file that it reads, the system's too.
pub(super) struct Recorder {
    list: SharedFile,
    start: SystemTime,
}

impl Recorder {
    pub fn start() -> io::Result<Self> {
        Ok(Self { list: SharedFile::new(b"")?, start: SystemTime::now() })
    }

    pub fn added_to(&self, options: &Options) -> Options {
        let words = ["-sys-header-deps".into(), "-header-include-file".into(), self.list.path().into_os_string()];
        let mut options = options.clone();
        options.clang_arguments.extend(words.into_iter().flat_map(|word| ["-Xclang".into(), word]));
        options
    }

    /// Gives nothing if the compilation may not repeat, as when a header changed while it ran.
    pub fn finish(self, source: &Source, options: &Options) -> Option<Headers> {
        let mut headers = Headers::default();
        let sources: Vec<_> = parts(source).filter(|part| part.language.needs_clang()).collect();
        if sources.is_empty() {
            return Some(headers);
        }
        sources.iter().try_for_each(|source| headers.scan(&source.bytes))?;
        options.clang_arguments.iter().try_for_each(|word| headers.scan(word.as_encoded_bytes()))?;
        let mut folders = search_path(options);
        folders.extend(sources.iter().map(|source| folder_of(source.path.as_deref().unwrap_or(Path::new("")))));

        let toolkit = Toolkit::new(options.cuda_home.as_deref()).headers().ok();
        // clang reads a source's file for itself.
        for path in self.listed()?.into_iter().chain(sources.iter().filter_map(|source| source.path.clone())) {
            let bytes = fs::read(&path).ok()?;
            let stamp = Stamp::of(&path).filter(|stamp| stamp.is_older_than(self.start))?;
            if !is_installed(&path) && !toolkit.as_ref().is_some_and(|toolkit| path.starts_with(toolkit)) {
                headers.scan(&bytes)?;
                folders.insert(folder_of(&path));
            }
            headers.add_names(&path);
            headers.files.push((path, stamp, hash_of(&bytes)));
        }
        folders.into_iter().try_for_each(|folder| headers.add_folder(folder, 0, self.start))?;
        Some(headers)
    }

    /// The files in clang's list, less those that kopt gave it from memory.
    fn listed(&self) -> Option<BTreeSet<PathBuf>> {
        let list = fs::read_to_string(self.list.path()).ok()?;
        let files = list.lines().filter(|line| !line.starts_with("/proc/self/") && !line.starts_with("/<kopt>"));
        Some(files.map(|line| line.replace("\\\"", "\"").replace("\\\\", "\\").into()).collect())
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
