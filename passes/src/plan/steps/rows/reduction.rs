//! Recognises a value that a loop only reduces into, so that its terms may be regrouped.
//!
//! Integers, and the minima and maxima of floats, keep their bits in any order. A float sum or product needs `reassoc`.

use kopt_dialects::{Combiner, Flags, Kind, Loop, Op, Value, float_predicate, ops};
use rustc_hash::FxHashSet;

/// The longest chain of operations from one iteration's value to the next's.
const MAX_DEPTH: u32 = 16;

pub(super) struct Reduction<'a> {
    pub combiner: Combiner,
    /// The operations that add a term.
    pub links: Vec<Op<'a>>,
}

impl<'a> Reduction<'a> {
    /// The reduction that the loop carries at `position`.
    pub fn of(counted: &Loop<'a>, position: usize) -> Option<Self> {
        let (carried, end) = (counted.carried[position], counted.body.terminator());
        let fits = carried.ty().length.is_none() && carried.scalar().space().is_none();
        let mut chain = Chain { carried, members: FxHashSet::default(), uses: FxHashSet::default(), links: Vec::new() };
        chain.members.insert(carried);
        chain.spread(counted.body.walk());
        (fits && (8..=64).contains(&carried.scalar().bits())).then_some(())?;
        chain.follow(end, position, MAX_DEPTH)?;
        // Nothing else may see a partial result.
        let is_private = |member: &Value<'a>| member.uses().iter().all(|it| chain.uses.contains(it));
        let combiner = chain.links.first()?.0;
        let is_one_kind = chain.links.iter().all(|link| link.0 == combiner);
        let links = chain.links.iter().map(|link| link.1).collect();
        (is_one_kind && chain.members.iter().all(is_private)).then_some(Self { combiner, links })
    }
}

struct Chain<'a> {
    carried: Value<'a>,
    /// The values that depend on the carried one.
    members: FxHashSet<Value<'a>>,
    /// Their uses that belong to the reduction.
    uses: FxHashSet<(Op<'a>, usize)>,
    links: Vec<(Combiner, Op<'a>)>,
}

impl<'a> Chain<'a> {
    fn spread(&mut self, ops: Vec<Op<'a>>) {
        for op in ops {
            for (position, operand) in op.operands().into_iter().enumerate() {
                if self.members.contains(&operand) {
                    let branch = op.parent().filter(|parent| op.kind() == Kind::Yield && parent.kind() == Kind::If);
                    self.members.extend(op.results().into_iter().chain(branch.map(|it| it.nth_result(position))));
                }
            }
        }
    }

    /// Follows an operand back to the carried value.
    fn follow(&mut self, user: Op<'a>, position: usize, depth: u32) -> Option<()> {
        let (value, depth) = (user.operand(position), depth.checked_sub(1)?);
        self.members.contains(&value).then_some(())?;
        if !self.uses.insert((user, position)) || value == self.carried {
            return Some(());
        }
        let op = value.def()?;
        let own: Vec<_> = (0..op.operands().len()).filter(|&it| self.members.contains(&op.operand(it))).collect();
        match (op.kind(), &own[..]) {
            (Kind::If, []) => {
                op.blocks().into_iter().try_for_each(|arm| self.follow(arm.terminator(), value.position(), depth))
            }
            (Kind::Select, [1, 2]) => self.follow(op, 1, depth).and(self.follow(op, 2, depth)),
            (Kind::Select, &[0, kept]) => {
                let (combiner, compared) = extremum(op, kept)?;
                self.links.push((combiner, op));
                self.uses.extend([(op, 0), compared]);
                self.follow(op, kept, depth)
            }
            (_, &[own]) => {
                self.links.push((combiner(op, own)?, op));
                self.follow(op, own, depth)
            }
            _ => None,
        }
    }
}

/// What `op` does to its operand at `position`.
fn combiner(op: Op<'_>, position: usize) -> Option<Combiner> {
    use Kind::*;
    let may_regroup = op.flags().contains(Flags::REASSOC);
    Some(match (op.kind(), position) {
        (AddI, _) | (SubI, 0) => Combiner::Add,
        (AddF, _) | (SubF, 0) | (Fma, 2) if may_regroup => Combiner::Add,
        (MulI, _) => Combiner::Mul,
        (MulF, _) if may_regroup => Combiner::Mul,
        (MinSI | MinNumF, _) => Combiner::Min,
        (MaxSI | MaxNumF, _) => Combiner::Max,
        (MinimumF, _) => Combiner::Minimum,
        (MaximumF, _) => Combiner::Maximum,
        (MinUI, _) => Combiner::UMin,
        (MaxUI, _) => Combiner::UMax,
        (AndI, _) => Combiner::And,
        (OrI, _) => Combiner::Or,
        (XOrI, _) => Combiner::Xor,
        _ => return None,
    })
}

/// The combiner of `x > m ? x : m` and its like, whose `m` is operand `kept`, and the comparison's use of `m`.
fn extremum(select: Op<'_>, kept: usize) -> Option<(Combiner, (Op<'_>, usize))> {
    let (test, own, term) = (select.operand(0).def()?, select.operand(kept), select.operand(3 - kept));
    let side =
        (0..2).find(|&side| test.operands().get(side) == Some(&own) && test.operands().get(1 - side) == Some(&term))?;
    let (is_greater, [max, min]) = match test.kind() {
        Kind::CmpI => {
            use kopt_dialects::Predicate::*;
            let predicate = ops::CmpI(test).predicate();
            (!matches!(predicate, Eq | Ne)).then_some(())?;
            let pair =
                if predicate.is_unsigned() { [Combiner::UMax, Combiner::UMin] } else { [Combiner::Max, Combiner::Min] };
            (matches!(predicate, Sgt | Sge | Ugt | Uge), pair)
        }
        // Of two zeros it keeps the first. A NaN term must be skipped, unless there is none.
        Kind::CmpF if test.flags().contains(Flags::NSZ) && (kept == 2 || test.flags().contains(Flags::NNAN)) => {
            let number = test.number(ops::CmpF::PREDICATE)?;
            let is = |words: [&str; 2]| words.into_iter().any(|it| float_predicate(it).map(u64::from) == Some(number));
            (is(["ogt", "oge"]) || is(["olt", "ole"])).then_some(())?;
            (is(["ogt", "oge"]), [Combiner::Max, Combiner::Min])
        }
        _ => return None,
    };
    // `a > b ? a : b` is the maximum.
    let takes_left = (side == 0) == (kept == 1);
    Some((if is_greater == takes_left { max } else { min }, (test, side)))
}
