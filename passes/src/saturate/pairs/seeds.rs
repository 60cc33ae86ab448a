//! Finds pairs from the bottom up: two like operations on the two halves of a word, or of a pair found so.
//!
//! Each is offered as a half of the paired form, as a load is offered as an element of a wide one. That form is made
//! where the earlier of the two stands, so all that it needs must be ready there.

use egg::Id;
use kopt_dialects::{Block, Flags, Kind, Op, Scalar, Value};
use rustc_hash::FxHashMap;

use super::is_pairable;
use crate::{
    analysis::operator::Operator,
    saturate::{
        graph::{self, Head},
        import::Imported,
    },
};

/// How many earlier operations on a pair's other half are tried as a partner.
const MAX_CANDIDATES: usize = 8;

/// A value's place in a pair.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Half<'a> {
    /// The word, or the pair's low half.
    pair: Value<'a>,
    is_high: bool,
}

impl Half<'_> {
    fn other(self) -> Self {
        Self { is_high: !self.is_high, ..self }
    }
}

#[derive(Default)]
struct Finder<'a> {
    positions: FxHashMap<Op<'a>, usize>,
    paired: FxHashMap<Value<'a>, Half<'a>>,
    /// The operations that have no partner yet, by their kind and an operand.
    waiting: FxHashMap<(Kind, usize, Half<'a>), Vec<Op<'a>>>,
}

impl<'a> Finder<'a> {
    fn half(&self, value: Value<'a>) -> Option<Half<'a>> {
        match value.def() {
            Some(op) if matches!(op.kind(), Kind::LowHalf | Kind::HighHalf) => {
                Some(Half { pair: op.operand(0), is_high: op.kind() == Kind::HighHalf })
            }
            _ => self.paired.get(&value).copied(),
        }
    }

    /// Whether `later` can be computed where `earlier` is.
    fn is_ready(&self, earlier: Op<'a>, later: Op<'a>) -> bool {
        let is_before =
            |value: Value<'a>| value.def().and_then(|op| self.positions.get(&op)) < self.positions.get(&earlier);
        earlier.operands().into_iter().zip(later.operands()).all(|(own, other)| {
            let are_a_pair = self.half(own).is_some_and(|half| self.half(other) == Some(half.other()));
            own.ty() == other.ty() && (are_a_pair || other.constant().is_some() || is_before(other))
        })
    }

    /// The low and the high half of the pair that `op` completes.
    fn visit(&mut self, op: Op<'a>) -> Option<[Op<'a>; 2]> {
        let halves: Vec<_> =
            op.operands().into_iter().enumerate().filter_map(|(at, it)| Some((at, self.half(it)?))).collect();
        for &(position, half) in &halves {
            let candidates = self.waiting.get(&(op.kind(), position, half.other())).map_or(&[][..], Vec::as_slice);
            let mut free =
                candidates.iter().rev().take(MAX_CANDIDATES).rev().filter(|it| !self.paired.contains_key(&it.result()));
            if let Some(&partner) = free.find(|&&partner| self.is_ready(partner, op)) {
                let both = if half.is_high { [partner, op] } else { [op, partner] };
                let half =
                    |is_high: bool| (both[usize::from(is_high)].result(), Half { pair: both[0].result(), is_high });
                self.paired.extend([false, true].map(half));
                return Some(both);
            }
        }
        halves
            .into_iter()
            .for_each(|(position, half)| self.waiting.entry((op.kind(), position, half)).or_default().push(op));
        None
    }
}

/// The classes of a `pack` and of its halves.
pub(super) struct Seed {
    pack: Id,
    halves: [Id; 2],
}

fn apply(kind: Kind, ty: Scalar, detail: u8) -> Head {
    Head::Apply(Operator { kind, ty, flags: Flags::empty(), detail })
}

/// Adds a `pack` of each pair, for the rules to work on.
pub(super) fn plant<'a>(block: Block<'a>, imported: &mut Imported<'a>) -> Vec<Seed> {
    let mut finder = Finder { positions: block.ops().into_iter().zip(0..).collect(), ..Finder::default() };
    let classes: FxHashMap<_, _> = imported.replaced.iter().map(|old| (old.op, old.class)).collect();
    let candidates = block.ops().into_iter().filter(|op| is_pairable(*op) && classes.contains_key(op));
    let plant = |both: [Op<'a>; 2]| {
        let (halves, is_bf16) = (both.map(|op| classes[&op]), both[0].result().scalar() == Scalar::BF16);
        Seed { pack: graph::add(&mut imported.graph, apply(Kind::Pack, Scalar::I32, is_bf16.into()), &halves), halves }
    };
    candidates.filter_map(|op| finder.visit(op)).map(plant).collect()
}

/// Lets the halves of each paired form that the rules found stand in for the seed's.
pub(super) fn offer(seeds: &[Seed], imported: &mut Imported<'_>) {
    let graph = &mut imported.graph;
    // A group pays only once its users have moved, so the last is tried first.
    for Seed { pack, halves } in seeds.iter().rev() {
        let stand_ins = graph[*pack].nodes.iter().filter(|node| matches!(node.head, Head::StandIn(_)));
        for form in stand_ins.map(|node| node.children[0]).collect::<Vec<_>>() {
            let offer = |(kind, &class): (Kind, &Id)| {
                let part = graph::add(graph, apply(kind, graph[class].data.ty, 0), &[form]);
                graph::allow(graph, class, part);
                (class, part)
            };
            imported.lane_groups.push([Kind::LowHalf, Kind::HighHalf].into_iter().zip(halves).map(offer).collect());
        }
    }
    graph.rebuild();
}
