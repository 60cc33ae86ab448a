//! Versions a run of warp operations on whether the mask is full. The fast copy has a constant mask.
//!
//! A constant mask halves the machine instructions of a shuffle, and allows the butterfly forms.

use kopt_dialects::{Block, Builder, Kind, Op, Predicate, Result, Scalar, Translate, Value, Values};
use kopt_passes::analysis::Uniformity;
use rustc_hash::FxHashSet;

use super::{Lowering, trees};

/// The most operations that one test copies.
const MAX_RUN: usize = 400;

/// A run with fewer shuffles does not repay the test.
const MIN_SHUFFLES: usize = 3;

/// The size of an operation and its number of shuffles, nested operations included.
#[derive(Clone, Copy)]
pub(super) struct Weight {
    size: usize,
    shuffles: usize,
}

impl<'a> Lowering<'a> {
    /// Fills `weights`, from the inside out.
    pub(super) fn weigh(&mut self) {
        for op in self.kernel.0.walk().into_iter().rev() {
            let own = (!self.ends_run(op)).then(|| Weight { size: 1, shuffles: self.shuffles(op) });
            let add = |sum: Weight, inner| {
                let Weight { size, shuffles } = self.weights.get(&inner)?;
                Some(Weight { size: sum.size + size, shuffles: sum.shuffles + shuffles })
            };
            let whole = own.and_then(|own| op.blocks().into_iter().flat_map(Block::ops).try_fold(own, add));
            self.weights.extend(whole.map(|whole| (op, whole)));
        }
    }

    /// Translates a block's operations, and versions the runs that gain from it.
    pub(super) fn translate_runs(&mut self, builder: Builder<'a>, mut ops: &[Op<'a>]) -> Result<()> {
        while let Some(&op) = ops.first() {
            let (run, rest) = ops.split_at(self.run_length(builder, ops).max(1));
            let builder = builder.at(op.location());
            if run.len() > 1 || op.region_count() > 0 && self.run_length(builder, run) == 1 {
                self.version(builder, run)?;
            } else {
                self.translate(builder, op)?;
            }
            ops = rest;
        }
        Ok(())
    }

    /// How many of the first operations to version. The first and last of them hold shuffles.
    fn run_length(&self, builder: Builder<'a>, ops: &[Op<'a>]) -> usize {
        if !self.masks.is_computed(ops[0]) || self.partial_mask == self.mask || self.warp(builder).is_full() {
            return 0;
        }
        let (mut size, mut shuffles, mut length) = (0, 0, 0);
        for (position, weight) in ops.iter().map_while(|op| self.weights.get(op)).enumerate() {
            size += weight.size;
            if size > MAX_RUN || position == 0 && weight.shuffles == 0 {
                break;
            }
            shuffles += weight.shuffles;
            length = if weight.shuffles > 0 { position + 1 } else { length };
        }
        if shuffles >= MIN_SHUFFLES { length } else { 0 }
    }

    fn shuffles(&self, op: Op<'a>) -> usize {
        match op.kind() {
            _ if !self.masks.is_computed(op) || trees::is_redux(op, self.chip) => 0,
            Kind::Reduce | Kind::InclusiveScan | Kind::ExclusiveScan => 5,
            kind => (kind == Kind::Shuffle).into(),
        }
    }

    /// A block's warps must reach the same barrier, an array must have one address, and a divergent branch has
    /// its own test.
    fn ends_run(&self, op: Op<'a>) -> bool {
        let diverges = op.region_count() > 0
            && self.masks.is_computed(op)
            && self.uniformity.of_control(op) == Uniformity::Varying;
        diverges || op.is_block_barrier() || op.kind() == Kind::Alloca
    }

    fn version(&mut self, builder: Builder<'a>, run: &[Op<'a>]) -> Result<()> {
        let members: FxHashSet<_> = run.iter().copied().collect();
        let escapes = |value: &Value<'a>| {
            value.uses().into_iter().any(|(user, _)| !user.ancestors().any(|ancestor| members.contains(&ancestor)))
        };
        let results: Values<'a> = run.iter().flat_map(|op| op.results()).filter(escapes).collect();
        let (mask, partial_mask, types) = (self.mask(), self.partial_mask, self.types_of(builder, &results)?);
        let arm = |inside: Builder<'a>, is_full| {
            self.mask = Some(if is_full { inside.int(Scalar::I32, -1) } else { mask });
            self.partial_mask = Some(mask);
            self.translate_all(inside, run)?;
            Ok(self.mapping.all(&results))
        };
        let branch = builder.branch(builder.compare_with(Predicate::Eq, mask, -1), &types, arm)?;
        (self.mask, self.partial_mask) = (Some(mask), partial_mask);
        self.bind(builder, &results, &branch.results())
    }
}
