//! Forwards what a block has loaded or stored to the loads in its branches and loops.

use kopt_dialects::{Access, Block, Kind, Op, Value};

use crate::analysis::{
    address::{Addresses, Footprint},
    dependence::footprints,
};

/// Only this many of the latest accesses are remembered, which keeps the work linear.
const MAX_REMEMBERED: usize = 32;

/// An access whose value memory still holds.
#[derive(Clone, Copy)]
struct Available<'a> {
    footprint: Footprint<'a>,
    access: Access<'a>,
}

pub(super) fn forward<'a>(block: Block<'a>, addresses: &Addresses<'a>) {
    visit(block, addresses, Vec::new());
}

/// Returns the accesses that are available at the block's end.
fn visit<'a>(block: Block<'a>, addresses: &Addresses<'a>, mut available: Vec<Available<'a>>) -> Vec<Available<'a>> {
    for op in block.ops() {
        if op.kind() == Kind::If {
            let left: Vec<_> = op.blocks().into_iter().map(|arm| visit(arm, addresses, available.clone())).collect();
            available.retain(|one| left.iter().all(|left| left.iter().any(|other| other.access.op == one.access.op)));
            continue;
        }
        if let Some(access) = Access::of(op).filter(|access| access.stored.is_none() && !access.volatile) {
            let place = addresses.footprint(&access);
            if let Some(same) = available
                .iter()
                .find(|available| available.access.ty == access.ty && available.footprint.coincides(&place))
            {
                op.replace_with(&[value(same.access.op)]);
                continue;
            }
        }
        // A store anywhere in a loop clobbers a value for the whole body, through the back edge.
        if !available.is_empty() {
            match footprints(op, addresses) {
                Some(touched) => available.retain(|available| {
                    !touched.iter().any(|other| other.writes && available.footprint.conflicts(other))
                }),
                None => available.clear(),
            }
        }
        op.blocks().into_iter().for_each(|inner| _ = visit(inner, addresses, available.clone()));
        if let Some(access) = Access::of(op).filter(|access| !access.volatile) {
            available.drain(..(available.len() + 1).saturating_sub(MAX_REMEMBERED));
            available.push(Available { footprint: addresses.footprint(&access), access });
        }
    }
    available
}

fn value(access: Op<'_>) -> Value<'_> {
    access.results().first().copied().unwrap_or_else(|| access.operand(1))
}
