//! Finds a contraction: a loop of a flat kernel whose loaded values are each shared along x or along y.
//!
//! In `sum += a[row * n + k] * b[k * m + col]`, one operand is the same for all of a row's instances, and the other for
//! all of a column's. The arithmetic may be anything, so distances and shortest paths have the same shape.

use kopt_dialects::{Access, Axis, Builder, Cloner, Function, Kind, Loop, Op, Result, Space, Value};
use rustc_hash::FxHashSet;

use super::{guards::Guard, slice::Slice};
use crate::analysis::address::{Addresses, no_alias};

const MAX_OPERANDS: usize = 4;

pub(super) struct Contraction<'a> {
    pub op: Op<'a>,
    pub counted: Loop<'a>,
    /// Which instances run the loop. It is rectangular.
    pub guard: Guard<'a>,
    pub operands: Vec<Operand<'a>>,
}

/// A value that the loop loads, with the conversions and other arithmetic that need nothing from the other axis.
pub(super) struct Operand<'a> {
    pub value: Value<'a>,
    pub slice: Slice<'a>,
    /// The axis along which it differs. For one that differs along neither, it is y.
    pub axis: Axis,
    /// Whether consecutive iterations read neighbouring elements.
    pub is_along_index: bool,
}

impl<'a> Contraction<'a> {
    /// The first in a kernel that reads only global ids.
    pub fn find(function: Function<'a>, addresses: &Addresses<'a>) -> Option<Self> {
        let ops = function.0.walk();
        ops.iter().enumerate().find_map(|(position, &op)| Self::of(op, &ops[..position], addresses))
    }

    fn of(op: Op<'a>, earlier: &[Op<'a>], addresses: &Addresses<'a>) -> Option<Self> {
        let counted = Loop::of(op).filter(|it| it.step.constant() == Some(1) && it.index.scalar().bits() >= 32)?;
        let bounds = Slice::of(&[counted.lower, counted.upper], None)?;
        (bounds.axes[..2] == [false; 2] && bounds.is_speculatable()).then_some(())?;
        let guard = Guard::of(op).filter(Guard::is_rectangular)?;

        let shared =
            |value: Value<'a>| Slice::of(&[value], Some(counted.index)).filter(|it| !(it.axes[0] && it.axes[1]));
        let mut operands = Vec::new();
        for inner in counted.body.body() {
            let &[value] = &inner.results()[..] else { return None };
            let is_local = |slice: &Slice<'a>| slice.loads().any(|load| op.defines_inside(load.op.result()));
            let Some(slice) = shared(value).filter(is_local) else {
                // The rest runs for instances that fail the guard too, on values that mean nothing.
                (inner.region_count() == 0 && inner.is_pure()).then_some(())?;
                continue;
            };
            let ends_here = |(user, _): &(Op<'a>, usize)| user.results().first().is_none_or(|&it| shared(it).is_none());
            if value.uses().iter().any(ends_here) {
                let fits = value.ty().length.is_none() && [8, 16, 32, 64].contains(&value.scalar().bits());
                (fits && value.scalar().space().is_none() && slice.is_indexed).then_some(())?;
                let axis = if slice.axes[0] { Axis::X } else { Axis::Y };
                let is_along_index = slice.loads().any(|load| walks(load, &counted, addresses));
                operands.push(Operand { value, slice, axis, is_along_index });
            }
        }
        let has = |axis: Axis| operands.iter().any(|operand| operand.slice.axes[axis as usize]);
        (has(Axis::X) && has(Axis::Y) && operands.len() <= MAX_OPERANDS).then_some(())?;
        let is_stable =
            operands.iter().flat_map(|it| it.slice.loads()).all(|load| is_unwritten(load, earlier, addresses));
        is_stable.then_some(Self { op, counted, guard, operands })
    }

    /// Builds an operand's value for the instance with this id along its axis, in iteration `index`. The first instance
    /// must run the loop. One that does not gets its nearest neighbour's value, so no branch is needed.
    pub fn fetch(
        &self,
        builder: Builder<'a>,
        operand: &Operand<'a>,
        id: Value<'a>,
        index: Value<'a>,
    ) -> Result<Value<'a>> {
        let (mut cloner, mut position) = (Cloner::default(), [None; 3]);
        position[operand.axis as usize] = Some(self.guard.clamp(builder, operand.axis, id)?);
        cloner.0.set(self.counted.index, index);
        operand.slice.build(builder, position, &mut cloner)?;
        Ok(cloner.0.get(operand.value))
    }

    /// The operations of an iteration that combine the operands, in order. They are all pure.
    pub fn arithmetic(&self) -> Vec<Op<'a>> {
        let mut needed: FxHashSet<_> = self.counted.body.terminator().operands().into_iter().collect();
        let mut ops = self.counted.body.body();
        ops.reverse();
        ops.retain(|op| {
            let is_kept = needed.contains(&op.result()) && self.operands.iter().all(|it| it.value != op.result());
            needed.extend(op.operands().into_iter().filter(|_| is_kept));
            is_kept
        });
        ops.reverse();
        ops
    }
}

/// Whether an iteration moves a load's address by less than a sector.
fn walks<'a>(load: Access<'a>, counted: &Loop<'a>, addresses: &Addresses<'a>) -> bool {
    let &[(index, 1)] = addresses.form(counted.index).terms else { return false };
    addresses
        .of(load.address)
        .offset
        .terms
        .iter()
        .any(|&(atom, bytes)| atom == index && (bytes as i64).unsigned_abs() < 32)
}

/// Whether a load sees the same bytes in any instance, which it need not if the instance has written them.
pub(super) fn is_unwritten<'a>(load: Access<'a>, earlier: &[Op<'a>], addresses: &Addresses<'a>) -> bool {
    let address = addresses.of(load.address);
    let leaves_alone = |&op: &Op<'a>| match Access::of(op) {
        Some(access) => access.stored.is_none() || no_alias(address, addresses.of(access.address)),
        None => op.region_count() > 0 || op.is_effect_free() || op.kind() == Kind::Alloca,
    };
    matches!(address.space, Space::Global | Space::Constant) && earlier.iter().all(leaves_alone)
}
