//! The files that are in memory.

use std::path::{Path, PathBuf};

use crate::File;

/// A folder that exists only in memory. Its `lib/clang/22/include` has clang's own headers.
pub const ROOT: &str = "/<kopt>";

pub(crate) const RESOURCES: &str = "/<kopt>/lib/clang/22";

/// clang's headers, sorted by name.
static BUILT_IN: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));

pub(crate) enum Entry<'f> {
    /// The disk may have it.
    Elsewhere,
    Missing,
    File(&'f [u8]),
    Folder,
}

/// These, and the built-in headers.
pub(crate) struct Files<'f>(pub &'f [File<'f>]);

impl<'f> Files<'f> {
    /// `path` is [`normal`], so bytes can be compared, which is much quicker than comparing paths.
    pub fn find(&self, path: &Path) -> Entry<'f> {
        let path = bytes(path);
        if let Some((_, contents)) = self.0.iter().find(|(own, _)| bytes(own) == path) {
            return Entry::File(contents);
        }
        if let Some(name) = below(path, RESOURCES.as_bytes()).and_then(|it| below(it, b"include")) {
            return built_in(&String::from_utf8_lossy(name));
        }
        let mut paths = self.0.iter().map(|(own, _)| bytes(own)).chain([RESOURCES.as_bytes()]);
        if !path.is_empty() && paths.any(|own| below(own, path).is_some()) {
            Entry::Folder
        } else if below(path, ROOT.as_bytes()).is_some() {
            Entry::Missing
        } else {
            Entry::Elsewhere
        }
    }

    /// Those of the paths that are not in memory.
    pub fn on_disk(&self, mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
        paths.retain(|path| matches!(self.find(&normal(path)), Entry::Elsewhere));
        paths
    }
}

/// A path with no `.`, and each `..` cancelled against the name before it.
pub fn normal(path: &Path) -> PathBuf {
    use std::path::Component::*;
    let mut parts = Vec::new();
    for part in path.components() {
        match (part, parts.last()) {
            (CurDir, _) => {}
            (ParentDir, Some(Normal(_))) => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.into_iter().collect()
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

/// The rest of `path`, if it is `folder` or lies in it.
fn below<'p>(path: &'p [u8], folder: &[u8]) -> Option<&'p [u8]> {
    let rest = path.strip_prefix(folder)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(b"/") }
}

fn built_in(name: &str) -> Entry<'static> {
    let first_from = |start: &str| BUILT_IN.get(BUILT_IN.partition_point(|(own, _)| *own < start));
    let folder = format!("{name}/");
    match first_from(name) {
        Some((own, contents)) if *own == name => Entry::File(contents),
        _ if name.is_empty() || first_from(&folder).is_some_and(|(own, _)| own.starts_with(&folder)) => Entry::Folder,
        _ => Entry::Missing,
    }
}
