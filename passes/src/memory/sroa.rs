//! `spmd-promote`: scalar replacement of aggregates (SROA), and mem2reg. It turns a private array into values, if it
//! is only accessed at constant offsets.
//!
//! Unrolling makes offsets constant, and the e-graph cannot see through memory, so this runs between them.

use std::collections::{BTreeMap, BTreeSet};

use kopt_dialects::{
    Access, Block, Builder, Function, Kind, Op, PassContext, Result, Scalar, Types, Value, Values, ops,
};
use rustc_hash::FxHashMap;

use crate::loops::{raise, unroll::unroll_loops};

/// An array with more elements in use stays in memory.
const MAX_SLOTS: usize = 256;

/// A loop whose counter was in memory can then be unrolled, which may make further offsets constant.
pub(crate) fn run<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Result<()> {
    while promote(function) {
        raise::run(function, cx)?;
        if !unroll_loops(function)? {
            break;
        }
    }
    Ok(())
}

/// Returns whether a `while` loop now carries a value that was in memory.
fn promote(function: Function<'_>) -> bool {
    let mut promoter = Promoter::default();
    for alloca in function.0.walk().into_iter().filter(|op| op.kind() == Kind::Alloca) {
        promoter.adopt(alloca);
    }
    let frees_a_counter = promoter.written.keys().any(|op| op.kind() == Kind::While);
    if let Some(first) = function.body().first().filter(|_| !promoter.types.is_empty()) {
        // Any value will do for memory that was never written.
        let mut state: Vec<_> = promoter.types.iter().map(|&ty| Builder::before(first).zero(ty)).collect();
        promoter.visit(function.body(), &mut state);
    }
    frees_a_counter
}

/// A slot is one scalar of an array. The state holds each slot's current value.
#[derive(Default)]
struct Promoter<'a> {
    types: Vec<Scalar>,
    /// The first slot of each access. A vector's elements have consecutive slots.
    slots: FxHashMap<Op<'a>, usize>,
    /// For each branch or loop, the slots that it writes.
    written: FxHashMap<Op<'a>, BTreeSet<usize>>,
}

/// Every access to an array with its offset, unless one is not constant or the address escapes.
fn accesses(alloca: Op<'_>) -> Option<Vec<(Access<'_>, u64)>> {
    let (mut found, mut pointers) = (Vec::new(), vec![(alloca.result(), 0u64)]);
    while let Some((pointer, offset)) = pointers.pop() {
        for (user, position) in pointer.uses() {
            match user.kind() {
                Kind::Cast => pointers.push((user.result(), offset)),
                Kind::PtrAdd => {
                    pointers.push((user.result(), offset.wrapping_add(ops::PtrAdd(user).offset().constant()?)))
                }
                _ => found.push((Access::of(user).filter(|access| position == 0 && !access.volatile)?, offset)),
            }
        }
    }
    Some(found)
}

impl<'a> Promoter<'a> {
    fn adopt(&mut self, alloca: Op<'a>) -> Option<()> {
        let (accesses, size) = (accesses(alloca)?, ops::Alloca(alloca).size());
        let mut layout = BTreeMap::new();
        for (access, offset) in &accesses {
            let scalar = access.ty.scalar;
            let is_structured = access.op.enclosing().all(|op| matches!(op.kind(), Kind::If | Kind::For | Kind::While));
            if !is_structured || offset.checked_add(access.ty.bytes())? > size {
                return None;
            }
            for element in 0..access.ty.count() as u64 {
                let slot: &mut Scalar = layout.entry(offset + element * scalar.bytes()).or_insert(scalar);
                let is_number = |ty: Scalar| ty.is_float() || matches!(ty, Scalar::Int(_));
                if *slot != scalar && !(is_number(*slot) && is_number(scalar) && slot.bits() == scalar.bits()) {
                    return None;
                }
                // Copies move floats as integers; the slot takes the type that arithmetic uses.
                if scalar.is_float() {
                    *slot = scalar;
                }
            }
        }
        let layout: Vec<_> = layout.into_iter().collect();
        if layout.len() > MAX_SLOTS || layout.windows(2).any(|pair| pair[0].0 + pair[0].1.bytes() > pair[1].0) {
            return None;
        }

        for (access, offset) in &accesses {
            let first = self.types.len() + layout.partition_point(|(start, _)| start < offset);
            self.slots.insert(access.op, first);
            for parent in access.op.enclosing().filter(|_| access.stored.is_some()) {
                self.written.entry(parent).or_default().extend(first..first + access.ty.count());
            }
        }
        self.types.extend(layout.into_iter().map(|(_, ty)| ty));
        Some(())
    }

    fn visit(&self, block: Block<'a>, state: &mut Vec<Value<'a>>) {
        for op in block.ops() {
            if let Some((&first, access)) = self.slots.get(&op).zip(Access::of(op)) {
                self.replace(&access, &mut state[first..][..access.ty.count()]);
            } else if let Some(written) = self.written.get(&op) {
                self.carry(op, written, state);
            } else {
                op.blocks().into_iter().for_each(|block| self.visit(block, state));
            }
        }
    }

    fn replace(&self, access: &Access<'a>, slots: &mut [Value<'a>]) {
        let builder = Builder::before(access.op);
        match access.stored {
            Some(value) => {
                for (slot, element) in slots.iter_mut().zip(builder.elements(value)) {
                    *slot = builder.convert(Kind::Bitcast, element, slot.ty());
                }
                access.op.erase();
            }
            None => {
                let elements: Values<'a> =
                    slots.iter().map(|&slot| builder.convert(Kind::Bitcast, slot, access.ty.scalar)).collect();
                access.op.replace_with(&[builder.assemble(&elements, access.ty)]);
            }
        }
    }

    /// Makes a branch or loop also carry the slots that it writes.
    fn carry(&self, old: Op<'a>, written: &BTreeSet<usize>, state: &mut Vec<Value<'a>>) {
        let (builder, is_loop) = (Builder::before(old), old.kind() != Kind::If);
        let current = |state: &[Value<'a>]| written.iter().map(|&slot| state[slot]).collect::<Values<'a>>();
        let incoming = current(state);
        let operands = [&old.operands()[..], if is_loop { &incoming } else { &[] }].concat();
        let types: Types<'a> = old.results().iter().chain(&incoming).map(|value| value.type_()).collect();
        let new = builder
            .op(old.kind(), &operands)
            .attrs(old.attrs())
            .result_types(&types)
            .regions(old.region_count())
            .build();
        new.take_regions(old);
        if !is_loop && new.entry(1).is_none() {
            builder.within(new.add_block(1)).op(Kind::Yield, &[]).build();
        }

        for block in new.blocks() {
            for (&slot, &value) in written.iter().zip(&incoming) {
                state[slot] = if is_loop { block.add_argument(value.type_(), builder.location()) } else { value };
            }
            self.visit(block, state);
            let terminator = block.terminator();
            terminator.set_operands(&[&terminator.operands()[..], &current(state)].concat());
        }
        let results = new.results();
        let (kept, added) = results.split_at(old.results().len());
        written.iter().zip(added).for_each(|(&slot, &value)| state[slot] = value);
        old.replace_with(kept);
    }
}
