//! The name of an entry: a hash of the sources, the options, and which kopt and which tools compile them.

use std::{
    env, fs, iter,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use kopt_frontends::{
    clang::{SEARCH_VARIABLES, Stamp},
    tools::{self, Libclc},
};
use kopt_lowering::cuda::Toolkit;

use crate::{Language, Options, Pipeline, Source};

/// The program or library that holds this code. A version number would not tell two builds apart.
static BUILD: LazyLock<Option<Stamp>> = LazyLock::new(|| {
    let (here, maps) = ((Key::of as *const ()).addr(), fs::read("/proc/self/maps").ok()?);
    String::from_utf8_lossy(&maps).lines().find_map(|line| {
        let (start, end) = line.split_once(' ')?.0.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        // If it has been replaced since it was loaded, its name ends in `(deleted)`, and so there is no stamp.
        range.contains(&here).then(|| Stamp::of(Path::new(&line[line.find('/')?..])))?
    })
});

pub(super) struct Key(pub blake3::Hash);

/// A source, and those that it is linked with.
pub(super) fn parts(source: &Source) -> impl Iterator<Item = &Source> {
    iter::once(source).chain(&source.others)
}

impl Key {
    /// There is none if this build of kopt cannot be identified.
    pub fn of(source: &Source, options: &Options) -> Option<Self> {
        let mut hasher = blake3::Hasher::new();
        let mut add = |bytes: &[u8]| _ = hasher.update(&bytes.len().to_le_bytes()).update(bytes);
        // Every option counts, and so will any new one, but for those that cannot change the output.
        let shaping = Options { cache: None, threads: 0, isolation: None, is_last: false, ..options.clone() };
        add(format!("{} {:?} {shaping:?}", env!("CARGO_PKG_VERSION"), (*BUILD)?).as_bytes());
        for part in parts(source) {
            add(format!("{:?}", (part.language, &part.name, &part.path)).as_bytes());
            add(&part.bytes);
        }
        for tool in tools_for(source, options) {
            add(format!("{:?}", tool.map(|path| (Stamp::of(&path), path))).as_bytes());
        }
        if parts(source).any(|part| part.language.needs_clang()) {
            add(format!("{:?}", SEARCH_VARIABLES.map(env::var_os)).as_bytes());
        }
        Some(Self(hasher.finalize()))
    }

    /// That of a precompiled header, from clang's own key for it.
    pub fn of_precompiled(key: &[u8]) -> Option<Self> {
        let build = format!("precompiled {:?} ", (*BUILD)?);
        Some(Self(blake3::Hasher::new().update(build.as_bytes()).update(key).finalize()))
    }
}

/// Each tool that the compilation may use, if it is there.
fn tools_for(source: &Source, options: &Options) -> Vec<Option<PathBuf>> {
    let toolkit = Toolkit::new(options.cuda_home.as_deref());
    let has = |language| parts(source).any(|part| part.language == language);
    let mut found = vec![toolkit.libdevice_path().ok()];
    if let Ok(Libclc::File(path)) = tools::libclc(options.libclc.as_deref()) {
        found.push(Some(path));
    }
    found.extend(has(Language::Cuda).then(|| toolkit.headers().ok()));
    found.extend((options.pipeline == Pipeline::SpmdToCubin).then(|| toolkit.ptxas().ok()));
    found
}
