//! Passes that remove, move and merge accesses.

pub(crate) mod forwarding;
pub(crate) mod merge_branches;
pub(crate) mod merge_stores;
pub(crate) mod read_only;
pub(crate) mod sroa;
pub(crate) mod version_alignment;
