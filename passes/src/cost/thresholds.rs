//! Profitability thresholds: the gain, by the cost model, that justifies more code or more registers.

/// An entry must bring the cost down to this fraction of the general entry's.
pub(crate) const WORTH_AN_ENTRY: f64 = 0.9;

/// A larger coarsening factor must bring the cost down to this fraction, since it costs registers and parallelism.
pub(crate) const WORTH_MORE_INSTANCES: f64 = 0.94;

/// An entry's assumption is dropped if that multiplies the cost by at most this.
pub(crate) const NOT_WORTH_AN_ASSUMPTION: f64 = 1.03;

/// The register limit of a coarsened thread. More would cut occupancy to a third or less.
pub(crate) const MAX_REGISTERS: u64 = 96;

/// The register limit of a register tile or a deep batch, which hide latency without many warps.
pub(crate) const MAX_TILE_REGISTERS: u32 = 160;

/// A further entry must bring the modelled time of some launch down to this fraction of the best so far.
pub(crate) const WORTH_ANOTHER_ENTRY: f64 = 0.93;

/// An entry that must fit any block size gets 64 registers per instance, and would spill above this estimate.
pub(crate) const MAX_REGISTERS_IN_ANY_BLOCK: u64 = 48;

/// Code that costs no more than this is versioned for any gain.
pub(crate) const SMALL_COPY: f64 = 48.0;

/// Other code is versioned only if that saves this fraction of its cost.
pub(crate) const WORTH_A_COPY: f64 = 0.125;
