//! Backward slices: the code that computes a value, so that one instance can compute it for another.
//!
//! With `row` as the id along y and `k` as a loop's index, the slice of `a[row * n + k]` depends on y and on `k`.

use kopt_dialects::{Access, Axis, Builder, Cloner, Kind, Op, Result, Translate, Value};
use rustc_hash::FxHashSet;

/// A longer slice is not worth repeating.
const MAX_OPS: usize = 96;

/// Global ids to compute with, as `i32`s. An axis with none keeps the instance's own.
pub(super) type Position<'a> = [Option<Value<'a>>; 3];

#[derive(Clone, Default)]
pub(super) struct Slice<'a> {
    /// Each after its operands.
    ops: Vec<Op<'a>>,
    /// Whether it reads the global id along each axis.
    pub axes: [bool; 3],
    /// Whether it reads the index that it was given.
    pub is_indexed: bool,
}

impl<'a> Slice<'a> {
    /// The slice of `values` back to parameters, global ids and `index`, if it has only arithmetic and plain loads.
    pub fn of(values: &[Value<'a>], index: Option<Value<'a>>) -> Option<Self> {
        let (mut slice, mut seen) = (Self::default(), FxHashSet::default());
        values.iter().try_for_each(|&value| slice.visit(value, index, &mut seen))?;
        Some(slice)
    }

    fn visit(&mut self, value: Value<'a>, index: Option<Value<'a>>, seen: &mut FxHashSet<Op<'a>>) -> Option<()> {
        let Some(op) = value.def() else {
            self.is_indexed |= Some(value) == index;
            return (Some(value) == index || value.block()?.parent()?.kind() == Kind::Func).then_some(());
        };
        if !seen.insert(op) {
            return Some(());
        }
        let can_repeat = match (op.kind(), Access::of(op)) {
            (Kind::GlobalId, _) => {
                self.axes[op.keyword::<Axis>() as usize] = true;
                true
            }
            // Each freeze may choose another value.
            (Kind::ThreadId | Kind::BlockId | Kind::Freeze, _) => false,
            (_, Some(access)) => !access.volatile,
            (kind, _) => !kind.sees_gangs() && op.region_count() == 0 && op.is_effect_free(),
        };
        (can_repeat && seen.len() <= MAX_OPS).then_some(())?;
        op.operands().into_iter().try_for_each(|operand| self.visit(operand, index, seen))?;
        self.ops.push(op);
        Some(())
    }

    pub fn loads(&self) -> impl Iterator<Item = Access<'a>> {
        self.ops.iter().copied().filter_map(Access::of)
    }

    /// Whether it may be computed anywhere, whatever the conditions around it.
    pub fn is_speculatable(&self) -> bool {
        self.ops.iter().all(|op| op.is_pure())
    }

    pub fn is_uniform(&self) -> bool {
        self.axes == [false; 3]
    }

    /// Builds the slice for the instance at `position`. `cloner` must map the index, and then maps the values.
    pub fn build(&self, builder: Builder<'a>, position: Position<'a>, cloner: &mut Cloner<'a>) -> Result<()> {
        for &op in &self.ops {
            let builder = builder.at(op.location());
            match (op.kind() == Kind::GlobalId).then(|| position[op.keyword::<Axis>() as usize]).flatten() {
                Some(id) => cloner.0.set(op.result(), builder.resize(id, op.result().scalar(), true)),
                None => cloner.translate(builder, op)?,
            }
        }
        Ok(())
    }
}
