//! Builds a recipe as a sketch, estimates it, and erases it.

use kopt_dialects::{Function, Op, PassContext, Result, target::MAX_BLOCK_THREADS};
use kopt_runtime::plan::time::REGISTER_FILE;

use super::{
    blocks,
    draft::{Detail, Draft, Failure, Obstacle},
    estimate::{Estimate, estimate},
    recipe::{Layout, Recipe},
    steps::{self, STEPS, Transformation},
};
use crate::cost::{
    SCALAR_FALLBACK,
    thresholds::{MAX_REGISTERS, MAX_REGISTERS_IN_ANY_BLOCK, MAX_TILE_REGISTERS},
};

/// The most operations that the trials of one kernel may build in all.
const BUDGET: usize = 100_000;

/// The most operations that one entry may have before it is optimised.
pub(super) const MAX_ENTRY_OPS: usize = 8192;

/// A recipe, and its estimate per instance.
#[derive(Clone)]
pub(super) struct Trial {
    pub recipe: Recipe,
    pub estimate: Estimate,
    /// The block for which it was estimated.
    block: [u32; 3],
}

impl Trial {
    pub fn fits_registers(&self) -> bool {
        let (instances, registers) = (self.recipe.layout.instances_per_thread(), self.estimate.registers);
        let takes_any_block = !self.recipe.layout.regroup && self.recipe.block.is_none();
        // Its few threads leave each all the registers that it can have.
        if self.recipe.uses_tensor_cores() {
            return true;
        }
        if self.recipe.layout.groups_per_block() > 1 || !self.recipe.settings.is_empty() {
            let threads = if takes_any_block { MAX_BLOCK_THREADS / instances } else { self.block.iter().product() };
            return self.estimate.work.registers <= (REGISTER_FILE / threads.max(1)).min(MAX_TILE_REGISTERS);
        }
        (instances == 1 || registers <= MAX_REGISTERS)
            && (!takes_any_block || registers <= u64::from(instances) * MAX_REGISTERS_IN_ANY_BLOCK)
    }

    pub fn is_within(&self, max_cost: f64, max_sectors: f64) -> bool {
        self.estimate.cost <= max_cost && self.estimate.sectors <= max_sectors
    }
}

pub(super) struct Trials<'a, 'c> {
    kernel: Function<'a>,
    cx: &'c PassContext<'a>,
    /// In operations.
    pub kernel_size: usize,
    budget: usize,
    /// The first thing that kept instances from sharing a thread.
    pub obstacle: Option<Obstacle<'a>>,
}

impl<'a, 'c> Trials<'a, 'c> {
    pub fn new(kernel: Function<'a>, cx: &'c PassContext<'a>, kernel_size: usize) -> Self {
        Self { kernel, cx, kernel_size, budget: BUDGET, obstacle: None }
    }

    /// Records an obstacle, if it is the first.
    pub fn block(&mut self, op: Op<'a>, reason: &'static str) {
        self.obstacle.get_or_insert(Obstacle { op, reason });
    }

    /// Calls `read` on a temporary copy of the kernel that has had only these steps of the recipe.
    pub fn after<T>(
        &self,
        steps: &[&Transformation],
        recipe: &Recipe,
        read: impl FnOnce(Function<'a>) -> T,
    ) -> Result<T> {
        let mut draft = Draft::new(self.kernel, "", recipe, Detail::Sketch)?;
        if let Err(Failure::Error(error)) = steps::advance(&mut draft, self.cx, steps) {
            return Err(error);
        }
        let answer = read(draft.function);
        draft.erase();
        Ok(answer)
    }

    /// Nothing, if the entry cannot be built or the budget is spent.
    pub fn run(&mut self, recipe: &Recipe) -> Result<Option<Trial>> {
        let layout = recipe.layout;
        // Merged work-groups share much, so most of a large factor is never built.
        let copies = layout.instances_per_thread() * layout.groups_per_block().min(layout.groups[0] + layout.groups[1]);
        // On the tensor cores, a thread's instances are a loop.
        let copies = if recipe.uses_tensor_cores() { 1 } else { copies };
        let Some(rest) = self.budget.checked_sub(self.kernel_size * copies as usize) else {
            self.block(self.kernel.0, "the search ran out of its budget");
            return Ok(None);
        };
        self.budget = rest;
        let mut draft = Draft::new(self.kernel, "", recipe, Detail::Sketch)?;
        let trial = match steps::advance(&mut draft, self.cx, STEPS) {
            Ok(()) if draft.function.0.walk().len() > MAX_ENTRY_OPS => None,
            Ok(()) => {
                let block = draft
                    .function
                    .block_size()
                    .map_or_else(|| self.usual_block(layout), |it| it.map(|side| side as u32));
                let mut estimate = estimate(draft.function, block, self.cx);
                estimate.cost *= (1.0 + SCALAR_FALLBACK * f64::from(draft.fallbacks)) / layout.load();
                estimate.sectors /= layout.load();
                Some(Trial { recipe: recipe.clone(), estimate, block })
            }
            Err(Failure::Blocked(Obstacle { op, reason })) => {
                self.block(op, reason);
                None
            }
            Err(Failure::Error(error)) => return Err(error),
        };
        draft.erase();
        Ok(trial)
    }

    fn usual_block(&self, layout: Layout) -> [u32; 3] {
        let old = blocks::usual(self.kernel);
        let side = |axis: usize| old[usize::from(layout.axes[axis])] / layout.instances[axis];
        if layout.regroup { old } else { [0, 1, 2].map(|axis| side(axis).max(1)) }
    }
}
