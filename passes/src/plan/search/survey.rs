//! What the search knows of a kernel, for the optional steps to propose recipes from.

use std::rc::Rc;

use kopt_dialects::{Function, Kind, PassContext, Result, target::MAX_BLOCK_THREADS};
use kopt_runtime::plan::{limits::SAFE_BLOCK, time::Bound};

use super::scenarios::{Bench, Scenario};
use crate::{
    analysis::{address::Addresses, axes::Ids},
    plan::{
        freedom::Freedom,
        recipe::{Assumption, Layout, Recipe},
        steps::PREPARATION,
        trial::{Trial, Trials},
    },
};

pub(in crate::plan) struct Survey<'a, 's> {
    pub kernel: Function<'a>,
    pub cx: &'s PassContext<'a>,
    /// Absent if instances may not share a thread.
    pub freedom: Option<Freedom>,
    /// Every assumption that might help, with one instance in a thread and warps along the best axis.
    pub start: &'s Recipe,
    /// `start` with the best coarsening factors.
    pub best: &'s Trial,
    /// For a flat kernel: what lets a tile reach past the launch.
    pub(super) covers: &'s [Assumption],
    /// For a flat kernel that splits its id into a row and a column: the sides of its matrix.
    pub(super) matrix: Option<Assumption>,
    pub(super) trials: &'s Trials<'a, 's>,
    pub(super) bench: &'s Bench,
}

impl<'a> Survey<'a, '_> {
    pub fn addresses(&self) -> Rc<Addresses<'a>> {
        self.cx.analysis::<Addresses>(self.kernel)
    }

    /// Calls `read` on a temporary copy of the kernel, as a step that follows `plan-regroup` would see it.
    pub fn prepared<T>(&self, recipe: &Recipe, read: impl FnOnce(Function<'a>) -> T) -> Result<T> {
        self.trials.after(PREPARATION, recipe, read)
    }

    /// What limits `best` in a large launch.
    pub fn bound(&self) -> Bound {
        let Some(time) = self.bench.time(Some(self.best), self.start.block, &Scenario::LARGE) else {
            return Bound::Dram;
        };
        // Latency shows well before it is the largest.
        let shows = time.largest() == Bound::Dram && 3.0 * time.of(Bound::Latency) > time.of(Bound::Dram);
        if shows { Bound::Latency } else { time.largest() }
    }

    pub fn has_loops(&self) -> bool {
        self.kernel.0.walk().iter().any(|op| op.kind() == Kind::For)
    }

    /// Whether a thread's work grows with a parameter.
    pub fn has_long_loops(&self) -> bool {
        self.bench.work().terms.iter().any(|term| !term.times.is_empty())
    }

    /// Whether a loop reads what an earlier one has.
    pub fn rereads(&self) -> bool {
        self.bench.work().terms.iter().any(|term| !term.times.is_empty() && term.kept > 0)
    }

    /// `recipe` with work-groups of these sides, if the kernel reads only global ids.
    pub fn tiled(&self, recipe: &Recipe, sides: [u32; 3]) -> Option<Recipe> {
        (self.freedom == Some(Freedom::Flat)).then_some(())?;
        let assumptions = recipe.assumptions.iter().copied().chain(self.covers.iter().copied()).collect();
        Some(Recipe { assumptions, layout: Layout { tile: Some(sides), ..recipe.layout }, ..recipe.clone() })
    }

    /// `start` in tiles, for a flat kernel that reads its ids along x and y, or makes two from one.
    pub fn in_tiles(&self, sides: [u32; 3]) -> Option<Recipe> {
        let mut recipe = self.tiled(self.start, sides)?;
        if let Some(matrix) = self.matrix {
            recipe = recipe.without(|it| matches!(it, Assumption::Covers { .. }));
            recipe.assumptions.push(matrix);
        }
        (self.matrix.is_some() || Ids::read_in(self.kernel).blocks & 0b11 == 0b11).then_some(recipe)
    }

    /// `recipe` in blocks of this many threads along x, for a flat kernel that reads no other id.
    pub fn in_rows_of(&self, recipe: &Recipe, threads: u32) -> Option<Recipe> {
        let is_row = Ids::read_in(self.kernel).blocks == 1 && recipe.layout.axes == Layout::default().axes;
        self.tiled(recipe, [(threads * recipe.layout.instances[0]).min(MAX_BLOCK_THREADS), 1, 1]).filter(|_| is_row)
    }

    pub fn in_rows(&self, recipe: &Recipe) -> Option<Recipe> {
        self.in_rows_of(recipe, SAFE_BLOCK as u32)
    }
}
