//! Operations across a gang's lanes.

use kopt_dialects::{Combiner, Kind, Result, Scalar, ShuffleMode};

use crate::{
    datum::{Cause, Datum},
    integers::Integers,
    step::{Data, Lanes, Step},
};

fn has_member_mask(kind: Kind) -> bool {
    use Kind::*;
    matches!(kind, WarpSync | SimtShuffle | SimtBallot | SimtAny | SimtAll | Redux)
}

impl<'a> Step<'_, '_, 'a, '_> {
    /// Whether the operation needs the other lanes that belong with these.
    pub fn waits_for_lanes(&self) -> bool {
        let kind = self.instruction.kind;
        kind.is_convergent() || kind == Kind::SimtBarrier || has_member_mask(kind)
    }

    /// Executes a cross-lane operation.
    pub fn across_lanes(&mut self) -> Option<Result<()>> {
        self.waits_for_lanes().then(|| {
            let groups = if has_member_mask(self.instruction.kind) { self.groups()? } else { vec![self.active] };
            groups.into_iter().try_for_each(|members| self.among(members))
        })
    }

    /// The sets of lanes that a `simt` operation's member masks name.
    fn groups(&mut self) -> Result<Vec<Lanes>> {
        let mut groups = Vec::new();
        for lane in self.active {
            let mask = self.settled(self.operand(0, lane), lane, "is a member mask")?;
            let mut members = Lanes(mask as u32 & self.gang.running.0);
            if !members.contains(lane) {
                return Err(self.fault(lane, format!("the member mask {mask:#010x} lacks this lane")));
            }
            if !groups.contains(&members) {
                groups.push(members);
            }
            if let Some(other) =
                members.find(|&other| !self.active.contains(other) || self.operand(0, other).bits != mask)
            {
                return Err(
                    self.fault(lane, format!("the member mask {mask:#010x} names lane {other}, which does not join"))
                );
            }
        }
        Ok(groups)
    }

    fn among(&mut self, members: Lanes) -> Result<()> {
        use Kind::*;
        let (op, kind) = (self.instruction.op, self.instruction.kind);
        let operands = &self.instruction.operands[usize::from(has_member_mask(kind))..];
        let Some(&input) = operands.first() else { return Ok(()) };
        let column = |step: &Self, index| members.map(|lane| step.gang.get(input, index, lane)).collect::<Vec<_>>();
        let vote = |outcome: fn(Lanes, Lanes) -> u32| {
            let agreeing = members.filter(|&lane| self.gang.get(input, 0, lane).is_true()).collect();
            Data::from_elem(Datum::new(outcome(agreeing, members)).after(&column(self, 0)), 1)
        };
        let common = match kind {
            Ballot | SimtBallot => vote(|agreeing, _| agreeing.0),
            Any | SimtAny => vote(|agreeing, _| (!agreeing.is_empty()).into()),
            All | SimtAll => vote(|agreeing, members| (agreeing == members).into()),
            Reduce | Redux => {
                let leaf = |index, lane| members.contains(lane).then(|| self.gang.get(input, index, lane));
                let total =
                    |index| self.tree(op.keyword(), input.ty.scalar, (0..32).map(|lane| leaf(index, lane)).collect());
                (0..input.ty.count()).filter_map(total).collect()
            }
            Shuffle | SimtShuffle => {
                for lane in members {
                    let selector = self.gang.get(operands[1], 0, lane);
                    let source = source_lane(op.keyword(), lane, selector.bits as u32, self.gang.width);
                    let values = self.elements(&[input], source).into_iter();
                    let read = |value: Datum<'a>| {
                        if members.contains(source) { value } else { Datum::undefined(Cause::InactiveLane, op) }
                    };
                    self.give(lane, values.map(|value| read(value).after(&[selector])));
                }
                return Ok(());
            }
            _ => return Err(op.unsupported()),
        };
        members.for_each(|lane| self.give(lane, common.iter().copied()));
        Ok(())
    }

    /// Combines neighbours, then neighbouring pairs, and so on. An absent leaf drops out.
    fn tree(&self, combiner: Combiner, scalar: Scalar, mut level: Vec<Option<Datum<'a>>>) -> Option<Datum<'a>> {
        while level.len() > 1 {
            let join =
                |pair: &[Option<_>]| pair.iter().flatten().copied().reduce(|a, b| self.combine(combiner, scalar, a, b));
            level = level.chunks(2).map(join).collect();
        }
        level[0]
    }

    /// One step of a reduction, or of an atomic.
    pub fn combine(&self, combiner: Combiner, scalar: Scalar, left: Datum<'a>, right: Datum<'a>) -> Datum<'a> {
        use Kind::*;
        let (on_integers, on_floats) = match combiner {
            Combiner::Swap => return right,
            Combiner::Add => (AddI, AddF),
            Combiner::Sub => (SubI, SubF),
            Combiner::Min => (MinSI, MinNumF),
            Combiner::Max => (MaxSI, MaxNumF),
            Combiner::Mul => (MulI, MulF),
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

fn source_lane(mode: ShuffleMode, lane: u32, selector: u32, width: u32) -> u32 {
    let distance = selector % 32;
    let source = match mode {
        ShuffleMode::Index => distance,
        ShuffleMode::Xor => lane ^ distance,
        ShuffleMode::Up => lane.wrapping_sub(distance),
        ShuffleMode::Down => lane + distance,
    };
    if source < width { source } else { lane }
}
