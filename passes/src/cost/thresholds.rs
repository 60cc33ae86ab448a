//! What a gain must reach, by the cost model, before a pass pays for it in code or registers.

/// An entry must bring the cost down to this share of the general entry's.
pub(crate) const WORTH_AN_ENTRY: f64 = 0.9;

/// More instances a thread must bring it down to this share, since they cost registers and parallelism.
pub(crate) const WORTH_MORE_INSTANCES: f64 = 0.94;

/// An entry's assumption is dropped if the cost without it is at most this share.
pub(crate) const NOT_WORTH_AN_ASSUMPTION: f64 = 1.03;

/// The most registers of a coarsened thread. More would leave a multiprocessor a third of its warps or fewer.
pub(crate) const MAX_REGISTERS: u64 = 96;

/// An entry that takes any block has 64 registers an instance, and would spill if its estimate were above this.
pub(crate) const MAX_REGISTERS_IN_ANY_BLOCK: u64 = 48;

/// Code that costs no more than this is versioned for any gain.
pub(crate) const SMALL_COPY: f64 = 48.0;

/// Other code is versioned only if that saves this share of its cost.
pub(crate) const WORTH_A_COPY: f64 = 0.125;
