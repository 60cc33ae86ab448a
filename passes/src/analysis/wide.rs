//! The legality analysis of load/store vectorisation: finds the accesses that one wide access can replace.
//!
//! A group fills an aligned window exactly, so the wide access touches no byte that the source did not. Loads
//! move up to the group's first, and stores down to its last, across nothing that they depend on.

use indexmap::IndexMap;
use kopt_dialects::{Access, Block, Hints, Scalar, target::MAX_ACCESS_BYTES};
use petgraph::graph::NodeIndex;

use super::{
    address::{Addresses, Congruence},
    dependence::Segment,
};

/// The widths of a wide access, in bytes, the best first.
const WIDTHS: [u64; 3] = [MAX_ACCESS_BYTES, 8, 4];

#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    pub access: Access<'a>,
    /// Its distance in bytes from the start of the window.
    pub offset: u64,
    node: NodeIndex,
}

pub(crate) struct Group<'a> {
    /// In program order.
    pub members: Vec<Member<'a>>,
    /// The window's size and alignment.
    pub bytes: u64,
}

impl Member<'_> {
    /// A bit for each byte of the window that it touches.
    fn coverage(&self) -> u32 {
        ((1 << self.access.ty.bytes()) - 1) << self.offset
    }
}

impl<'a> Group<'a> {
    /// The hints that all its members have.
    pub fn hints(&self) -> Hints {
        self.members.iter().map(|member| member.access.hints).reduce(Hints::meet).unwrap_or_default()
    }

    /// The wide access's element type: the members', or an integer where theirs differ.
    pub fn element(&self) -> Scalar {
        let first = self.members[0].access.ty.scalar;
        if self.members.iter().all(|member| member.access.ty.scalar == first) { first } else { first.as_int() }
    }

    pub fn length(&self) -> usize {
        (self.bytes / self.element().bytes()) as usize
    }

    /// The element of the wide access at which `member` starts.
    pub fn first_element(&self, member: &Member<'a>) -> usize {
        (member.offset / self.element().bytes()) as usize
    }

    /// If not, a narrower window serves.
    fn spans_both_halves(&self) -> bool {
        [false, true].iter().all(|&upper| self.members.iter().any(|it| (2 * it.offset >= self.bytes) == upper))
    }

    fn is_full(&self) -> bool {
        self.members.iter().fold(0, |covered, member| covered | member.coverage()) == (1 << self.bytes) - 1
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Loads,
    Stores,
}

/// The groups among a segment's loads, and then among its stores.
pub(crate) fn all_groups<'a>(segment: &Segment<'a>) -> impl Iterator<Item = Group<'a>> + use<'a> {
    [Direction::Loads, Direction::Stores].map(|direction| groups(segment, direction)).into_iter().flatten()
}

pub(crate) fn groups<'a>(segment: &Segment<'a>, direction: Direction) -> Vec<Group<'a>> {
    select(segment, direction, Group::is_full)
}

/// The loads that one wide load could replace, if it were safe to read the bytes between and around them.
pub(crate) fn groups_with_gaps<'a>(segment: &Segment<'a>) -> Vec<Group<'a>> {
    let mut groups = select(segment, Direction::Loads, Group::spans_both_halves);
    groups.retain(|group| !group.is_full());
    groups
}

fn select<'a>(segment: &Segment<'a>, direction: Direction, is_wanted: fn(&Group<'a>) -> bool) -> Vec<Group<'a>> {
    // Accesses whose addresses differ by constants. Each member's offset is that constant, for now.
    let mut families = IndexMap::<_, (Congruence, Vec<Member<'a>>)>::new();
    for (node, access) in segment.accesses() {
        let element = access.ty.scalar;
        if access.stored.is_some() != (direction == Direction::Stores)
            || element.space().is_some()
            || ![8, 16, 32, 64].contains(&element.bits())
        {
            continue;
        }
        let address = segment.graph[node].footprints[0].address;
        let origin = address.congruence.moved(address.offset.constant.wrapping_neg());
        let key = (address.root, address.offset.terms, element.bits(), access.space());
        let (congruence, members) = families.entry(key).or_insert((origin, Vec::new()));
        *congruence = congruence.stronger(origin);
        members.push(Member { access, offset: address.offset.constant, node });
    }

    let mut found = Vec::new();
    for (congruence, mut members) in families.into_values() {
        for bytes in WIDTHS.into_iter().filter(|&bytes| bytes <= congruence.modulus) {
            let mut windows = IndexMap::<u64, Vec<Member<'a>>>::new();
            for member in &members {
                let position = member.offset.wrapping_add(congruence.residue);
                let (offset, ty) = (position % bytes, member.access.ty);
                if ty.bytes() < bytes && offset + ty.bytes() <= bytes && offset.is_multiple_of(ty.scalar.bytes()) {
                    windows.entry(position / bytes).or_default().push(Member { offset, ..*member });
                }
            }
            let runs = windows.into_values().flat_map(|window| runs(segment, window, bytes, direction));
            let new: Vec<_> = runs.filter(is_wanted).collect();
            let mut taken: Vec<_> = new.iter().flat_map(|group| &group.members).map(|member| member.node).collect();
            taken.sort_unstable();
            members.retain(|member| taken.binary_search(&member.node).is_err());
            found.extend(new);
        }
    }
    found
}

/// How many accesses merging a block's groups would remove.
pub(crate) fn savings<'a>(block: Block<'a>, addresses: &Addresses<'a>) -> usize {
    Segment::all_in(block, addresses).iter().flat_map(all_groups).map(|group| group.members.len() - 1).sum()
}

/// Splits one window's accesses into runs that can move to one program point.
fn runs<'a>(segment: &Segment<'a>, window: Vec<Member<'a>>, bytes: u64, direction: Direction) -> Vec<Group<'a>> {
    let mut runs = Vec::<Group<'a>>::new();
    for next in window {
        let can_join = |run: &&mut Group<'a>| match direction {
            Direction::Stores => {
                run.members.iter().all(|member| segment.first_after(member.node).is_none_or(|node| node > next.node))
            }
            Direction::Loads => segment.last_before(next.node).is_none_or(|node| node < run.members[0].node),
        };
        match runs.last_mut().filter(can_join) {
            Some(run) => run.members.push(next),
            None => runs.push(Group { members: vec![next], bytes }),
        }
    }
    runs
}
