//! The cache's folder: a file for each key, in one of 16 shards.
//!
//! There are no locks. A file appears whole, by renaming, and starts with a checksum of its key and contents, so one
//! that is damaged or misplaced is a miss. Each shard keeps to its share of the size, so a write lists only that one.

use std::{
    fs::{self, DirBuilder, File, Metadata},
    io::{self, Read, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
    time::SystemTime,
};

use rustix::{
    fs::{Mode, OFlags},
    process::geteuid,
};

use super::{Cache, key::Key};

/// One for each first digit of a key.
const SHARDS: u64 = 16;

/// A file takes a whole number of these on the disk.
const BLOCK_BYTES: u64 = 4096;

/// Starts the name of a file that is being written.
const PARTIAL: &str = "kopt-partial-";

pub(super) struct Store<'c> {
    folder: &'c Path,
    shard_bytes: u64,
}

impl<'c> Store<'c> {
    pub fn open(cache: &'c Cache) -> io::Result<Self> {
        make_private(&cache.folder)?;
        Ok(Self { folder: &cache.folder, shard_bytes: cache.max_bytes / SHARDS })
    }

    pub fn read(&self, key: &Key) -> Option<Vec<u8>> {
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NOFOLLOW | OFlags::NONBLOCK;
        let mut file = File::from(rustix::fs::open(self.path(key), flags, Mode::empty()).ok()?);
        file.metadata().ok().filter(|it| it.is_file() && is_private(it) && it.len() <= self.shard_bytes)?;
        let (mut sum, mut bytes) = ([0; blake3::OUT_LEN], Vec::new());
        file.read_exact(&mut sum).and_then(|()| file.read_to_end(&mut bytes)).ok()?;
        // Eviction goes by this time. A cache that is mounted read-only still serves.
        _ = file.set_modified(SystemTime::now());
        (checksum(key, &bytes) == sum).then_some(bytes)
    }

    /// An entry that is larger than a shard is left out.
    pub fn write(&self, key: &Key, bytes: &[u8]) -> io::Result<()> {
        if size_on_disk((blake3::OUT_LEN + bytes.len()) as u64) > self.shard_bytes {
            return Ok(());
        }
        let shard = self.shard(key);
        make_private(&shard)?;
        let written = tempfile::Builder::new().prefix(PARTIAL).tempfile_in(&shard).and_then(|mut file| {
            file.write_all(checksum(key, bytes).as_bytes())?;
            file.write_all(bytes)?;
            file.as_file().set_modified(SystemTime::now())?;
            Ok(file.persist(self.path(key))?)
        });
        match written.and_then(|_| self.evict(&shard)) {
            // Another process has evicted it already, or the user has cleared the cache.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        }
    }

    /// Removes the files that were used least recently, until the rest fit. It touches no file that is not kopt's.
    fn evict(&self, shard: &Path) -> io::Result<()> {
        let describe = |file: io::Result<fs::DirEntry>| {
            let file = file.ok().filter(|file| file.file_name().to_str().is_some_and(is_own_name))?;
            let metadata = file.metadata().ok()?;
            Some((metadata.modified().ok()?, size_on_disk(metadata.len()), file.path()))
        };
        let mut files: Vec<_> = fs::read_dir(shard)?.filter_map(describe).collect();
        files.sort();
        let mut total = 0;
        for (_, size, path) in files.into_iter().rev() {
            total += size;
            if total > self.shard_bytes {
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    fn shard(&self, key: &Key) -> PathBuf {
        self.folder.join(&key.0.to_hex()[..1])
    }

    fn path(&self, key: &Key) -> PathBuf {
        self.shard(key).join(key.0.to_hex().as_str())
    }
}

fn is_own_name(name: &str) -> bool {
    name.starts_with(PARTIAL) || blake3::Hash::from_hex(name).is_ok()
}

fn size_on_disk(length: u64) -> u64 {
    length.next_multiple_of(BLOCK_BYTES)
}

fn checksum(key: &Key, bytes: &[u8]) -> blake3::Hash {
    blake3::keyed_hash(key.0.as_bytes(), bytes)
}

/// Whoever can write the cache chooses the code that its user runs.
fn is_private(metadata: &Metadata) -> bool {
    metadata.uid() == geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

fn make_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    if is_private(&fs::metadata(folder)?) {
        Ok(())
    } else {
        Err(io::Error::other("another user owns it or may write it"))
    }
}
