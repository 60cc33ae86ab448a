//! How values flow through `scf`: from operands and terminators to block arguments and results.
//!
//! These edges are what phi nodes are in a control-flow graph. For `%r = scf.for … iter_args(%a = %init)` that ends in
//! `scf.yield %next`, both `%init` and `%next` flow to `%a` and to `%r`.

use kopt_dialects::{Kind, Op, Value, Values, ops};
use smallvec::{SmallVec, smallvec};

/// Before a counted loop's initial values come its lower bound, upper bound and step.
const LOOP_BOUNDS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EdgeKind {
    Forward,
    /// Into a loop-carried value, from before the loop.
    Entry,
    /// Into a loop-carried value, from the end of an iteration.
    Back,
}

#[derive(Clone, Copy)]
pub(crate) struct Edge<'a> {
    pub target: Value<'a>,
    pub kind: EdgeKind,
}

/// Whether the flow through the regions of `op` is known here.
pub(crate) fn is_structured(op: Op<'_>) -> bool {
    matches!(op.kind(), Kind::If | Kind::IndexSwitch | Kind::For | Kind::While)
}

/// The condition of a branch or `while`, or the bounds and step of a counted loop.
pub(crate) fn control_operands(op: Op<'_>) -> Values<'_> {
    match op.kind() {
        Kind::For => op.operands()[..LOOP_BOUNDS].into(),
        Kind::While => smallvec![ops::Condition(op.body().terminator()).condition()],
        _ => op.operands(),
    }
}

/// The branch or loop that an operand controls.
pub(crate) fn controlled(user: Op<'_>, position: usize) -> Option<Op<'_>> {
    match (user.kind(), position) {
        (Kind::If | Kind::IndexSwitch, _) | (Kind::For, ..LOOP_BOUNDS) => Some(user),
        (Kind::Condition, 0) => user.parent(),
        _ => None,
    }
}

/// Where an operand of a structured operation, or of one of its terminators, goes.
pub(crate) fn edges<'a>(user: Op<'a>, position: usize) -> SmallVec<[Edge<'a>; 2]> {
    use EdgeKind::*;
    let edge = |target, kind| Edge { target, kind };
    // A counted loop's first argument is its index.
    let around = |op: Op<'a>, index: usize, kind| {
        smallvec![edge(op.body().argument(1 + index), kind), edge(op.nth_result(index), Forward)]
    };
    let Some(parent) = user.parent() else { return SmallVec::new() };
    match (user.kind(), parent.kind(), position) {
        (Kind::For, _, LOOP_BOUNDS..) => around(user, position - LOOP_BOUNDS, Entry),
        (Kind::Yield, Kind::For, _) => around(parent, position, Back),
        (Kind::While, ..) => smallvec![edge(user.body().argument(position), Entry)],
        (Kind::Yield, Kind::While, _) => smallvec![edge(parent.body().argument(position), Back)],
        (Kind::Condition, _, 1..) => {
            let (after, index) = (parent.blocks()[1], position - 1);
            smallvec![edge(after.argument(index), Forward), edge(parent.nth_result(index), Forward)]
        }
        (Kind::Yield, Kind::If | Kind::IndexSwitch, _) => smallvec![edge(parent.nth_result(position), Forward)],
        _ => SmallVec::new(),
    }
}
