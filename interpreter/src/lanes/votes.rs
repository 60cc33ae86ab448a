//! Votes, masks and comparisons between lanes.

use kopt_dialects::{Kind, Result};

use crate::{
    datum::Datum,
    step::{Data, Execution, Lanes},
};

impl<'a> Execution<'_, '_, 'a, '_> {
    pub(super) fn vote(&mut self, members: Lanes) -> Result<()> {
        use Kind::*;
        let mut values = vec![Data::new(); 32];
        members.for_each(|lane| values[lane as usize] = self.elements(self.inputs(), lane));
        let (kind, of) = (self.instruction.kind, |lane: u32| &values[lane as usize]);
        let agreeing: Lanes = members.filter(|&lane| of(lane).iter().all(|value| value.is_true())).collect();
        let everything = Datum::new(0u8).after(&values.iter().flatten().copied().collect::<Vec<_>>());
        let as_numbers = (kind == AllEqual).then(|| self.equal_as_numbers(members)).flatten();
        for lane in members {
            let below = |lanes: Lanes| lanes.0 & Lanes::first(lane).0;
            let has_own_bits = |&other: &u32| of(other).iter().zip(of(lane)).all(|(a, b)| a.bits == b.bits);
            let matching = || members.filter(has_own_bits).collect::<Lanes>();
            let outcome = match kind {
                ActiveMask => members.0,
                LanesBelow => below(members),
                Ballot => agreeing.0,
                CountBelow => below(agreeing).count_ones(),
                Any => (!agreeing.is_empty()).into(),
                NoLane => agreeing.is_empty().into(),
                All => (agreeing == members).into(),
                Match => matching().0,
                AllEqual => (matching() == members).into(),
                _ => return Err(self.instruction.op.unsupported()),
            };
            self.give(lane, [as_numbers.unwrap_or(Datum::new(outcome).after(&[everything]))]);
        }
        Ok(())
    }

    /// Whether each member's floats equal the first's, if they are floats.
    fn equal_as_numbers(&self, members: Lanes) -> Option<Datum<'a>> {
        let input = Some(self.inputs()[0]).filter(|input| input.ty.scalar.is_float())?;
        let (arithmetic, first) = (self.arithmetic(input.ty.scalar), members.0.trailing_zeros());
        let pairs = members.flat_map(|lane| (0..input.ty.count()).map(move |index| (lane, index)));
        let tests =
            pairs.map(|(lane, index)| arithmetic.equals([first, lane].map(|at| self.gang.get(input, index, at))));
        tests.reduce(|all, next| Datum::new(all.bits & next.bits).after(&[all, next]))
    }
}
