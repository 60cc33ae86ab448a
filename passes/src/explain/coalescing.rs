//! Why adjacent accesses do not merge.

use indexmap::IndexMap;
use kopt_dialects::{Access, Block, Function, Kind, Op, Space, target::MAX_ACCESS_BYTES};
use rustc_hash::FxHashMap;

use crate::analysis::{
    address::{Addresses, Footprint, Root},
    dependence::{Segment, footprints},
    wide,
};
use crate::source_names::{at_line, memory_name};

const MIN_BYTES: u64 = 4;

/// How many operations between two accesses are searched for one that stands in the way.
const MAX_BETWEEN: usize = 1024;

pub(super) fn explain<'a>(function: Function<'a>, addresses: &Addresses<'a>) {
    // Versioning and remainder loops duplicate code. A source line that merges in any copy gets no remark.
    let blocks = function.blocks();
    let segments = blocks.iter().flat_map(|&block| Segment::all_in(block, addresses));
    let groups = segments.flat_map(|segment| wide::all_groups(&segment));
    let source = |op: Op<'a>| op.location().place().map(|place| (place.line, place.column, op.kind())).ok_or(op);
    let mut widths = FxHashMap::<_, u64>::default();
    for group in groups {
        for member in &group.members {
            let width = widths.entry(source(member.access.op)).or_default();
            *width = group.bytes.max(*width);
        }
    }
    for block in blocks {
        let order: FxHashMap<_, _> = block.ops().into_iter().zip(0..).collect();
        for accesses in runs(block, addresses) {
            let merged = accesses.iter().filter_map(|access| widths.get(&source(access.op))).copied().max();
            let needed = (2 * merged.unwrap_or(accesses[0].ty.bytes())).max(MIN_BYTES);
            if needed <= MAX_ACCESS_BYTES.min(accesses.len() as u64 * accesses[0].ty.bytes()) {
                Run { accesses, needed, is_partly_merged: merged.is_some(), addresses, order: &order }.explain();
            }
        }
    }
}

/// The sets of loads, or stores, that lie end to end, each in the order of its addresses.
fn runs<'a>(block: Block<'a>, addresses: &Addresses<'a>) -> Vec<Vec<Access<'a>>> {
    let mut families = IndexMap::<_, Vec<_>>::new();
    for access in block.ops().into_iter().filter_map(Access::of) {
        let is_number = access.ty.scalar.space().is_none() && access.ty.bytes().is_power_of_two();
        if is_number && access.ty.bytes() < MAX_ACCESS_BYTES && access.space() != Space::Private {
            let address = addresses.of(access.address);
            let key = (address.family(), access.stored.is_some(), access.ty.bytes());
            families.entry(key).or_default().push((address.offset.constant as i64, access));
        }
    }
    let mut found = Vec::new();
    for ((_, _, bytes), mut family) in families {
        family.sort_by_key(|&(offset, _)| offset);
        family.dedup_by_key(|&mut (offset, _)| offset);
        let runs = family.chunk_by(|low, high| high.0.wrapping_sub(low.0) == bytes as i64);
        found.extend(runs.map(|run| run.iter().map(|&(_, access)| access).collect()));
    }
    found
}

struct Run<'a, 'r> {
    accesses: Vec<Access<'a>>,
    /// The size of the next wider access that they could make.
    needed: u64,
    is_partly_merged: bool,
    addresses: &'r Addresses<'a>,
    /// Each operation's position in the block.
    order: &'r FxHashMap<Op<'a>, usize>,
}

impl<'a> Run<'a, '_> {
    /// Reports the first obstacle that the user could remove.
    fn explain(&self) {
        let first = self.accesses[0];
        let address = self.addresses.footprint(&first).address;
        let (name, needed) = (memory_name(address.root), self.needed);
        let step = 1 << self.addresses.zeros(address.offset.terms).min(MAX_ACCESS_BYTES.ilog2());
        let (op, reason) = if let Some(access) = self.accesses.iter().find(|access| access.volatile) {
            (access.op, "they are volatile; drop `volatile`, and order them with barriers or atomics".to_owned())
        } else if step < needed && address.congruence.modulus < needed {
            // The last level of a reduction tree looks like this, and the user cannot fix it.
            if first.space() == Space::Shared {
                return;
            }
            let reason = format!(
                "their place in {name} is only known to be a multiple of {step} bytes, and a wider access needs \
                 {needed}; pad the elements or scale the index, or use --plan to merge those of neighbouring threads"
            );
            (first.op, reason)
        } else if let Some(obstacle) = self.accesses.windows(2).find_map(|pair| self.obstacle(pair[0], pair[1])) {
            obstacle
        } else if address.congruence.modulus < needed && !self.is_misplaced() {
            let reason = format!(
                "alignment of {name} is unknown beyond {} bytes; access it through a pointer to a vector type, \
                 or state `spmd.align`",
                address.congruence.modulus
            );
            (first.op, reason)
        } else {
            let reason = format!("they fill no aligned {needed} bytes; start them at a multiple of {needed} bytes");
            (first.op, reason)
        };
        let (count, what) = (self.accesses.len(), if first.stored.is_some() { "stores to" } else { "loads of" });
        let outcome = if self.is_partly_merged { "merged only in part" } else { "not merged" };
        op.missed("coalescing", || format!("{count} adjacent {what} {name} are {outcome}: {reason}"));
    }

    /// Whether they would fill no window even if their root were aligned.
    fn is_misplaced(&self) -> bool {
        let needed = self.needed;
        let address = self.addresses.of(self.accesses[0].address);
        let skipped = address.offset.constant.wrapping_neg() % needed;
        matches!(address.root, Root::Parameter { .. })
            && skipped + needed > self.accesses.len() as u64 * self.accesses[0].ty.bytes()
    }

    /// What blocks hoisting the later load to the earlier, or sinking the earlier store to the later.
    fn obstacle(&self, one: Access<'a>, other: Access<'a>) -> Option<(Op<'a>, String)> {
        let (early, late) = if self.order[&one.op] < self.order[&other.op] { (one, other) } else { (other, one) };
        let moving = self.addresses.footprint(if early.stored.is_some() { &early } else { &late });
        let between = std::iter::successors(early.op.next(), |op| op.next()).take_while(|&op| op != late.op);
        between.take(MAX_BETWEEN).find_map(|op| match footprints(op, self.addresses) {
            Some(touched) => Some((op, aliasing(&moving, touched.iter().find(|other| moving.conflicts(other))?))),
            None => {
                let what = match op.kind() {
                    Kind::Barrier => "barrier",
                    Kind::Atomic | Kind::AtomicCas => "atomic",
                    Kind::For | Kind::While => "loop",
                    Kind::If => "branch",
                    _ => "operation",
                };
                Some((late.op, format!("no access may cross the {what}{}; put them on one side of it", at_line(op))))
            }
        })
    }
}

fn aliasing<'a>(moving: &Footprint<'a>, other: &Footprint<'a>) -> String {
    let what = if other.writes { "store" } else { "load" };
    let written = if other.writes { other } else { moving }.address.root;
    let cure = match [moving.address.root, other.address.root] {
        [Root::Parameter { value: one, .. }, Root::Parameter { value: two, .. }] if one != two => {
            format!("mark {} restrict", memory_name(written))
        }
        _ => "make all the loads before the stores".to_owned(),
    };
    format!("this {what} may alias; {cure}")
}
