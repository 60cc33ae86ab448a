//! The state of an `mbarrier`: 64 bits of shared memory, which are opaque to a kernel.

const COUNT_BITS: u32 = 20;
const COUNT_MASK: u64 = (1 << COUNT_BITS) - 1;

/// An `mbarrier`'s fields.
#[derive(Clone, Copy)]
pub struct Mbarrier {
    /// The arrivals that this phase still needs.
    pub pending: u64,
    /// The arrivals that each phase needs.
    pub expected: u64,
    /// The parity of the phase.
    pub phase: u64,
}

impl Mbarrier {
    /// The barrier that these bits hold.
    pub fn unpack(bits: u64) -> Self {
        Self { pending: bits & COUNT_MASK, expected: bits >> COUNT_BITS & COUNT_MASK, phase: bits >> 63 }
    }

    /// Its bits.
    pub fn pack(self) -> u64 {
        self.pending & COUNT_MASK | (self.expected & COUNT_MASK) << COUNT_BITS | self.phase << 63
    }

    /// Expects fewer arrivals from the next phase on.
    pub fn expect_fewer(self, count: u64) -> Self {
        Self { expected: self.expected.saturating_sub(count & COUNT_MASK), ..self }
    }

    /// Counts arrivals. The last one starts the next phase.
    pub fn arrive(self, count: u64) -> Self {
        match self.pending.saturating_sub(count & COUNT_MASK) {
            0 => Self { pending: self.expected, phase: self.phase ^ 1, ..self },
            pending => Self { pending, ..self },
        }
    }
}
