//! Kernels in which each thread walks along a row of its own, so that a warp touches 32 lines with each access.

mod reduction;
mod staged;
mod team;

use kopt_dialects::{Access, Flags, Kind, Loop, Op, Space, Value, target::CACHE_LINE_BYTES};

pub(super) use self::{staged::STEP as STAGED, team::STEP as TEAM};
use crate::analysis::{
    address::{Addresses, no_alias},
    operator::Operator,
    strides::Strides,
};

/// How far back an address is followed.
const MAX_DEPTH: u32 = 12;

/// An innermost loop that counts by ones along a row, and whose iterations do not meet in memory.
struct Walk<'a> {
    op: Op<'a>,
    counted: Loop<'a>,
    /// Its accesses to the row: those to neighbouring elements in neighbouring iterations, and far apart in a warp.
    along: Vec<Access<'a>>,
}

impl<'a> Walk<'a> {
    fn of(op: Op<'a>, addresses: &Addresses<'a>, strides: &Strides<'a>) -> Option<Self> {
        let counted = Loop::of(op).filter(|it| it.step.constant() == Some(1))?;
        let inside = counted.body.walk();
        let is_plain = |&inner: &Op<'a>| match Access::of(inner) {
            Some(access) => !access.volatile,
            None => inner.kind() == Kind::If || inner.region_count() == 0 && inner.is_effect_free(),
        };
        ([32, 64].contains(&counted.index.scalar().bits()) && inside.iter().all(is_plain)).then_some(())?;

        let accesses: Vec<_> = inside.into_iter().filter_map(Access::of).collect();
        let step = |access: &Access<'a>| step(access.address, op, counted.index, MAX_DEPTH);
        let is_own = |store: &Access<'a>| {
            let meets_only_now = |other: &Access<'a>| {
                no_alias(addresses.of(store.address), addresses.of(other.address))
                    || addresses.footprint(store).coincides(&addresses.footprint(other))
            };
            step(store).is_some_and(|step| step.unsigned_abs() >= store.ty.bytes())
                && accesses.iter().all(meets_only_now)
        };
        accesses.iter().filter(|access| access.stored.is_some()).all(is_own).then_some(())?;

        let is_along = |access: &Access<'a>| {
            addresses.of(access.address).space == Space::Global
                && step(access) == Some(access.ty.bytes() as i64)
                && strides.of(access.address).abs() >= CACHE_LINE_BYTES as f64
        };
        let along: Vec<_> = accesses.iter().copied().filter(is_along).collect();
        (!along.is_empty()).then_some(Self { op, counted, along })
    }
}

/// What an iteration of `walk` adds to a value, if that is a constant. Unless it is 0, the value never repeats.
fn step<'a>(value: Value<'a>, walk: Op<'a>, index: Value<'a>, depth: u32) -> Option<i64> {
    use Kind::*;
    if !walk.defines_inside(value) || value.constant().is_some() {
        return Some(0);
    }
    let Some(op) = value.def() else { return (value == index).then_some(1) };
    let of = |operand: usize| step(op.operand(operand), walk, index, depth.checked_sub(1)?);
    // A narrow product could wrap back to an earlier value.
    let is_exact = || value.scalar().bits() == 64 || op.flags().intersects(Flags::NSW | Flags::NUW);
    match op.kind() {
        AddI | PtrAdd if of(0)? == 0 || of(1)? == 0 || is_exact() => of(0)?.checked_add(of(1)?),
        SubI if of(1)? == 0 => of(0),
        MulI if is_exact() && op.operand(1).constant().is_some() => {
            of(0)?.checked_mul(op.operand(1).signed_constant()?)
        }
        Cast | ExtSI | ExtUI => of(0),
        _ => {
            (Operator::of(op).is_some() && (0..op.operands().len()).all(|operand| of(operand) == Some(0))).then_some(0)
        }
    }
}
