//! A precompiled header with what it was made from, and its bytes for a store.

use std::{
    hash::BuildHasher,
    path::{Path, PathBuf},
    time::SystemTime,
};

use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::{ROOT, Stamp, ffi::Results, files::Files};

/// A smaller one is made as quickly as it is read.
const MIN_STORED_BYTES: usize = 512 << 10;

/// Keeps precompiled headers from one process to the next. clang trusts them, so it must give back only the bytes that
/// this same build has written under the key.
pub trait Store {
    /// What was written under this key, if it is still there.
    fn read(&self, key: &[u8]) -> Option<Vec<u8>>;

    /// Keeps the bytes, if it can.
    fn write(&self, key: &[u8], bytes: &[u8]);
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Precompiled {
    /// The identifiers that a macro could have replaced.
    pub identifiers: FxHashSet<String>,
    /// What `#include` and `__has_include` asked for, in order.
    pub sought_names: Vec<PathBuf>,
    /// A file that changed while it was read has no stamp.
    headers: Vec<(PathBuf, Option<Stamp>)>,
    /// Of the contents. One that is built on this header fits no other.
    pub hash: u64,
    /// There are none if clang had a message, or read a header of the user's.
    #[serde(skip)]
    pub contents: Option<Vec<u8>>,
}

impl Precompiled {
    /// That of a run which began at `start`.
    pub fn new(results: Results, files: &Files<'_>, start: SystemTime) -> Self {
        let is_clean = results.messages.is_empty() && results.user_headers.iter().all(|it| it.starts_with(ROOT));
        let stamped = |path: PathBuf| {
            let stamp = Stamp::of(&path).filter(|stamp| stamp.is_older_than(start));
            (path, stamp)
        };
        let headers = files.on_disk([results.user_headers, results.system_headers].concat());
        Self {
            identifiers: results.identifiers,
            sought_names: results.sought_names.into_iter().collect(),
            headers: headers.into_iter().map(stamped).collect(),
            hash: FxBuildHasher.hash_one(&results.output),
            contents: results.output.filter(|_| is_clean),
        }
    }

    /// The files of the disk that it holds.
    pub fn headers(&self) -> impl Iterator<Item = &Path> {
        self.headers.iter().map(|(path, _)| path.as_path())
    }

    pub fn is_fresh(&self) -> bool {
        self.headers.iter().all(|(path, stamp)| stamp.is_some() && Stamp::of(path) == *stamp)
    }

    /// Stores it as the contents, and then one line of JSON.
    pub fn save(&self, store: &dyn Store, key: &[u8]) {
        let contents = self.contents.as_deref().filter(|contents| contents.len() >= MIN_STORED_BYTES);
        if let (Some(contents), Ok(description)) = (contents, serde_json::to_vec(self)) {
            store.write(key, &[contents, &description].join(&b'\n'));
        }
    }

    /// The one that is stored, unless a header has changed since.
    pub fn load(store: &dyn Store, key: &[u8]) -> Option<Self> {
        let mut bytes = store.read(key)?;
        let end = bytes.iter().rposition(|&byte| byte == b'\n')?;
        let description: Self = serde_json::from_slice(&bytes[end..]).ok().filter(Self::is_fresh)?;
        bytes.truncate(end);
        Some(Self { contents: Some(bytes), ..description })
    }
}
