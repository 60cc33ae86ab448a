//! Builds a recipe as a sketch, estimates it, and erases it.

use kopt_dialects::{Function, Op, PassContext, Result};

use super::{
    draft::{Detail, Draft, Failure, Obstacle},
    estimate::{Estimate, estimate},
    recipe::Recipe,
    steps::{self, SPECIALISATION, STEPS},
};
use crate::cost::{
    SCALAR_FALLBACK,
    thresholds::{MAX_REGISTERS, MAX_REGISTERS_IN_ANY_BLOCK},
};

/// The most operations that the trials of one kernel may build in all.
const BUDGET: usize = 100_000;

/// A recipe, and its estimate per instance.
#[derive(Clone)]
pub(super) struct Trial {
    pub recipe: Recipe,
    pub estimate: Estimate,
}

impl Trial {
    pub fn fits_registers(&self) -> bool {
        let (instances, registers) = (self.recipe.layout.instances_per_thread(), self.estimate.registers);
        let takes_any_block = !self.recipe.layout.regroup && self.recipe.block.is_none();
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

    /// Calls `read` on a temporary copy of the kernel, specialised on the recipe's assumptions but not coarsened.
    pub fn specialised<T>(&self, recipe: &Recipe, read: impl FnOnce(Function<'a>) -> T) -> Result<T> {
        let mut draft = Draft::new(self.kernel, "", recipe, Detail::Sketch)?;
        if let Err(Failure::Error(error)) = steps::advance(&mut draft, self.cx, SPECIALISATION) {
            return Err(error);
        }
        let answer = read(draft.function);
        draft.function.0.erase();
        Ok(answer)
    }

    /// Nothing, if the entry cannot be built or the budget is spent.
    pub fn run(&mut self, recipe: &Recipe) -> Result<Option<Trial>> {
        let instances = recipe.layout.instances_per_thread();
        let Some(rest) = self.budget.checked_sub(self.kernel_size * instances as usize) else {
            self.block(self.kernel.0, "the search ran out of its budget");
            return Ok(None);
        };
        self.budget = rest;
        let mut draft = Draft::new(self.kernel, "", recipe, Detail::Sketch)?;
        let trial = match steps::advance(&mut draft, self.cx, STEPS) {
            Ok(()) => {
                let mut estimate = estimate(draft.function, self.cx);
                estimate.cost *= (1.0 + SCALAR_FALLBACK * f64::from(draft.fallbacks)) / f64::from(instances);
                estimate.sectors /= f64::from(instances);
                Some(Trial { recipe: recipe.clone(), estimate })
            }
            Err(Failure::Blocked(Obstacle { op, reason })) => {
                self.block(op, reason);
                None
            }
            Err(Failure::Error(error)) => return Err(error),
        };
        draft.function.0.erase();
        Ok(trial)
    }
}
