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
    pub fn find(&self, path: &Path) -> Entry<'f> {
        let path = path.strip_prefix(".").unwrap_or(path);
        if let Some((_, contents)) = self.0.iter().find(|(own, _)| *own == path) {
            return Entry::File(contents);
        }
        if let Ok(name) = path.strip_prefix(RESOURCES).and_then(|it| it.strip_prefix("include")) {
            return built_in(&name.to_string_lossy());
        }
        let mut paths = self.0.iter().map(|(own, _)| *own).chain([Path::new(RESOURCES)]);
        match path.parent() {
            Some(_) if paths.any(|own| own.starts_with(path)) => Entry::Folder,
            _ if path.starts_with(ROOT) => Entry::Missing,
            _ => Entry::Elsewhere,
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

fn built_in(name: &str) -> Entry<'static> {
    let first_from = |start: &str| BUILT_IN.get(BUILT_IN.partition_point(|(own, _)| *own < start));
    let folder = format!("{name}/");
    match first_from(name) {
        Some((own, contents)) if *own == name => Entry::File(contents),
        _ if name.is_empty() || first_from(&folder).is_some_and(|(own, _)| own.starts_with(&folder)) => Entry::Folder,
        _ => Entry::Missing,
    }
}
