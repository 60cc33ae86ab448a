//! `spmd-merge-stores`: store vectorisation. It writes adjacent values with one wide store, where the last of them was
//! stored.

use kopt_dialects::{Builder, Function, Kind, PassContext, Result};

use crate::{
    analysis::{
        address::Addresses,
        dependence::Segment,
        wide::{self, Direction, Group},
    },
    source_names::memory_name,
};

pub(crate) fn run<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Result<()> {
    let addresses = cx.analysis::<Addresses>(function);
    let segments = function.blocks().into_iter().flat_map(|block| Segment::all_in(block, &addresses));
    let groups: Vec<_> = segments.flat_map(|segment| wide::groups(&segment, Direction::Stores)).collect();
    for group in groups {
        let first = group.members[0].access;
        first.op.remark("coalescing", || {
            let (name, count, bytes) = (memory_name(addresses.of(first.address).root), group.length(), group.bytes);
            format!("coalesced {count} elements of {name} into one {bytes}-byte store")
        });
        merge(group);
    }
    Ok(())
}

fn merge(mut group: Group<'_>) {
    let last = group.members[group.members.len() - 1];
    let (builder, element) = (Builder::before(last.access.op), group.element());
    group.members.sort_by_key(|member| member.offset);
    let lanes = group.members.iter().flat_map(|member| member.access.stored).flat_map(|value| builder.elements(value));
    let lanes: Vec<_> = lanes.map(|lane| builder.convert(Kind::Bitcast, lane, element)).collect();
    // Every member's address is computed by now.
    builder
        .start_store(group.members[0].access.address, builder.vector(&lanes), group.bytes, false)
        .hints(group.hints())
        .build();
    group.members.iter().for_each(|member| member.access.op.erase());
}
