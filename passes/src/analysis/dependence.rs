//! Which of a block's accesses must stay in order.

use kopt_dialects::{Access, Block, Kind, Op};
use petgraph::{
    Direction,
    graph::{DiGraph, NodeIndex},
};
use smallvec::{SmallVec, smallvec};

use super::address::{Addresses, Footprint};

/// A segment ends after this many comparisons, which keeps the analysis linear.
const MOST_COMPARISONS: usize = 1 << 16;

/// Nothing moves across a branch or loop that holds more accesses than this, or is nested more deeply.
const MOST_FOOTPRINTS: usize = 128;
const MOST_DEPTH: u32 = 5;

/// A load, a store, or a branch or loop that holds some.
pub(crate) struct Event<'a, 'b> {
    /// Absent for a branch or loop.
    pub access: Option<Access<'a>>,
    pub footprints: SmallVec<[Footprint<'a, 'b>; 1]>,
}

/// A run of events that all happen if one does, with nothing between that orders memory. Nodes are numbered in
/// program order, and an edge leads to each later event that conflicts.
#[derive(Default)]
pub(crate) struct Segment<'a, 'b> {
    pub graph: DiGraph<Event<'a, 'b>, ()>,
    writers: Vec<NodeIndex>,
    comparisons: usize,
}

impl<'a, 'b> Segment<'a, 'b> {
    pub fn all_in(block: Block<'a>, addresses: &Addresses<'a, 'b>) -> Vec<Self> {
        let mut segments = vec![Self::default()];
        for op in block.ops() {
            let footprints = footprints(op, addresses);
            let current = segments.last_mut().expect("there is always one");
            let ends = footprints.is_none() || current.comparisons > MOST_COMPARISONS;
            if ends && current.graph.node_count() > 0 {
                segments.push(Self::default());
            }
            if let Some(footprints) = footprints.filter(|footprints| !footprints.is_empty()) {
                segments.last_mut().expect("there is always one").push(Event { access: Access::of(op), footprints });
            }
        }
        segments
    }

    fn push(&mut self, event: Event<'a, 'b>) {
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

/// All that `op` touches, or nothing if no access may move across it.
pub(crate) fn footprints<'a, 'b>(
    op: Op<'a>,
    addresses: &Addresses<'a, 'b>,
) -> Option<SmallVec<[Footprint<'a, 'b>; 1]>> {
    footprints_within(op, addresses, MOST_DEPTH)
}

fn footprints_within<'a, 'b>(
    op: Op<'a>,
    addresses: &Addresses<'a, 'b>,
    depth: u32,
) -> Option<SmallVec<[Footprint<'a, 'b>; 1]>> {
    if let Some(access) = Access::of(op) {
        return (!access.volatile).then(|| smallvec![addresses.footprint(&access)]);
    }
    match op.kind() {
        Kind::If | Kind::For => {
            let mut all = SmallVec::new();
            for inner in op.blocks().into_iter().flat_map(Block::ops) {
                all.extend(footprints_within(inner, addresses, depth.checked_sub(1)?)?);
                (all.len() <= MOST_FOOTPRINTS).then_some(())?;
            }
            Some(all)
        }
        Kind::Alloca => Some(SmallVec::new()),
        // A `while` may never end, and what follows it may only be safe because of that.
        _ => (op.region_count() == 0 && op.is_effect_free()).then(SmallVec::new),
    }
}
