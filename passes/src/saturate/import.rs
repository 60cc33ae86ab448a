//! Reads a block into an e-graph, and gives adjacent loads their wide form.

use egg::Id;
use kopt_dialects::{Access, Block, Flags, Kind, Op, Scalar, Value, ops};
use rustc_hash::FxHashMap;

use super::{
    contraction,
    graph::{self, Children, Classes, Graph, Head},
    sums,
};
use crate::analysis::{
    dependence::Segment,
    operator::{Operator, is_tracked},
    ranges::Ranges,
    wide::{self, Direction, Group},
};

/// How many levels of an outer value's definition are shown: enough for `-(a * b)`.
const OUTER_DEPTH: u32 = 2;

/// An operation that the e-graph replaces.
pub(super) struct Replaced<'a> {
    pub op: Op<'a>,
    pub class: Id,
    /// Whether an operation that stays uses its result.
    pub is_root: bool,
    /// The wide load that must be made here if it is made at all.
    pub wide: Option<Id>,
}

pub(super) struct Imported<'a> {
    pub graph: Graph,
    /// In program order.
    pub replaced: Vec<Replaced<'a>>,
    pub inputs: Vec<Value<'a>>,
    /// For each wide load, the scalar classes that can come from it, each with its stand-in's child.
    pub lane_groups: Vec<Vec<(Id, Id)>>,
}

struct Importer<'a, 'k> {
    imported: Imported<'a>,
    block: Block<'a>,
    ranges: &'k Ranges<'a>,
    classes: FxHashMap<Value<'a>, Id>,
    /// The state of memory that each load reads.
    memories: FxHashMap<Op<'a>, u32>,
    positions: FxHashMap<Op<'a>, usize>,
}

pub(super) fn import<'a>(block: Block<'a>, segments: &[Segment<'a>], ranges: &Ranges<'a>) -> Imported<'a> {
    let graph = Graph::new(Classes { block_size: ranges.block_size, ..Classes::default() });
    let groups: Vec<_> = segments.iter().flat_map(|segment| wide::groups(segment, Direction::Loads)).collect();
    let mut importer = Importer {
        imported: Imported { graph, replaced: Vec::new(), inputs: Vec::new(), lane_groups: Vec::new() },
        block,
        ranges,
        classes: FxHashMap::default(),
        memories: memories(segments, &groups),
        positions: FxHashMap::default(),
    };
    block.ops().into_iter().for_each(|op| importer.read(op));
    groups.iter().for_each(|group| importer.coalesce(group));
    let Importer { mut imported, classes, positions, .. } = importer;
    for old in &mut imported.replaced {
        old.is_root = old.op.result().uses().iter().any(|(user, _)| !positions.contains_key(user));
        sums::offer_forms(&mut imported.graph, old.op, &classes);
    }
    imported
}

/// Gives each load a memory version, as in MemorySSA: the last write that may clobber it, or its segment's start.
fn memories<'a>(segments: &[Segment<'a>], groups: &[Group<'a>]) -> FxHashMap<Op<'a>, u32> {
    let (mut memories, mut start) = (FxHashMap::default(), 0);
    for segment in segments {
        for (node, access) in segment.accesses().filter(|(_, access)| access.stored.is_none()) {
            memories.insert(access.op, start + segment.last_before(node).map_or(0, |write| 1 + write.index() as u32));
        }
        start += 1 + segment.graph.node_count() as u32;
    }
    // Each group has a number of its own. A load that was shared with an earlier one could pull the wide load up.
    for (group, memory) in groups.iter().zip(start..) {
        memories.extend(group.members.iter().map(|member| (member.access.op, memory)));
    }
    memories
}

/// The operator of an operation that may be moved and merged.
fn movable(op: Op<'_>) -> Option<Operator> {
    Operator::of(op).filter(|_| op.is_pure())
}

impl<'a> Importer<'a, '_> {
    fn read(&mut self, op: Op<'a>) {
        let lane = ops::Extract::of(op).map(ops::Extract::static_position);
        let head = match (movable(op), self.memories.get(&op).zip(Access::of(op)), lane.as_deref()) {
            (Some(operator), ..) => Head::Apply(operator),
            (_, Some((&memory, Access { ty, align, hints, .. })), _) if is_tracked(ty.scalar) => {
                Head::Load { ty, align, hints, memory }
            }
            (_, _, Some(&[lane])) if lane >= 0 && is_tracked(op.operand(0).scalar()) => Head::Element(lane as usize),
            _ => return,
        };
        let class = self.add(head, op, OUTER_DEPTH);
        self.name(op.result(), class);
        self.positions.insert(op, self.imported.replaced.len());
        self.imported.replaced.push(Replaced { op, class, is_root: false, wide: None });
    }

    fn name(&mut self, value: Value<'a>, class: Id) {
        self.classes.insert(value, class);
        self.imported.graph[class].data.is_rounded |= value.scalar().is_float() && contraction::is_rounded(value);
    }

    fn add(&mut self, head: Head, op: Op<'a>, depth: u32) -> Id {
        let children: Children = op.operands().into_iter().map(|operand| self.class_of(operand, depth)).collect();
        graph::add(&mut self.imported.graph, head, &children)
    }

    fn class_of(&mut self, value: Value<'a>, depth: u32) -> Id {
        if let Some(&class) = self.classes.get(&value) {
            return class;
        }
        let graph = &mut self.imported.graph;
        let head = match value.constant() {
            Some(bits) => Head::Constant(value.scalar(), bits),
            None => {
                let is_loop = |op: &Op<'a>| matches!(op.kind(), Kind::For | Kind::While);
                let around = || self.block.parent()?.ancestors().find(is_loop);
                if value.scalar().is_half() && around().is_some_and(|it| !it.defines_inside(value)) {
                    graph.analysis.invariant.insert(self.imported.inputs.len() as u32);
                }
                graph.analysis.inputs.push((value.scalar(), self.ranges.of(value)));
                self.imported.inputs.push(value);
                Head::Input(self.imported.inputs.len() as u32 - 1)
            }
        };
        let class = graph::add(graph, head, &[]);
        self.name(value, class);

        // An outer value costs nothing, but shows its definition, so that an outer product can fuse with a sum here.
        let outer = value.def().filter(|op| {
            depth > 0 && op.block() != Some(self.block) && self.imported.graph[class].data.constant.is_none()
        });
        if let Some((op, operator)) = outer.and_then(|op| Some((op, movable(op)?))) {
            let definition = self.add(Head::Apply(operator), op, depth - 1);
            if self.imported.graph[definition].data.constant.is_none() {
                self.imported.graph.union(class, definition);
            }
        }
        class
    }

    /// Lets each element of a wide load stand in for the member that read it.
    fn coalesce(&mut self, group: &Group<'a>) {
        let (first, element) = (group.members[0], group.element());
        let graph = &mut self.imported.graph;
        let apply = |kind, ty| Head::Apply(Operator { kind, ty, flags: Flags::empty(), detail: 0 });

        // Only the first member's address is sure to dominate the wide load.
        let mut address = self.classes[&first.access.address];
        if first.offset != 0 {
            let back = graph::add(graph, Head::Constant(Scalar::I64, first.offset.wrapping_neg()), &[]);
            address = graph::add(graph, apply(Kind::PtrAdd, first.access.address.scalar()), &[address, back]);
        }
        let memory = self.memories[&first.access.op];
        let wide = graph::add(
            graph,
            Head::Load { ty: element.vector(group.length()), align: group.bytes, hints: group.hints(), memory },
            &[address],
        );
        self.imported.replaced[self.positions[&first.access.op]].wide = Some(wide);

        let mut lanes = Vec::new();
        for member in &group.members {
            let (loaded, ty) = (self.classes[&member.access.op.result()], member.access.ty);
            for lane in 0..ty.count() {
                let narrow =
                    if ty.length.is_some() { graph::add(graph, Head::Element(lane), &[loaded]) } else { loaded };
                let mut part = graph::add(graph, Head::Element(group.first_element(member) + lane), &[wide]);
                if ty.scalar != element {
                    part = graph::add(graph, apply(Kind::Bitcast, ty.scalar), &[part]);
                }
                graph::allow(graph, narrow, part);
                lanes.push((narrow, part));
            }
        }
        self.imported.lane_groups.push(lanes);
    }
}
