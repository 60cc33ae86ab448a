//! Forwards what a block has loaded or stored to the loads in its branches and loops.

use kopt_dialects::{Access, Block, Kind, Op, Value};

use crate::analysis::{
    address::{Addresses, Footprint},
    dependence::footprints,
};

/// Only this many of the latest accesses are remembered, which keeps the work linear.
const MOST_REMEMBERED: usize = 32;

/// An access whose value memory still holds.
#[derive(Clone, Copy)]
struct Held<'a, 'b> {
    footprint: Footprint<'a, 'b>,
    access: Access<'a>,
}

pub(super) fn forward<'a>(block: Block<'a>, addresses: &Addresses<'a, '_>) {
    visit(block, addresses, Vec::new());
}

/// Returns what of `held` is left at the block's end, with what the block adds.
fn visit<'a, 'b>(block: Block<'a>, addresses: &Addresses<'a, 'b>, mut held: Vec<Held<'a, 'b>>) -> Vec<Held<'a, 'b>> {
    for op in block.ops() {
        if op.kind() == Kind::If {
            let left: Vec<_> = op.blocks().into_iter().map(|arm| visit(arm, addresses, held.clone())).collect();
            held.retain(|one| left.iter().all(|left| left.iter().any(|other| other.access.op == one.access.op)));
            continue;
        }
        if let Some(access) = Access::of(op).filter(|access| access.stored.is_none() && !access.volatile) {
            let place = addresses.footprint(&access);
            if let Some(same) = held.iter().find(|held| held.access.ty == access.ty && held.footprint.coincides(&place))
            {
                op.replace_with(&[value(same.access.op)]);
                continue;
            }
        }
        // A loop's later rounds come after all of its own stores.
        if !held.is_empty() {
            match footprints(op, addresses) {
                Some(touched) => {
                    held.retain(|held| !touched.iter().any(|other| other.writes && held.footprint.conflicts(other)))
                }
                None => held.clear(),
            }
        }
        op.blocks().into_iter().for_each(|inner| _ = visit(inner, addresses, held.clone()));
        if let Some(access) = Access::of(op).filter(|access| !access.volatile) {
            held.drain(..(held.len() + 1).saturating_sub(MOST_REMEMBERED));
            held.push(Held { footprint: addresses.footprint(&access), access });
        }
    }
    held
}

fn value(access: Op<'_>) -> Value<'_> {
    access.results().first().copied().unwrap_or_else(|| access.operand(1))
}
