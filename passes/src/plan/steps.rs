//! How each value differs between the instances that one thread runs.
//!
//! The function is that of the first instance. A value has a *step* `s` if instance `j` gets `j * s` more, modulo its
//! type. With step 0 it is computed once. `4t + j < n` has step 0 if 4 divides `n`, though its left side has step 1.

use kopt_dialects::{Block, Kind, Loop, Op, Predicate, Scalar, Value};
use rustc_hash::FxHashMap;

use crate::analysis::{
    fold::fold,
    known::Known,
    operator::{Operator, is_tracked},
};

/// How far back a value's low bits are followed.
const MOST_DEPTH: u32 = 6;

/// One bit for each of a thread's instances.
pub(super) type Instances = u32;

pub(super) struct Steps<'a, 'k> {
    known: &'k Known<'a>,
    pub count: u32,
    /// A value with no entry has step 0.
    steps: FxHashMap<Value<'a>, Option<i64>>,
    changed: bool,
}

/// The first instance's value is `residue` modulo 2 to the power `zeros`.
#[derive(Clone, Copy)]
struct LowBits {
    zeros: u32,
    residue: u64,
}

impl<'a, 'k> Steps<'a, 'k> {
    /// `instance` is the instance's number among the thread's `count`.
    pub fn new(body: Block<'a>, instance: Value<'a>, count: u32, known: &'k Known<'a>) -> Self {
        let mut steps = Self { known, count, steps: [(instance, Some(1))].into_iter().collect(), changed: true };
        while std::mem::take(&mut steps.changed) {
            steps.visit(body);
        }
        steps
    }

    pub fn of(&self, value: Value<'a>) -> Option<i64> {
        self.steps.get(&value).copied().unwrap_or(Some(0))
    }

    pub fn is_same(&self, value: Value<'a>) -> bool {
        self.of(value) == Some(0)
    }

    /// Whether all the instances go the same way through a branch or loop.
    pub fn go_together(&self, op: Op<'a>) -> bool {
        match (op.kind(), Loop::of(op)) {
            (_, Some(Loop { index, upper, step, unsigned, .. })) => {
                let predicate = if unsigned { Predicate::Ult } else { Predicate::Slt };
                self.is_same(step) && self.agree(predicate, index, upper)
            }
            (Kind::While, _) => self.is_same(op.body().terminator().operand(0)),
            _ => self.is_same(op.operand(0)),
        }
    }

    /// The instances for which a comparison holds, in the one thread where it may hold for some and not for others.
    pub fn edge(&self, predicate: Predicate, left: Value<'a>, right: Value<'a>) -> Option<Instances> {
        let ty = Some(left.ty()).filter(|ty| ty.lanes.is_none() && is_tracked(ty.scalar))?.scalar;
        let zeros =
            self.low_bits(left, MOST_DEPTH).zeros.min(self.low_bits(right, MOST_DEPTH).zeros).min(ty.bits() - 1);
        let (lefts, rights) = (self.within(left, zeros)?, self.within(right, zeros)?);
        let compare =
            Operator { kind: Kind::CmpI, ty: Scalar::BOOL, flags: Default::default(), detail: predicate as u8 };
        let outcomes = lefts.zip(rights).map(|(left, right)| fold(compare, &[(ty, left), (ty, right)]));
        outcomes.enumerate().map(|(instance, holds)| Some((holds? as Instances) << instance)).sum()
    }

    fn agree(&self, predicate: Predicate, left: Value<'a>, right: Value<'a>) -> bool {
        self.is_same(left) && self.is_same(right)
            || self.edge(predicate, left, right).is_some_and(|edge| edge == 0 || edge.count_ones() == self.count)
    }

    /// Each instance's low `zeros` bits, if those are known and are the only ones that differ.
    fn within(&self, value: Value<'a>, zeros: u32) -> Option<impl Iterator<Item = u64> + use<>> {
        let (low, step) = (self.low_bits(value, MOST_DEPTH), self.of(value)?);
        let first = (zeros <= low.zeros && zeros < 63).then(|| (low.residue % (1 << zeros)) as i64)?;
        let last = step.checked_mul((self.count - 1).into())?.checked_add(first)?;
        (0..1 << zeros)
            .contains(&last)
            .then_some((0..i64::from(self.count)).map(move |instance| (first + instance * step) as u64))
    }

    /// The fewest low bits that hold all the difference between the instances.
    fn span(&self, value: Value<'a>) -> Option<u32> {
        let most = self.low_bits(value, MOST_DEPTH).zeros.min(value.scalar().bits() - 1).min(16);
        (0..=most).find(|&zeros| self.within(value, zeros).is_some())
    }

    fn low_bits(&self, value: Value<'a>, depth: u32) -> LowBits {
        const ALL: u32 = 62;
        if let Some(residue) = value.constant() {
            return LowBits { zeros: value.scalar().bits().min(ALL), residue };
        }
        let derived = value.def().filter(|_| depth > 0).and_then(|op| {
            let operand = |index| self.low_bits(op.operand(index), depth - 1);
            let (x, y) = match op.kind() {
                Kind::ExtSI | Kind::ExtUI | Kind::TruncI => return Some(operand(0)),
                Kind::AddI | Kind::SubI | Kind::MulI => (operand(0), operand(1)),
                _ => return None,
            };
            let residue = match op.kind() {
                Kind::AddI => x.residue.wrapping_add(y.residue),
                Kind::SubI => x.residue.wrapping_sub(y.residue),
                _ => x.residue.wrapping_mul(y.residue),
            };
            Some(LowBits { zeros: x.zeros.min(y.zeros), residue })
        });
        let aligned = LowBits { zeros: self.known.of(value).zeros, residue: 0 };
        let best = derived.filter(|derived| derived.zeros > aligned.zeros).unwrap_or(aligned);
        LowBits { zeros: best.zeros.min(value.scalar().bits()).min(ALL), ..best }
    }

    fn join(&mut self, value: Value<'a>, step: Option<i64>) {
        let ty = value.ty();
        let can_step = ty.lanes.is_none() && (8..=64).contains(&ty.scalar.bits()) && !ty.scalar.is_float();
        let step = step.map(|step| ty.scalar.signed(step as u64)).filter(|&step| step == 0 || can_step);
        let before = self.steps.get(&value).copied();
        let after = step.filter(|_| before.is_none_or(|before| before == step));
        // A reader may have taken a value with no entry to have step 0.
        self.changed |= before.unwrap_or(Some(0)) != after;
        self.steps.insert(value, after);
    }

    /// Poison may be taken to have any step.
    fn flow(&mut self, targets: &[Value<'a>], sources: &[Value<'a>]) {
        for (&target, &source) in
            targets.iter().zip(sources).filter(|(_, source)| source.def_of(Kind::Poison).is_none())
        {
            self.join(target, self.of(source));
        }
    }

    fn visit(&mut self, block: Block<'a>) {
        for op in block.ops() {
            let results = op.results();
            if op.region_count() > 0 {
                self.visit_regions(op);
                if !self.go_together(op) {
                    results.into_iter().for_each(|result| self.join(result, None));
                }
            } else if op.kind() != Kind::Constant {
                let step = self.step(op);
                results.into_iter().for_each(|result| self.join(result, step));
            }
        }
    }

    fn visit_regions(&mut self, op: Op<'a>) {
        let (blocks, results) = (op.blocks(), op.results());
        let passed = |block: Block<'a>| block.terminator().operands();
        match (op.kind(), Loop::of(op), &blocks[..]) {
            (_, Some(counted), _) => {
                self.join(counted.index, self.of(counted.lower).filter(|_| self.is_same(counted.step)));
                self.flow(&counted.carried, &counted.initial);
                self.visit(counted.body);
                self.flow(&counted.carried, &passed(counted.body));
                self.flow(&results, &counted.carried);
            }
            (Kind::While, _, &[before, after]) => {
                self.flow(&before.arguments(), &op.operands());
                self.visit(before);
                self.flow(&after.arguments(), &passed(before)[1..]);
                self.flow(&results, &passed(before)[1..]);
                self.visit(after);
                self.flow(&before.arguments(), &passed(after));
            }
            _ => blocks.iter().for_each(|&arm| {
                self.visit(arm);
                self.flow(&results, &passed(arm));
            }),
        }
    }

    /// Whether one instance can do `op`, which has no regions, for all.
    pub fn is_shared(&self, op: Op<'a>) -> bool {
        !matches!(op.kind(), Kind::Alloca | Kind::Atomic | Kind::AtomicCas)
            && op.operands().into_iter().all(|operand| self.is_same(operand))
    }

    fn step(&self, op: Op<'a>) -> Option<i64> {
        use Kind::*;
        if self.is_shared(op) {
            return Some(0);
        }
        let operator = Operator::of(op).filter(|operator| !operator.ty.is_float())?;
        let number = |value: Value<'a>| value.signed_constant().filter(|_| self.is_same(value));
        match (operator.kind, &op.operands()[..]) {
            (AddI | PtrAdd, &[x, y]) => Some(self.of(x)?.wrapping_add(self.of(y)?)),
            (SubI, &[x, y]) => Some(self.of(x)?.wrapping_sub(self.of(y)?)),
            (MulI, &[x, y]) => {
                [(x, y), (y, x)].into_iter().find_map(|(x, y)| Some(self.of(x)?.wrapping_mul(number(y)?)))
            }
            (ShLI, &[x, y]) => self.of(x)?.checked_shl(number(y)?.try_into().ok()?),
            (TruncI, &[x]) => self.of(x),
            (ExtSI | ExtUI, &[x]) => self.span(x).and(self.of(x)),
            (ShRSI | ShRUI, &[x, y]) => (i64::from(self.span(x)?) <= number(y)?).then_some(0),
            (AndI, &[x, y]) => {
                let low = (1 << self.span(x)?) - 1;
                match number(y)? & low {
                    0 => Some(0),
                    kept => self.of(x).filter(|_| kept == low),
                }
            }
            (DivSI | DivUI | RemSI | RemUI, &[x, y]) => {
                let is_natural = matches!(operator.kind, DivUI | RemUI) || self.known.of(x).min >= 0;
                let divides = is_natural && self.is_same(y) && self.span(x)? <= self.known.of(y).zeros;
                if matches!(operator.kind, DivSI | DivUI) { Some(0) } else { self.of(x) }.filter(|_| divides)
            }
            (CmpI, &[x, y]) => self.agree(operator.predicate(), x, y).then_some(0),
            (Select, &[condition, yes, no]) => {
                self.of(yes).filter(|&step| self.is_same(condition) && self.of(no) == Some(step))
            }
            _ => None,
        }
    }
}
