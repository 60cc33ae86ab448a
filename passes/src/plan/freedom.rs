//! Legality: which changes to its launch a kernel cannot observe. The kernel is assumed to have no data race.

use kopt_dialects::{Access, Attr, Function, Kind, Op, Space, Value, names, ops};

use super::draft::Obstacle;
use crate::analysis::address::{Addresses, Root};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Freedom {
    /// Instances share memory or barriers, so each block must stay one block.
    WithinBlocks,
    /// Instances are independent, but read their place in a block.
    Independent,
    /// Instances are independent, and read only their place in the grid.
    Flat,
}

/// The kernel's freedom, or the operation that makes coarsening illegal.
pub(super) fn of<'a>(kernel: Function<'a>, addresses: &Addresses<'a>) -> Result<Freedom, Obstacle<'a>> {
    apart_from(kernel, addresses, |op| op.is_block_barrier())
}

/// The same for a step that knows how to rewrite some of the operations that concern gangs.
pub(super) fn apart_from<'a>(
    kernel: Function<'a>,
    addresses: &Addresses<'a>,
    is_known: impl Fn(Op<'a>) -> bool,
) -> Result<Freedom, Obstacle<'a>> {
    let ops = kernel.0.walk();
    let has_copies = kernel.parameters().iter().any(|(_, facts)| Attr::among(facts, names::BY_VALUE).is_some());
    let mut others = ops.iter().copied().filter(|&op| !is_known(op));
    if let Some(obstacle) = others.find_map(|op| Some(Obstacle { op, reason: tie(op, addresses, has_copies)? })) {
        return Err(obstacle);
    }
    let is_shared = |op: &Op<'a>| op.operands().iter().any(|value| value.scalar().space() == Some(Space::Shared));
    let sees_blocks = |op: &Op<'a>| op.kind().is_launch_id() && !matches!(op.kind(), Kind::GlobalId | Kind::GlobalSize);
    Ok(if ops.iter().any(|op| op.is_block_barrier() || is_shared(op)) {
        Freedom::WithinBlocks
    } else if ops.iter().any(sees_blocks) {
        Freedom::Independent
    } else {
        Freedom::Flat
    })
}

/// Whether a block may run several work-groups. Its threads keep their lanes, so operations across a gang may stay.
pub(super) fn can_merge_groups<'a>(kernel: Function<'a>, addresses: &Addresses<'a>) -> bool {
    let has_copies = kernel.parameters().iter().any(|(_, facts)| Attr::among(facts, names::BY_VALUE).is_some());
    let is_free = |op: Op<'a>| match op.kind() {
        // Each work-group would need its own, and the plan does not know the size.
        Kind::DynamicShared => false,
        _ if orders_grids(op) => true,
        Kind::Call | Kind::Opaque => false,
        // An operation across a gang that touches memory may write an array unseen.
        kind if kind.sees_gangs() => op.operands().iter().all(|operand| operand.scalar().space().is_none()),
        _ => tie(op, addresses, has_copies).is_none(),
    };
    let is_shared = |parameter: &Value<'a>| parameter.scalar().space() == Some(Space::Shared);
    !kernel.body().arguments().iter().any(is_shared) && kernel.0.walk().into_iter().all(is_free)
}

/// Whether it waits for the grid before, or lets the next one start. One thread can do that for any of its instances.
pub(super) fn orders_grids(op: Op<'_>) -> bool {
    let code = ops::AnyOpaque::of(op)
        .and_then(|it| str::from_utf8(it.code()).ok())
        .map(|code| code.trim().trim_start_matches("llvm.nvvm.").trim_end_matches(';'));
    matches!(
        code,
        Some("griddepcontrol.wait" | "griddepcontrol.launch_dependents" | "griddepcontrol.launch.dependents")
    )
}

fn tie<'a>(op: Op<'a>, addresses: &Addresses<'a>, has_copies: bool) -> Option<&'static str> {
    use Kind::*;
    let may_be_parameter_copy = |address| match addresses.of(address) {
        address if matches!(address.space, Space::Global | Space::Shared) => false,
        address => match address.root {
            Root::Private(root) => root.def().is_none(),
            root => matches!(root, Root::Unknown(_)),
        },
    };
    let kind = op.kind();
    match (kind, Access::of(op)) {
        (_, Some(access)) if access.volatile => Some("this access is volatile, so other instances may wait on it"),
        (Store | VStore | Atomic | AtomicCas, _) if has_copies && may_be_parameter_copy(op.operand(0)) => {
            Some("this may write to a parameter that is passed by value; copy the parameter to a variable first")
        }
        (Atomic | AtomicCas, _) if op.result().is_used() && op.ancestors().any(|ancestor| ancestor.kind() == While) => {
            Some("this loop may spin on an atomic until another instance acts")
        }
        (Barrier, _) if op.is_block_barrier() => None,
        _ if orders_grids(op) => None,
        (Call, _) => Some("this call is not inlined, and the callee may read its thread's position"),
        (Opaque, _) => Some("kopt does not model this instruction, which may concern its thread or warp"),
        _ if kind.sees_gangs() => Some("this operation depends on which instances share a warp"),
        (Fence, _) => Some("this fence orders one instance's accesses for the others"),
        (_, Some(_)) | (If | For | While | IndexSwitch | Yield | Condition | Return, _) => None,
        (Atomic | AtomicCas | Alloca | Abort | Assert | Prefetch, _) => None,
        _ if kind != Other && op.region_count() == 0 && op.is_effect_free() => None,
        _ => Some("this operation has an effect that must stay with its own thread"),
    }
}
