//! Reductions and scans, in their stated orders.

use kopt_dialects::{Combiner, Kind, Scalar};

use crate::{
    datum::{Datum, truncate},
    integers::Integers,
    step::{Execution, Lanes},
};

impl<'a> Execution<'_, '_, 'a, '_> {
    pub(super) fn accumulate(&mut self, members: Lanes) {
        let (input, output) = (self.inputs()[0], self.instruction.results[0]);
        for index in 0..input.ty.count() {
            let leaves: Vec<_> = members.map(|lane| self.gang.get(input, index, lane)).collect();
            let totals = match self.instruction.kind {
                Kind::InclusiveScan => self.scan(leaves),
                Kind::ExclusiveScan => [vec![self.identity()], self.scan(leaves)].concat(),
                _ => self.reduce(members, &leaves),
            };
            let totals: Vec<_> = totals.into_iter().map(|total| self.without_payload(total)).collect();
            members.zip(totals).for_each(|(lane, total)| *self.gang.cell(output, index, lane) = total);
        }
    }

    /// A NaN may lose its payload even in a lane that has nothing to combine it with.
    fn without_payload(&self, total: Datum<'a>) -> Datum<'a> {
        let scalar = self.inputs()[0].ty.scalar;
        let is_nan = scalar.is_float() && self.arithmetic(scalar).from.decode(total.bits as u64).is_nan();
        if is_nan { self.join()(total, total) } else { total }
    }

    fn join(&self) -> impl Fn(Datum<'a>, Datum<'a>) -> Datum<'a> {
        let (combiner, scalar) = (self.instruction.op.keyword(), self.inputs()[0].ty.scalar);
        move |left, right| self.combine(combiner, scalar, left, right)
    }

    /// Each member's total. In a cluster, neighbours combine, then neighbouring pairs, and so on.
    fn reduce(&self, members: Lanes, leaves: &[Datum<'a>]) -> Vec<Datum<'a>> {
        let (op, join) = (self.instruction.op, self.join());
        let [size, stride] = [("cluster", 32), ("stride", 1)].map(|(name, or)| op.number(name).unwrap_or(or) as usize);
        let mut by_lane = [None; 32];
        members.zip(leaves).for_each(|(lane, &leaf)| by_lane[lane as usize] = Some(leaf));
        for first in (0..32).filter(|lane| lane % (size * stride) < stride) {
            let cluster = (first..).step_by(stride).take(size);
            let mut level: Vec<_> = cluster.clone().map(|lane| by_lane[lane]).collect();
            while level.len() > 1 {
                level = level.chunks(2).map(|pair| pair.iter().flatten().copied().reduce(&join)).collect();
            }
            cluster.for_each(|lane| by_lane[lane] = level[0]);
        }
        members.filter_map(|lane| by_lane[lane as usize]).collect()
    }

    fn scan(&self, mut totals: Vec<Datum<'a>>) -> Vec<Datum<'a>> {
        let join = self.join();
        for distance in [1, 2, 4, 8, 16] {
            for rank in (distance..totals.len()).rev() {
                totals[rank] = join(totals[rank - distance], totals[rank]);
            }
        }
        totals
    }

    fn identity(&self) -> Datum<'a> {
        use Combiner::*;
        let scalar = self.inputs()[0].ty.scalar;
        let (ones, real) = (truncate(scalar, u128::MAX), |real| self.arithmetic(scalar).from.encode(real).into());
        Datum::new(match (self.instruction.op.keyword(), scalar.is_float()) {
            (Mul, true) => real(1.0),
            (Min | Minimum, true) => real(f64::INFINITY),
            (Max | Maximum, true) => real(f64::NEG_INFINITY),
            (Mul, _) => 1,
            (Min, _) => ones >> 1,
            (Max, _) => ones ^ ones >> 1,
            (And | UMin, _) => ones,
            _ => 0,
        })
    }

    /// One step of a reduction, or of an atomic.
    pub fn combine(&self, combiner: Combiner, scalar: Scalar, left: Datum<'a>, right: Datum<'a>) -> Datum<'a> {
        use Kind::*;
        let (on_integers, on_floats) = match combiner {
            Combiner::Swap => return right,
            Combiner::Add => (AddI, AddF),
            Combiner::Sub => (SubI, SubF),
            Combiner::Mul => (MulI, MulF),
            Combiner::Min => (MinSI, MinNumF),
            Combiner::Max => (MaxSI, MaxNumF),
            Combiner::Minimum => (Other, MinimumF),
            Combiner::Maximum => (Other, MaximumF),
            Combiner::UMin => (MinUI, Other),
            Combiner::UMax => (MaxUI, Other),
            Combiner::And => (AndI, Other),
            Combiner::Or => (OrI, Other),
            Combiner::Xor => (XOrI, Other),
        };
        self.fold(if scalar.is_float() { on_floats } else { on_integers }, scalar, left, right)
    }

    /// An `arith` operation that cannot fault, with this operation's flags.
    pub fn fold(&self, kind: Kind, scalar: Scalar, left: Datum<'a>, right: Datum<'a>) -> Datum<'a> {
        match scalar.is_float() {
            true => self.arithmetic(scalar).apply(kind, &[left, right]),
            false => Integers::new(self.instruction, scalar, scalar).apply(kind, 0, &[left, right]).ok().flatten(),
        }
        .expect("the verifier allows only combiners that fit the type")
    }
}
