//! `spmd-reuse`: load forwarding, dead-store elimination and the sharing of address bases.
//!
//! A load is replaced by the value last stored to or loaded from its address. A store that is overwritten before any
//! read is erased. An address that is a constant away from an earlier one becomes that one plus the constant, which is
//! free.

mod inward;

use kopt_dialects::{Access, Block, Builder, Function, PassContext, Result, Space, Value};
use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;

use crate::analysis::{
    address::{Addresses, Family},
    dependence::Segment,
};

/// The hardware adds a signed 24-bit constant to an address.
const MAX_OFFSET: u64 = 1 << 23;

pub(crate) fn run<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Result<()> {
    let addresses = cx.analysis::<Addresses>(function);
    for block in function.blocks() {
        Segment::all_in(block, &addresses).iter().for_each(forward);
    }
    inward::forward(function.body(), &addresses);
    share_bases(function.body(), &addresses, &mut FxHashMap::default());
    function.eliminate_dead_code();
    Ok(())
}

fn forward<'a>(segment: &Segment<'a>) {
    let footprint = |node: NodeIndex| segment.graph[node].footprints[0];
    let same_place =
        |node, other: NodeIndex| segment.graph[other].access.filter(|_| footprint(node).coincides(&footprint(other)));
    let mut loaded = FxHashMap::<_, Value<'a>>::default();
    for (node, access) in segment.accesses().filter(|(_, access)| access.stored.is_none()) {
        let (write, address) = (segment.last_before(node), footprint(node).address);
        let store = write.and_then(|write| same_place(node, write)).filter(|store| store.ty == access.ty);
        // The store's operand may have been forwarded itself since the analysis.
        let first = || *loaded.entry((address.root, address.offset, access.ty, write)).or_insert(access.op.result());
        let value = store.map_or_else(first, |store| store.op.operand(1));
        if value != access.op.result() {
            access.op.replace_with(&[value]);
        }
    }
    // Loads that were forwarded have been erased.
    let is_live = |node: NodeIndex| segment.graph[node].access.is_none_or(|access| access.op.block().is_some());
    for (node, access) in segment.accesses().filter(|(_, access)| access.stored.is_some()) {
        let next = segment.graph.neighbors(node).filter(|&later| is_live(later)).min();
        if next.and_then(|next| same_place(node, next)).is_some_and(|next| next.stored.is_some()) {
            access.op.erase();
        }
    }
}

/// `bases` holds, for each family, the address of a dominating access, which therefore is not poison.
fn share_bases<'a>(
    block: Block<'a>,
    addresses: &Addresses<'a>,
    bases: &mut FxHashMap<(Family<'a>, Space), (Value<'a>, u64)>,
) {
    let mut added = Vec::new();
    for op in block.ops() {
        op.blocks().into_iter().for_each(|inner| share_bases(inner, addresses, bases));
        let Some(access) = Access::of(op) else { continue };
        let address = addresses.of(access.address);
        let key = (address.family(), access.space());
        let &mut (base, start) = bases.entry(key).or_insert_with(|| {
            added.push(key);
            (access.address, address.offset.constant)
        });
        let distance = address.offset.constant.wrapping_sub(start) as i64;
        // The base's known alignment must be at least this address's.
        let says_as_much = addresses.of(base).congruence.modulus >= address.congruence.modulus;
        if base != access.address && distance.unsigned_abs() < MAX_OFFSET && says_as_much && !key.0.1.is_empty() {
            let mut operands = op.operands();
            operands[0] = Builder::before(op).offset(base, distance);
            op.set_operands(&operands);
        }
    }
    added.iter().for_each(|key| _ = bases.remove(key));
}
