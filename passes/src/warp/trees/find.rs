//! Finds the trees of a kernel, and checks that one gang can do their work.

use kopt_dialects::{
    Access, Axis, Block, Function, Kind, Op, PassContext, Predicate, Scalar, Space, WARP_SIZE, ops,
    target::MAX_BLOCK_THREADS,
};
use rustc_hash::FxHashMap;

use super::accesses;
use crate::analysis::{
    Uniformity, UniformityAnalysis,
    address::{Address, Addresses, Root, no_alias},
    conditions::Literal,
};

/// A lane holds at most this many elements of all the arrays together.
const MAX_REGISTERS: u64 = 64;

/// A shorter tree is left as it is.
const MIN_LEVELS: usize = 3;

/// `barrier; if (l < half) { … }`
pub(crate) struct Level<'a> {
    pub barrier: Op<'a>,
    pub branch: Op<'a>,
    pub half: u64,
}

/// An array, or one field of an array of structs. Element `l` is at `root + start + l * stride`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Column<'a> {
    pub root: Root<'a>,
    pub start: u64,
    pub stride: u64,
    pub ty: Scalar,
    pub align: u64,
}

pub(crate) struct Tree<'a> {
    pub(super) levels: Vec<Level<'a>>,
    pub(super) columns: Vec<Column<'a>>,
    /// Each access's column, and whether it reads element `l + half` and not `l`.
    pub(super) places: FxHashMap<Op<'a>, (usize, bool)>,
    /// The barrier after the last level.
    pub(super) closing: Option<Op<'a>>,
    /// All that the kernel does afterwards, if that is only branches that thread 0 alone takes.
    pub(super) ending: Option<Vec<Op<'a>>>,
    /// Whether later code may read an element other than the first.
    pub(super) keeps_all: bool,
}

impl Tree<'_> {
    /// The block's width must be a multiple of this.
    pub fn width(&self) -> u64 {
        self.levels[0].half.max(u64::from(WARP_SIZE))
    }

    /// How many elements it combines.
    pub fn leaves(&self) -> u64 {
        2 * self.levels[0].half
    }
}

pub(crate) fn find<'a>(kernel: Function<'a>, cx: &PassContext<'a>) -> Vec<Tree<'a>> {
    let ops = kernel.0.walk();
    if ops.iter().filter(|&&op| is_barrier(op)).count() < MIN_LEVELS {
        return Vec::new();
    }
    let (uniformity, addresses) = (&*cx.analysis::<UniformityAnalysis>(kernel), &*cx.analysis::<Addresses>(kernel));
    let is_thread = |op: &&Op<'a>| op.kind() == Kind::ThreadId && op.keyword::<Axis>() == Axis::X;
    let threads = ops.iter().filter(is_thread).filter_map(|op| Some(addresses.form(op.result()).terms.first()?.0));
    let finder = Finder { kernel, cx, ops: &ops, addresses, uniformity, threads: threads.collect() };
    let is_reached_by_all = |block: &Block<'a>| uniformity.of_reaching(block.terminator()) == Uniformity::Block;
    kernel.blocks().into_iter().filter(is_reached_by_all).flat_map(|block| finder.trees_in(block)).collect()
}

/// An unaligned barrier may pair with a different barrier, so it is never part of a tree.
fn is_barrier(op: Op<'_>) -> bool {
    op.is_block_barrier() && !ops::Barrier(op).unaligned()
}

fn is_plain(op: Op<'_>) -> bool {
    op.region_count() == 0 && op.is_pure()
}

struct Finder<'a, 'f> {
    kernel: Function<'a>,
    cx: &'f PassContext<'a>,
    ops: &'f [Op<'a>],
    addresses: &'f Addresses<'a>,
    uniformity: &'f UniformityAnalysis<'a>,
    /// The atoms that are `thread_id x`.
    threads: Vec<u32>,
}

impl<'a> Finder<'a, '_> {
    fn trees_in(&self, block: Block<'a>) -> Vec<Tree<'a>> {
        let effects: Vec<_> = block.body().into_iter().filter(|&op| !is_plain(op)).collect();
        let (mut trees, mut rest) = (Vec::new(), &effects[..]);
        while !rest.is_empty() {
            let mut levels = Vec::<Level<'a>>::new();
            for pair in rest.chunks_exact(2) {
                let half = self.threads_that_take(pair[1]).filter(|half| half.is_power_of_two() && is_barrier(pair[0]));
                let Some(half) = half.filter(|half| levels.last().is_none_or(|last| last.half == 2 * half)) else {
                    break;
                };
                levels.push(Level { barrier: pair[0], branch: pair[1], half });
            }
            let after = &rest[2 * levels.len()..];
            match self.tree(levels, after) {
                Some(tree) => {
                    rest = &after[usize::from(tree.closing.is_some())..];
                    trees.push(tree);
                }
                None => rest = &rest[1..],
            }
        }
        trees
    }

    /// `n`, if `op` is `if (l < n) { … }` with no `else`.
    fn threads_that_take(&self, op: Op<'a>) -> Option<u64> {
        if op.kind() != Kind::If || !op.results().is_empty() || op.entry(1).is_some_and(|arm| !arm.body().is_empty()) {
            return None;
        }
        let (mut predicate, mut thread, mut bound) =
            Literal { condition: ops::If(op).condition(), holds: true }.comparison()?;
        if thread.constant().is_some() {
            (predicate, thread, bound) = (predicate.swapped(), bound, thread);
        }
        let form = self.addresses.form(thread);
        let is_thread = matches!(form.terms, [(atom, 1)] if self.threads.contains(atom)) && form.constant == 0;
        match (
            predicate,
            bound.signed_constant().filter(|bound| is_thread && (0..=MAX_BLOCK_THREADS.into()).contains(bound))? as u64,
        ) {
            (Predicate::Slt | Predicate::Ult, count) => Some(count),
            (Predicate::Sle | Predicate::Ule, last) | (Predicate::Eq, last @ 0) => Some(last + 1),
            _ => None,
        }
    }

    fn tree(&self, levels: Vec<Level<'a>>, after: &[Op<'a>]) -> Option<Tree<'a>> {
        if levels.len() < MIN_LEVELS || 2 * levels[0].half < u64::from(WARP_SIZE) {
            return None;
        }
        let (mut columns, mut places) = (Vec::new(), FxHashMap::default());
        let mut regions = Vec::new();
        for store in accesses(levels[0].branch).filter(|access| access.stored.is_some()) {
            let column = self.column(&store)?;
            if !columns.contains(&column) {
                columns.push(column);
                regions.push(self.addresses.of(store.address));
            }
        }
        for level in &levels {
            self.check_arithmetic(level.branch)?;
            for access in accesses(level.branch) {
                let place = self.column(&access)?;
                let upper = Column { start: place.start.wrapping_sub(level.half.wrapping_mul(place.stride)), ..place };
                let position =
                    |place| columns.iter().position(|&column| Column { align: column.align, ..place } == column);
                let upper = position(upper).filter(|_| access.stored.is_none()).map(|column| (column, true));
                places.insert(access.op, position(place).map(|column| (column, false)).or(upper)?);
            }
        }
        let leaves = 2 * levels[0].half;
        let are_distinct =
            |i: usize, j: usize| no_alias(regions[i], regions[j]) || columns[i].avoids(&columns[j], leaves);
        // The gang loads every element, so each must exist.
        let is_whole = |column: usize| {
            let always = levels[0].branch.body().ops().into_iter().filter(|op| matches!(op.kind(), Kind::Load));
            let upper_is_read = always.into_iter().any(|op| places[&op] == (column, true));
            upper_is_read || columns[column].lies_in_object(self.cx, leaves)
        };
        let count = columns.len();
        if !(1..=MAX_REGISTERS).contains(&(count as u64 * leaves / u64::from(WARP_SIZE)))
            || !(0..count).all(|i| is_whole(i) && (0..i).all(|j| are_distinct(i, j)))
        {
            return None;
        }

        let last = &levels[levels.len() - 1];
        let closing = after.first().copied().filter(|&op| is_barrier(op));
        let rest = &after[usize::from(closing.is_some())..];
        let keeps_all = last.half > 1 || self.reads_more_later(last.branch, &columns, &regions);
        let is_solo = |&op: &Op<'a>| {
            self.threads_that_take(op) == Some(1) && op.walk().iter().all(|inner| !inner.kind().is_convergent())
        };
        let ends = !keeps_all && last.branch.parent() == Some(self.kernel.0) && rest.iter().all(is_solo);
        Some(Tree { levels, columns, places, closing, ending: ends.then(|| rest.to_vec()), keeps_all })
    }

    fn column(&self, access: &Access<'a>) -> Option<Column<'a>> {
        let Address { root, offset, .. } = self.addresses.of(access.address);
        let &[(atom, stride)] = offset.terms else { return None };
        let ty = access.ty.scalar;
        let is_number = access.ty.length.is_none() && (ty.is_int() || ty.is_float()) && (8..=64).contains(&ty.bits());
        let is_shared = access.space() == Space::Shared && matches!(root, Root::Named(_) | Root::Parameter { .. });
        let is_row = self.threads.contains(&atom) && (ty.bytes()..1 << 16).contains(&stride);
        let align = Access::align_at(access.align, stride).min(ty.bytes());
        (is_number && is_shared && is_row && !access.volatile).then_some(Column {
            root,
            start: offset.constant,
            stride,
            ty,
            align,
        })
    }

    /// Checks that a level only computes on what it loads and on block-uniform values.
    fn check_arithmetic(&self, branch: Op<'a>) -> Option<()> {
        let mut pending = Vec::new();
        for op in branch.walk() {
            match op.kind() {
                Kind::Store => pending.push(ops::Store(op).value()),
                Kind::If | Kind::Yield => pending.extend(op.operands()),
                Kind::Load => {}
                _ => is_plain(op).then_some(())?,
            }
        }
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(value) = pending.pop() {
            match value.def().filter(|_| branch.defines_inside(value)) {
                _ if !seen.insert(value) => {}
                Some(op) if matches!(op.kind(), Kind::Load | Kind::If) => {}
                Some(op) if !op.operands().is_empty() => pending.extend(op.operands()),
                _ => (self.uniformity.of(value) == Uniformity::Block).then_some(())?,
            }
        }
        Some(())
    }

    fn reads_more_later(&self, last: Op<'a>, columns: &[Column<'a>], regions: &[Address<'a>]) -> bool {
        let is_repeated = last.ancestors().any(|op| matches!(op.kind(), Kind::For | Kind::While));
        let next = last.next().expect("a terminator follows");
        let may_read_more = |&op: &Op<'a>| match Access::of(op) {
            Some(access) => {
                let address = self.addresses.of(access.address);
                let is_first = |column: &Column<'a>| {
                    (column.root, column.start, column.ty.into()) == (address.root, address.offset.constant, access.ty)
                };
                access.stored.is_none()
                    && !regions.iter().all(|&region| no_alias(region, address))
                    && !(address.offset.terms.is_empty() && columns.iter().any(is_first))
            }
            None if matches!(op.kind(), Kind::Atomic | Kind::AtomicCas) => {
                !regions.iter().all(|&region| no_alias(region, self.addresses.of(ops::AnyAtomic(op).address())))
            }
            None => {
                op.region_count() == 0
                    && !op.is_effect_free()
                    && op.operands().iter().any(|value| value.scalar().space().is_some())
                    || op.runs_unseen_code()
            }
        };
        is_repeated || self.ops.iter().skip_while(|&&op| op != next).any(may_read_more)
    }
}

impl<'a> Column<'a> {
    /// Whether the first `count` elements of two columns share no byte.
    fn avoids(&self, other: &Self, count: u64) -> bool {
        let distance = other.start.wrapping_sub(self.start) as i64;
        let phase = distance.rem_euclid(self.stride as i64) as u64;
        (self.root, self.stride) == (other.root, other.stride)
            && (distance.unsigned_abs() >= count * self.stride
                || phase >= self.ty.bytes() && phase + other.ty.bytes() <= self.stride)
    }

    fn lies_in_object(&self, cx: &PassContext<'a>, count: u64) -> bool {
        let Root::Named(name) = self.root else { return false };
        let end = self.start.checked_add((count - 1) * self.stride + self.ty.bytes());
        cx.object(name).zip(end).is_some_and(|(object, end)| end <= object.size())
    }
}
