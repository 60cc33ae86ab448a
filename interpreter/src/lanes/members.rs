//! Warp operations with a member mask. The members may be at different operations of one kind.

use kopt_dialects::{Combiner, Keyword, Kind, Result, Scalar, ShuffleMode};

use crate::{
    datum::{Cause, Datum},
    program::Instruction,
    step::{Data, Execution, Gang, Lanes},
};

/// A lane, and the operation at which it waits for others.
#[derive(Clone, Copy)]
pub(crate) struct Arrival<'m, 'a> {
    pub instruction: &'m Instruction<'a>,
    pub lane: u32,
}

impl<'a> Arrival<'_, 'a> {
    /// Its member mask. An operation that all lanes join has none.
    pub fn mask(&self, gang: &Gang<'a>) -> Option<u32> {
        self.instruction.kind.warp_instruction().map(|_| self.operand(gang, 0).bits as u32)
    }

    fn operand(&self, gang: &Gang<'a>, number: usize) -> Datum<'a> {
        gang.get(self.instruction.operands[number], 0, self.lane)
    }

    fn meets(&self, gang: &Gang<'a>, other: &Self) -> bool {
        let form = |Instruction { op, kind, operands, .. }: &Instruction<'a>| {
            let qualifiers = [ShuffleMode::ATTRIBUTE, Combiner::ATTRIBUTE].map(|name| op.number(name));
            (*kind, qualifiers, operands.get(1).map(|value| value.ty))
        };
        let (mask, is_same) = (self.mask(gang), self.instruction.op == other.instruction.op);
        mask == other.mask(gang) && (is_same || mask.is_some() && form(self.instruction) == form(other.instruction))
    }

    /// The arrivals of all its members, or a lane that is missing.
    pub fn group(&self, gang: &Gang<'a>, arrivals: &[Self]) -> std::result::Result<Vec<Self>, u32> {
        let arrival = |lane| arrivals.iter().find(|other| other.lane == lane && self.meets(gang, other)).ok_or(lane);
        Lanes(self.mask(gang).unwrap_or(u32::MAX) & gang.running.0).map(|lane| arrival(lane).copied()).collect()
    }
}

impl<'m, 'a> Execution<'_, 'm, 'a, '_> {
    /// Executes a warp operation if the active lanes are exactly its members, and says whether they were.
    pub fn meet_here(&mut self) -> Result<bool> {
        let mut is_whole = true;
        for lane in self.active {
            let mask = self.settled(self.operand(0, lane), lane, "is a member mask")? as u32;
            if !Lanes(mask).contains(lane) {
                return Err(self.fault(lane, format!("the member mask {mask:#010x} lacks this lane")));
            }
            is_whole &= mask & self.gang.running.0 == self.active.0;
        }
        if is_whole {
            let instruction = self.instruction;
            self.among_members(&self.active.map(|lane| Arrival { instruction, lane }).collect::<Vec<_>>());
        }
        Ok(is_whole)
    }

    /// Executes the operations at which `group` waits.
    pub fn among_members(&mut self, group: &[Arrival<'m, 'a>]) {
        let results: Vec<_> = group.iter().map(|own| self.member_results(own, group)).collect();
        group.iter().zip(results).for_each(|(own, data)| self.assign(&own.instruction.results, own.lane, data));
    }

    fn member_results(&self, own: &Arrival<'m, 'a>, group: &[Arrival<'m, 'a>]) -> Data<'a> {
        use Kind::*;
        let value = |member: &Arrival<'m, 'a>| member.operand(self.gang, 1);
        let lanes_with = |bits: u128| -> Lanes {
            group.iter().filter(|member| value(member).bits == bits).map(|member| member.lane).collect()
        };
        let agree = || lanes_with(value(own).bits) == self.active;
        let outcomes: &[u32] = match own.instruction.kind.warp_instruction() {
            Some(SimtWarpShuffle) => return self.shuffled(own, group),
            Some(SimtWarpRedux) => {
                let join = |left, right| self.combine(own.instruction.op.keyword(), Scalar::I32, left, right);
                return group.iter().map(value).reduce(join).into_iter().collect();
            }
            Some(SimtWarpBallot) => &[lanes_with(1).0],
            Some(SimtWarpAny) => &[(!lanes_with(1).is_empty()).into()],
            Some(SimtWarpAll) => &[lanes_with(0).is_empty().into()],
            Some(SimtWarpMatch) => &[lanes_with(value(own).bits).0],
            Some(SimtWarpSame | SimtWarpMatchAll) => &[agree().into(), if agree() { self.active.0 } else { 0 }],
            // Every store is seen at once.
            _ => return Data::new(),
        };
        let values: Vec<_> = group.iter().map(value).collect();
        outcomes.iter().map(|&outcome| Datum::new(outcome).after(&values)).collect()
    }

    /// The source lane's value, and whether that lane is in range.
    fn shuffled(&self, own: &Arrival<'m, 'a>, group: &[Arrival<'m, 'a>]) -> Data<'a> {
        let Instruction { op, operands, .. } = own.instruction;
        let (mode, selector) = (op.keyword::<ShuffleMode>(), own.operand(self.gang, 2));
        let whole_warp = Datum::new(if mode == ShuffleMode::Up { 0u8 } else { 31 });
        let clamp = if operands.len() > 3 { own.operand(self.gang, 3) } else { whole_warp };
        let (lane, step, segment) = (own.lane as i32, selector.bits as i32 & 31, (clamp.bits >> 8) as i32 & 31);
        let in_segment = |offset: i32| lane & segment | offset & 31 & !segment;
        let source = match mode {
            ShuffleMode::Index => in_segment(step),
            ShuffleMode::Xor => lane ^ step,
            ShuffleMode::Up => lane - step,
            ShuffleMode::Down => lane + step,
        };
        let bound = in_segment(clamp.bits as i32);
        let is_in_range = if mode == ShuffleMode::Up { source >= bound } else { source <= bound };
        let member = group.iter().find(|member| member.lane as i32 == if is_in_range { source } else { lane });
        let value = member.map_or(Datum::undefined(Cause::InactiveLane, *op), |member| member.operand(self.gang, 1));
        [value, Datum::new(is_in_range)].into_iter().map(|result| result.after(&[selector, clamp])).collect()
    }
}
