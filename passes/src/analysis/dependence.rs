//! Memory dependence analysis: which of a block's accesses must stay in order.
//!
//! In `x = a[0]; b[0] = x; y = a[1];` the second load must follow the store, unless `a` or `b` is `restrict`.

use kopt_dialects::{Access, Block, Kind, Op};
use petgraph::{
    Direction,
    graph::{DiGraph, NodeIndex},
};
use smallvec::{SmallVec, smallvec};

use super::address::{Addresses, Footprint};

/// A segment ends after this many comparisons, which keeps the analysis linear.
const MAX_COMPARISONS: usize = 1 << 16;

/// Nothing moves across a branch or loop that holds more accesses than this, or is nested more deeply.
const MAX_FOOTPRINTS: usize = 128;
const MAX_DEPTH: u32 = 5;

/// A load, a store, or a branch or loop that holds some.
pub(crate) struct Event<'a> {
    /// Absent for a branch or loop.
    pub access: Option<Access<'a>>,
    pub footprints: SmallVec<[Footprint<'a>; 1]>,
}

/// A run of control-equivalent events, with no barrier, fence, atomic or volatile access between them. Nodes are
/// numbered in program order, and an edge leads to each later event that conflicts.
#[derive(Default)]
pub(crate) struct Segment<'a> {
    pub graph: DiGraph<Event<'a>, ()>,
    writers: Vec<NodeIndex>,
    comparisons: usize,
}

impl<'a> Segment<'a> {
    pub fn all_in(block: Block<'a>, addresses: &Addresses<'a>) -> Vec<Self> {
        let mut segments = vec![Self::default()];
        for op in block.ops() {
            let footprints = footprints(op, addresses);
            let current = segments.last_mut().expect("there is always one");
            let ends = footprints.is_none() || current.comparisons > MAX_COMPARISONS;
            if ends && current.graph.node_count() > 0 {
                segments.push(Self::default());
            }
            if let Some(footprints) = footprints.filter(|footprints| !footprints.is_empty()) {
                segments.last_mut().expect("there is always one").push(Event { access: Access::of(op), footprints });
            }
        }
        segments
    }

    fn push(&mut self, event: Event<'a>) {
        let writes = event.footprints.iter().any(|footprint| footprint.writes);
        let earlier = if writes { self.graph.node_indices().collect() } else { self.writers.clone() };
        let node = self.graph.add_node(event);
        for other in earlier {
            let (ours, theirs) = (&self.graph[node].footprints, &self.graph[other].footprints);
            self.comparisons += ours.len() * theirs.len();
            if ours.iter().any(|ours| theirs.iter().any(|theirs| ours.conflicts(theirs))) {
                self.graph.add_edge(other, node, ());
            }
        }
        if writes {
            self.writers.push(node);
        }
    }

    /// The plain loads and stores, in order.
    pub fn accesses(&self) -> impl Iterator<Item = (NodeIndex, Access<'a>)> {
        self.graph.node_indices().filter_map(|node| Some((node, self.graph[node].access?)))
    }

    /// The last earlier event that `node` must follow.
    pub fn last_before(&self, node: NodeIndex) -> Option<NodeIndex> {
        self.graph.neighbors_directed(node, Direction::Incoming).max()
    }

    /// The first later event that `node` must precede.
    pub fn first_after(&self, node: NodeIndex) -> Option<NodeIndex> {
        self.graph.neighbors_directed(node, Direction::Outgoing).min()
    }
}

/// The memory that `op` reads and writes, or `None` if no access may move across it.
pub(crate) fn footprints<'a>(op: Op<'a>, addresses: &Addresses<'a>) -> Option<SmallVec<[Footprint<'a>; 1]>> {
    footprints_within(op, addresses, MAX_DEPTH)
}

fn footprints_within<'a>(op: Op<'a>, addresses: &Addresses<'a>, depth: u32) -> Option<SmallVec<[Footprint<'a>; 1]>> {
    if let Some(access) = Access::of(op) {
        return (!access.volatile).then(|| smallvec![addresses.footprint(&access)]);
    }
    match op.kind() {
        Kind::If | Kind::For => {
            let mut all = SmallVec::new();
            for inner in op.blocks().into_iter().flat_map(Block::ops) {
                all.extend(footprints_within(inner, addresses, depth.checked_sub(1)?)?);
                (all.len() <= MAX_FOOTPRINTS).then_some(())?;
            }
            Some(all)
        }
        Kind::Alloca => Some(SmallVec::new()),
        // A `while` may never end, and what follows it may only be safe because of that.
        _ => (op.region_count() == 0 && op.is_effect_free()).then(SmallVec::new),
    }
}
