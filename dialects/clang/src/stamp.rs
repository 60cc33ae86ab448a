//! What tells, without reading a file, that it has not changed.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::Path,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

/// The coarsest clock of a file system: FAT's.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// A file's inode, size and time of last change. Unlike the time of modification, no program can set that back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(u64, u64, u64, u32);

impl Stamp {
    /// That of a file, if it exists.
    pub fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        Some(Self(file.ino(), file.size(), file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?))
    }

    /// Whether the last change surely came before `time`.
    pub fn is_older_than(self, time: SystemTime) -> bool {
        let Self(_, _, seconds, nanoseconds) = self;
        let margin = if nanoseconds == 0 { COARSE_TICK } else { Duration::ZERO };
        SystemTime::UNIX_EPOCH + Duration::new(seconds, nanoseconds) + margin < time
    }
}
