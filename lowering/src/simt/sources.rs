//! Where each cross-lane operation gets its member mask.

use kopt_dialects::{Function, Kind, Op, names};
use kopt_passes::analysis::UniformityAnalysis;
use rustc_hash::{FxHashMap, FxHashSet};

/// A member mask that does not follow from the structure of the code.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MaskSource {
    /// All 32 lanes.
    Full,
    /// The lanes that have not finished, from whichever iteration.
    Running,
    /// The lanes that happen to run together. In a loop where lanes wait for others' later iterations, a vote on
    /// the loop's own branches would deadlock.
    Converged,
}

pub(super) struct MaskSources<'a> {
    /// The operations with a computed mask, and their ancestors. Only these pay for votes.
    computed: FxHashSet<Op<'a>>,
    others: FxHashMap<Op<'a>, MaskSource>,
}

impl<'a> MaskSources<'a> {
    pub fn new(kernel: Function<'a>, uniformity: &UniformityAnalysis<'a>) -> Self {
        let needs_mask = |op: &Op<'a>| op.kind().joins_active_lanes() && !op.is_block_barrier();
        let ops: Vec<_> = kernel.0.walk().into_iter().filter(needs_mask).collect();
        let waits = |op: Op<'a>| op.attr(names::ALL_JOIN).is_some() && uniformity.is_divergent(op);
        let outermost_loop =
            |op: Op<'a>| op.ancestors().filter(|it| matches!(it.kind(), Kind::For | Kind::While)).last();
        let loose: FxHashSet<_> = ops.iter().filter(|&&op| waits(op)).filter_map(|&op| outermost_loop(op)).collect();
        let (mut computed, mut others) = (FxHashSet::default(), FxHashMap::default());
        for op in ops {
            if op.attr(names::WHOLE_GANG).is_some() {
                others.insert(op, MaskSource::Full);
            } else if waits(op) {
                others.insert(op, MaskSource::Running);
            } else if outermost_loop(op).is_some_and(|it| loose.contains(&it)) && uniformity.is_divergent(op) {
                others.insert(op, MaskSource::Converged);
            } else {
                _ = op.ancestors().all(|ancestor| computed.insert(ancestor));
            }
        }
        Self { computed, others }
    }

    /// Whether `op` has a computed mask, or holds an operation that has.
    pub fn is_computed(&self, op: Op<'a>) -> bool {
        self.computed.contains(&op)
    }

    pub fn other(&self, op: Op<'a>) -> Option<MaskSource> {
        self.others.get(&op).copied()
    }
}
