//! Warp operations. Lanes wait in one until all its members that have not exited are in one of the same kind, with
//! the same mask; it need not be the same instruction.

use super::execute::partition;
use super::fault::{FaultKind, Stop};
use super::program::{Action, Mask, Program, Register, Row, first, lanes};
use super::warp::{Group, Wait, Warp};
use crate::ptx::types::Type;

pub struct Collective {
    pub kind: Kind,
    pub members: Register,
    /// The value, and for a shuffle the lane and the clamp.
    pub sources: [Register; 3],
    /// Whether the value is a negated predicate.
    pub negated: bool,
    /// The value, and the predicate after `|`.
    pub results: [Register; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Barrier,
    Elect,
    Up,
    Down,
    Butterfly,
    Index,
    All,
    Any,
    Uniform,
    Ballot,
    MatchAny(Type),
    MatchAll(Type),
    Reduce(Reduction, Type),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reduction {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

impl Reduction {
    pub fn apply(self, ty: Type, a: u64, b: u64) -> u64 {
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Min => ty.value(a).min(ty.value(b)) as u64,
            Self::Max => ty.value(a).max(ty.value(b)) as u64,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
        }
    }
}

/// What a shuffle reads from a lane that takes no part.
const GARBAGE: u64 = 0xdead_beef;

/// The lane that a shuffle reads, and whether it was in range.
fn shuffle_source(kind: Kind, lane: usize, b: u64, c: u64) -> (usize, bool) {
    let (lane, b, clamp, segment) = (lane as i64, b as i64 & 31, c as i64 & 31, c as i64 >> 8 & 31);
    let limit = lane & segment | clamp & !segment;
    let source = match kind {
        Kind::Up => lane - b,
        Kind::Down => lane + b,
        Kind::Butterfly => lane ^ b,
        _ => lane & segment | b & !segment,
    };
    let in_range = if kind == Kind::Up { source >= limit } else { source <= limit };
    (if in_range { source } else { lane } as usize, in_range)
}

fn collective_at<'a>(program: &'a Program, group: &Group) -> Option<&'a Collective> {
    match &program.ops[group.pc].action {
        Action::Collective(collective) if group.wait == Wait::Members => Some(collective),
        _ => None,
    }
}

impl Warp<'_> {
    /// Checks that lanes which reach a warp operation are in their own masks.
    pub fn check_members(&self, collective: &Collective, arriving: Mask) -> Result<(), Stop> {
        let members = &self.rows[collective.members];
        let Some(lane) = lanes(arriving).find(|&lane| members[lane] >> lane & 1 == 0) else { return Ok(()) };
        let message = format!("wrong member mask: lane {lane} is not in its own mask {:#010x}", members[lane] as Mask);
        Err(Stop::new(FaultKind::MemberMask, lane, message))
    }

    /// Executes each warp operation whose members are all there.
    pub fn complete_collectives(&mut self, program: &Program) {
        if self.groups.iter().all(|group| group.wait != Wait::Members) {
            return;
        }
        let (mut at, mut masks, mut waiting) = ([None; 32], [0; 32], 0);
        for group in &self.groups {
            let Some(collective) = collective_at(program, group) else { continue };
            waiting |= group.mask;
            for lane in lanes(group.mask) {
                (at[lane], masks[lane]) = (Some(collective), self.rows[collective.members][lane]);
            }
        }
        for (members, same) in partition(&masks, Mask::MAX.into(), waiting) {
            let present = lanes(same).filter_map(|lane| at[lane].map(|collective| (lane, collective)));
            let Some(leader) = at[first(same)] else { continue };
            if members as Mask & self.alive != same || present.clone().any(|(_, other)| other.kind != leader.kind) {
                continue;
            }
            exchange(&mut self.rows, leader.kind, same, present);
            self.release(same);
        }
    }

    /// Says why a group can never leave its warp operation.
    pub fn missing_members(&self, program: &Program, stuck: &Group) -> Stop {
        let lane = first(stuck.mask);
        let signature =
            |group, lane: usize| collective_at(program, group).map(|it| (it.kind, self.rows[it.members][lane] as Mask));
        let ours = signature(stuck, lane);
        let members = ours.map_or(0, |(_, members)| members);
        let named = self.groups.iter().flat_map(|group| lanes(group.mask & members).map(move |other| (other, group)));
        let missing = named.filter(|&(other, group)| signature(group, other) != ours).min_by_key(|(other, _)| *other);
        let (other, group) = missing.expect("an operation that has all its members completes");
        let line = program.line(group.pc);
        let reason = match signature(group, other) {
            Some((_, theirs)) if theirs != members => format!("gives the mask {theirs:#010x}"),
            Some(_) => "waits in another kind of operation".into(),
            None => "never arrives: it waits at the barrier".into(),
        };
        let message =
            format!("wrong member mask: {members:#010x} names lane {other}, which {reason} at PTX line {line}");
        Stop::new(FaultKind::MemberMask, lane, message)
    }
}

pub fn exchange<'a>(
    rows: &mut [Row],
    kind: Kind,
    mask: Mask,
    present: impl Iterator<Item = (usize, &'a Collective)> + Clone,
) {
    let (mut values, mut ayes) = ([GARBAGE; 32], 0);
    for (lane, collective) in present.clone() {
        values[lane] = rows[collective.sources[0]][lane] ^ u64::from(collective.negated);
        ayes |= (values[lane] as Mask & 1) << lane;
    }
    let equal = |ty: Type, lane: usize| {
        lanes(mask)
            .filter(|&other| (values[other] ^ values[lane]) & ty.mask() == 0)
            .fold(0, |set, other| set | 1 << other)
    };
    let common: u64 = match kind {
        Kind::Elect => first(mask) as u64,
        Kind::All => (ayes == mask).into(),
        Kind::Any => (ayes != 0).into(),
        Kind::Uniform => (ayes == mask || ayes == 0).into(),
        Kind::Ballot => ayes.into(),
        Kind::MatchAll(ty) if equal(ty, first(mask)) == mask => mask.into(),
        Kind::Reduce(reduction, ty) => {
            lanes(mask).map(|lane| values[lane]).reduce(|a, b| reduction.apply(ty, a, b)).unwrap_or(0)
        }
        _ => 0,
    };
    for (lane, Collective { sources: [_, b, c], results, .. }) in present {
        let (value, flag) = match kind {
            Kind::Up | Kind::Down | Kind::Butterfly | Kind::Index => {
                let (source, in_range) = shuffle_source(kind, lane, rows[*b][lane], rows[*c][lane]);
                (values[source], in_range)
            }
            Kind::MatchAny(ty) => (equal(ty, lane).into(), false),
            Kind::Elect => (common, lane == first(mask)),
            _ => (common, common != 0),
        };
        (rows[results[0]][lane], rows[results[1]][lane]) = (value, flag.into());
    }
}
