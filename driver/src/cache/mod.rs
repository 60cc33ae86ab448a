//! The compile cache on disk.
//!
//! A compilation is found in two steps. Its [key](key) holds all that is known before clang runs. The entry under that
//! key lists the [headers](headers) that clang then read, and is a hit only if they are unchanged.

mod entry;
mod headers;
mod key;
mod store;

use std::{
    env,
    path::{Path, PathBuf},
    time::SystemTime,
};

use kopt_frontends::{clang, tools};

use self::{headers::Headers, key::Key, store::Store};
use crate::{Compilation, Diagnostic, Options, Pipeline, Severity, Source};

const DEFAULT_MAX_BYTES: u64 = 512 << 20;

/// A folder that keeps compilations from one process to the next. Any number of processes may share it.
///
/// ```
/// use kopt::{Cache, Language, Options, Source};
///
/// let scratch = tempfile::tempdir()?;
/// let mut options = Options::default();
/// options.cache = Some(Cache::new(scratch.path().join("cache")));
/// let source = Source::text("kernel void one(global int *x) { *x = 1; }", Language::OpenCl);
/// assert!(!kopt::compile(&source, &options).is_cached);
/// assert!(kopt::compile(&source, &options).is_cached);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cache {
    /// It is made if need be. One that another user owns or may write is not used, with a warning.
    pub folder: PathBuf,
    /// The most that its entries may take. Those that were used least recently go first.
    pub max_bytes: u64,
}

/// Why the environment gives no [`Cache`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CacheError {
    /// Nothing names a folder.
    #[error("the cache needs a folder, but none of KOPT_CACHE_DIR, XDG_CACHE_HOME and HOME is set")]
    NoFolder,
    /// `KOPT_CACHE_MEGABYTES` holds this.
    #[error("KOPT_CACHE_MEGABYTES must be a whole number, not '{0}'")]
    Size(String),
}

impl Cache {
    /// A cache of 512 MB in this folder.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), max_bytes: DEFAULT_MAX_BYTES }
    }

    /// The cache in `folder`, or else in `$KOPT_CACHE_DIR`, `$XDG_CACHE_HOME/kopt` or `~/.cache/kopt`, of
    /// `$KOPT_CACHE_MEGABYTES` if that is set.
    pub fn from_environment(folder: Option<&Path>) -> Result<Self, CacheError> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let under = |name, rest| Some(Path::new(&variable(name)?).join(rest));
        let folder = (folder.map(PathBuf::from))
            .or_else(|| variable("KOPT_CACHE_DIR").map(PathBuf::from))
            .or_else(|| under("XDG_CACHE_HOME", "kopt"))
            .or_else(|| under("HOME", ".cache/kopt"));
        let mut cache = Self::new(folder.ok_or(CacheError::NoFolder)?);
        if let Some(size) = variable("KOPT_CACHE_MEGABYTES") {
            let size = size.to_string_lossy();
            let megabytes: u64 = size.parse().map_err(|_| CacheError::Size(size.into_owned()))?;
            cache.max_bytes = megabytes.saturating_mul(1 << 20);
        }
        Ok(cache)
    }
}

/// The cache, as a place for what clang precompiles. One that cannot be used gets its warning elsewhere.
pub(crate) struct PrecompiledHeaders<'c>(pub &'c Cache);

impl clang::Store for PrecompiledHeaders<'_> {
    fn read(&self, key: &[u8]) -> Option<Vec<u8>> {
        Store::open(self.0).ok()?.read(&Key::of_precompiled(key)?)
    }

    fn write(&self, key: &[u8], bytes: &[u8]) {
        if let (Ok(store), Some(key)) = (Store::open(self.0), Key::of_precompiled(key)) {
            _ = store.write(&key, bytes);
        }
    }
}

/// What the cache of `options` has for this source, or else what `compile` gives, which it then keeps.
pub(crate) fn get_or_compile(
    source: &Source,
    options: &Options,
    compile: impl FnOnce(&Options) -> Compilation,
) -> Compilation {
    let cache = options.cache.as_ref().filter(|_| is_cacheable(options));
    let Some((cache, key)) = cache.and_then(|cache| Some((cache, Key::of(source, options)?))) else {
        return compile(options);
    };
    let with_warning = |mut compilation: Compilation, error| {
        let message = format!("the cache in {} is not used: {error}", cache.folder.display());
        compilation.diagnostics.push(Diagnostic::new(Severity::Warning, None, message));
        compilation
    };
    let store = match Store::open(cache) {
        Ok(store) => store,
        Err(error) => return with_warning(compile(options), error),
    };
    let found = store.read(&key).and_then(|bytes| entry::decode(&bytes));
    if let Some((compilation, _)) = found.filter(|(_, headers)| headers.are_unchanged()) {
        return compilation;
    }

    let start = SystemTime::now();
    let mut compilation = compile(options);
    let has_errors = compilation.diagnostics.iter().any(|it| it.severity == Severity::Error);
    let headers = (compilation.output.is_some() && !has_errors)
        .then(|| Headers::of(&compilation, source, options, start))
        .flatten();
    compilation.system_headers.clear();
    match headers.and_then(|headers| entry::encode(&compilation, headers)).map(|bytes| store.write(&key, &bytes)) {
        Some(Err(error)) => with_warning(compilation, error),
        _ => compilation,
    }
}

/// A host's passes are code that no key can hold, and native code depends on the processor. Entries hold no remarks.
/// A clang that is named does not list the system's headers.
fn is_cacheable(options: &Options) -> bool {
    tools::clang(options.clang.as_deref()).is_none()
        && options.passes_after.is_empty()
        && options.pipeline != Pipeline::SpmdToHost
        && !options.remarks
}
