//! Gives each work-group of a block its own copy of an array in shared memory, unless all would write it alike.
//!
//! Where an array is accessed an element at a time, its copies are interleaved, so that one wide access serves several.

use kopt_dialects::{Access, Builder, Function, Kind, Op, Scalar, Space, Value, ops, target::MAX_ACCESS_BYTES};

use crate::{
    analysis::address::{Addresses, Root},
    plan::{draft::Obstacle, shared, steps::coarsen::deltas::Deltas},
};

pub(super) struct Copier<'a> {
    function: Function<'a>,
    /// The work-group's number in its block.
    group: Value<'a>,
    count: u64,
    /// Not if a thread has neighbouring instances, whose accesses would then no longer merge.
    may_interleave: bool,
    /// The arrays that hold a copy for each work-group.
    copies: Vec<&'a str>,
}

impl<'a> Copier<'a> {
    pub fn new(function: Function<'a>, group: Value<'a>, count: u32, may_interleave: bool) -> Self {
        Self { function, group, count: count.into(), may_interleave, copies: Vec::new() }
    }

    /// Copies one array that the work-groups write differently. Returns whether there was one.
    pub fn copy_next(&mut self, deltas: &Deltas<'a, '_>, addresses: &Addresses<'a>) -> Result<bool, Obstacle<'a>> {
        let has_arrays = shared::uses(self.function).next().is_some();
        for op in self.function.0.walk().into_iter().filter(|_| has_arrays) {
            let written = match Access::of(op) {
                Some(access) => access.stored.map(|_| access.address),
                None => ops::AnyAtomic::of(op).map(ops::AnyAtomic::address),
            };
            let Some(address) = written.map(|address| addresses.of(address)) else { continue };
            let is_alike = || deltas.is_shared(op) && op.enclosing().all(|ancestor| deltas.go_together(ancestor));
            match (address.space, address.root) {
                (Space::Shared, Root::Named(name)) if !self.copies.contains(&name) && !is_alike() => {
                    self.copy(name, addresses);
                    return Ok(true);
                }
                (Space::Shared | Space::Generic, Root::Unknown(_)) => {
                    return Err(Obstacle { op, reason: "it is not clear which array in shared memory this writes" });
                }
                _ => {}
            }
        }
        Ok(false)
    }

    fn copy(&mut self, name: &'a str, addresses: &Addresses<'a>) {
        let array = shared::arrays(self.function).into_iter().find(|array| array.symbol() == name);
        let array = array.and_then(ops::Storage::of).expect("the array is defined");
        let bytes = array.size().next_multiple_of(MAX_ACCESS_BYTES.max(array.align()));
        let starts: Vec<_> = shared::uses(self.function).filter(|it| it.object() == name).map(|it| it.0).collect();
        let new = shared::allocate(self.function, bytes.saturating_mul(self.count));
        let named = ops::AddressOf(new.def().expect("it is a result"));
        self.copies.push(named.object());
        if let Some(copy) = shared::owned_by(self.function).first().filter(|_| array.align() > MAX_ACCESS_BYTES) {
            copy.set_attr(ops::Storage::ALIGN, Builder::before(*copy).number_attr(array.align()));
        }

        let pattern = Pattern::of(&starts, addresses).filter(|_| self.may_interleave);
        let (element, ways) =
            pattern.as_ref().map_or((1, 1), |it| (it.element, self.count.min(MAX_ACCESS_BYTES / it.element)));
        for sum in pattern.into_iter().flat_map(|pattern| pattern.sums) {
            let scaled = Builder::before(sum).with_constant(Kind::MulI, sum.operand(1), ways as i64);
            sum.set_operands(&[sum.operand(0), scaled]);
        }
        for start in starts {
            let builder = Builder::before(start);
            let plane = builder.with_constant(Kind::ShRUI, self.group, ways.ilog2().into());
            let slot = builder.with_constant(Kind::AndI, self.group, ways as i64 - 1);
            start.replace_with(&[builder.indexed(builder.indexed(new, plane, bytes * ways), slot, element)]);
        }
    }
}

/// The way to an array's elements, if nothing else is done with its address.
struct Pattern<'a> {
    /// The size of every access.
    element: u64,
    sums: Vec<Op<'a>>,
}

impl<'a> Pattern<'a> {
    fn of(starts: &[Op<'a>], addresses: &Addresses<'a>) -> Option<Self> {
        let (mut pending, mut sums, mut element) = (starts.to_vec(), Vec::new(), None);
        while let Some(op) = pending.pop() {
            for (user, position) in op.result().uses() {
                match (user.kind(), Access::of(user)) {
                    _ if position > 0 => return None,
                    (Kind::PtrAdd, _) if user.operand(1).scalar() == Scalar::I64 => sums.push(user),
                    (Kind::Cast, _) => {}
                    (_, Some(access)) => {
                        let (bytes, congruence) = (access.ty.bytes(), addresses.footprint(&access).address.congruence);
                        let is_aligned = congruence.modulus >= bytes && congruence.residue.is_multiple_of(bytes);
                        let fits = is_aligned && access.align <= bytes && access.ty.length.is_none();
                        (fits && bytes.is_power_of_two() && *element.get_or_insert(bytes) == bytes).then_some(())?;
                        continue;
                    }
                    _ => return None,
                }
                pending.push(user);
            }
        }
        Some(Self { element: element.filter(|&bytes| bytes < MAX_ACCESS_BYTES)?, sums })
    }
}
