//! Chooses a kernel's recipes: first the layout, under every assumption that might help, then the assumptions that it
//! needs.

use kopt_dialects::{
    Axis, Function, Keyword, Kind, PassContext, Remark, Result, WARP_SIZE, names, padded_size,
    target::MAX_BLOCK_THREADS,
};

use super::{
    assume,
    draft::Obstacle,
    estimate,
    freedom::{self, Freedom},
    recipe::{Assumption, Layout, Recipe},
    trial::{Trial, Trials},
};
use crate::{
    analysis::address::Addresses,
    cost::thresholds::{NOT_WORTH_AN_ASSUMPTION, WORTH_AN_ENTRY, WORTH_MORE_INSTANCES},
    warp::trees,
};

/// On a kernel: a block that it is probably launched with.
const LIKELY_BLOCK: &str = "plan.likely_block";

const MAX_ENTRIES: usize = 3;

/// The coarsening factors along x and y that are tried, the smallest first.
const SHAPES: [[u32; 2]; 7] = [[2, 1], [1, 2], [4, 1], [2, 2], [1, 4], [8, 1], [4, 2]];

/// The block widths that are tried where a reduction tree's depth depends on the width.
const USUAL_WIDTHS: [u32; 3] = [256, 128, 512];

/// Each instance of a thread has its own copy of a private array, and the driver reserves the sum for every thread
/// that could be resident.
const MAX_PRIVATE_BYTES: u64 = 2048;

/// The most operations that one entry may have before it is optimised.
const MAX_OPS: usize = 8192;

const NO_GAIN: &str = "neighbouring instances have too few accesses that merge, and too little work in common; \
    let consecutive ids along x use consecutive elements";

/// The recipes of `kernel`, the best first.
pub(super) fn recipes<'a>(kernel: Function<'a>, cx: &PassContext<'a>) -> Result<Vec<Recipe>> {
    let size = kernel.0.walk().len();
    if size > MAX_OPS {
        kernel.0.missed("budget", || {
            format!("no specialised entry: the kernel has {size} operations, and a plan takes {MAX_OPS}")
        });
        return Ok(Vec::new());
    }
    if kernel.0.attr(names::CLUSTER_SIZE).or(kernel.0.attr(names::MAX_CLUSTER_SIZE)).is_some() {
        kernel.0.missed("coarsening", || "not coarsened: the kernel's blocks are launched in clusters".to_owned());
        return Ok(Vec::new());
    }
    let addresses = cx.analysis::<Addresses>(kernel);
    let (freedom, assumptions) = (freedom::of(kernel, &addresses), assume::candidates(kernel, &addresses));
    let mut search = Search { kernel, cx, freedom: freedom.ok(), trials: Trials::new(kernel, cx, size) };
    search.trials.obstacle = freedom.err();
    let recipes = Remark::muted(|| search.recipes(&assumptions))?;
    if recipes.iter().all(|recipe| recipe.layout.instances_per_thread() == 1) {
        let Obstacle { op, reason } = search.trials.obstacle.unwrap_or(Obstacle { op: kernel.0, reason: NO_GAIN });
        op.missed("coarsening", || format!("not coarsened: {reason}"));
    }
    Ok(recipes)
}

struct Search<'a, 'c> {
    kernel: Function<'a>,
    cx: &'c PassContext<'a>,
    freedom: Option<Freedom>,
    trials: Trials<'a, 'c>,
}

impl Search<'_, '_> {
    fn recipes(&mut self, assumptions: &[Assumption]) -> Result<Vec<Recipe>> {
        let (blocks, mut recipes) = (self.blocks()?, Vec::new());
        for &block in &blocks {
            recipes.extend(self.for_block(block, assumptions, MAX_ENTRIES / blocks.len())?);
        }
        Ok(recipes)
    }

    fn reads(&self, is_wanted: impl Fn(Kind, Axis) -> bool) -> bool {
        self.kernel.launch_ids().any(|op| is_wanted(op.kind(), op.keyword()))
    }

    fn has_independent_instances(&self) -> bool {
        self.freedom.is_some_and(|freedom| freedom != Freedom::WithinBlocks)
    }

    /// The blocks to specialise on. With none, the entries serve any.
    fn blocks(&self) -> Result<Vec<Option<[u32; 3]>>> {
        let only = |sides: [i64; 3]| Ok(vec![Some(sides.map(|side| side as u32))]);
        if let Some(sides) = self.kernel.block_size() {
            return only(sides);
        }
        let sees_threads = self.reads(|kind, _| !matches!(kind, Kind::BlockId | Kind::GridDim));
        if self.freedom == Some(Freedom::Independent) && !sees_threads {
            return only([1; 3]);
        }
        let is_valid = |sides: &[i64; 3]| sides.iter().all(|side| (1..=MAX_BLOCK_THREADS.into()).contains(side));
        let likely = <[i64; 3]>::try_from(self.kernel.0.integers(LIKELY_BLOCK)).ok().filter(is_valid);
        if let Some(sides) = likely.filter(|_| self.freedom != Some(Freedom::Flat)) {
            return only(sides);
        }
        if let Some(tree) = trees::find(self.kernel, self.cx).first() {
            return only([tree.leaves().min(MAX_BLOCK_THREADS.into()) as i64, 1, 1]);
        }
        if self.freedom == Some(Freedom::WithinBlocks) && self.reads(|kind, _| kind == Kind::BlockDim) {
            let guess = Recipe { block: Some([USUAL_WIDTHS[0], 1, 1]), ..Recipe::default() };
            if self.trials.specialised(&guess, |function| !trees::find(function, self.cx).is_empty())? {
                return Ok(USUAL_WIDTHS.map(|width| Some([width, 1, 1])).into());
            }
        }
        Ok(vec![None])
    }

    fn for_block(&mut self, block: Option<[u32; 3]>, assumptions: &[Assumption], most: usize) -> Result<Vec<Recipe>> {
        let plain = Recipe { block, ..Recipe::default() };
        let mut start = Recipe { assumptions: assumptions.into(), ..plain };
        let has_one_thread_blocks = block == Some([1; 3]) && self.has_independent_instances();
        start.layout.regroup = has_one_thread_blocks || self.freedom == Some(Freedom::Flat);
        let max_sectors = self.orient(&mut start)?;
        let (Some(general), Some(single)) = (self.trials.run(&plain)?, self.trials.run(&start)?) else {
            return Ok(Vec::new());
        };
        // The per-thread estimate does not show these gains, so they need not pass the threshold.
        let is_reshaped = has_one_thread_blocks || start.layout.axes != plain.layout.axes;
        let gains_a_tree =
            block.is_some() && self.kernel.block_size().is_none() && self.freedom == Some(Freedom::WithinBlocks);
        let max_cost = if is_reshaped || gains_a_tree { f64::INFINITY } else { WORTH_AN_ENTRY * general.estimate.cost };

        let coarsest = self.coarsen(single, max_sectors)?;
        if coarsest.estimate.cost > max_cost || !coarsest.fits_registers() {
            return Ok(Vec::new());
        }
        let best = self.relax(coarsest)?.recipe;
        // For sizes that do not divide.
        let ragged = best.without(|it| matches!(it, Assumption::Multiple { .. }));
        // For launches that do not divide, or that are too small to coarsen.
        let mut fine =
            if is_reshaped { ragged.without(|it| matches!(it, Assumption::Aligned { .. })) } else { best.clone() };
        fine.layout.instances = [1; 3];
        let mut recipes = vec![best];
        for (recipe, max_cost) in [(ragged, WORTH_AN_ENTRY * WORTH_AN_ENTRY * general.estimate.cost), (fine, max_cost)]
        {
            if recipes.len() < most && !recipes.contains(&recipe) {
                let pays = |trial: &Trial| trial.is_within(max_cost, max_sectors) && trial.fits_registers();
                let Some(trial) = self.trials.run(&recipe)?.filter(pays) else { continue };
                let trial = if recipe.layout.instances_per_thread() == 1 { self.relax(trial)? } else { trial };
                recipes.extend((!recipes.contains(&trial.recipe)).then_some(trial.recipe));
            }
        }
        Ok(recipes)
    }

    /// Lays warps along the axis that touches the fewest sectors, if the kernel allows. Returns those sectors.
    fn orient(&self, recipe: &mut Recipe) -> Result<f64> {
        let along = self.trials.specialised(recipe, |function| {
            let addresses = self.cx.analysis::<Addresses>(function);
            [Axis::X, Axis::Y, Axis::Z].map(|axis| estimate::sectors_as_written(function, &addresses, axis))
        })?;
        let (mut fewest, layout) = (along[0], &mut recipe.layout);
        for &axis in Axis::ALL[1..].iter().filter(|_| self.has_independent_instances()) {
            let moves = |kind| layout.regroup || matches!(kind, Kind::ThreadId | Kind::GlobalId);
            let sectors = along[axis as usize];
            if self.reads(|kind, read| read == axis && moves(kind)) && 2.0 * sectors <= fewest && sectors > 0.0 {
                (fewest, layout.axes) = (sectors, Layout::default().axes);
                layout.axes.swap(0, axis as usize);
            }
        }
        // A margin for floating-point error in the comparisons with this limit.
        Ok(fewest * (1.0 + 1e-9))
    }

    /// The trial with the best coarsening factors.
    fn coarsen(&mut self, single: Trial, max_sectors: f64) -> Result<Trial> {
        if self.freedom.is_none() {
            return Ok(single);
        }
        let (mut best, mut recipe) = (single.clone(), single.recipe);
        let arrays: Vec<_> = self.kernel.0.walk().into_iter().filter(|op| op.kind() == Kind::Alloca).collect();
        let register_limit = self.kernel.0.number(names::MAX_REGISTERS).unwrap_or(u64::MAX);
        for [x, y] in SHAPES {
            recipe.layout.instances = [x, y, 1];
            if !self.is_plausible(&recipe) {
                continue;
            }
            if padded_size(&arrays).saturating_mul((x * y).into()) > MAX_PRIVATE_BYTES {
                self.trials
                    .block(arrays[0], "each instance of a thread would need its own copy of this large private array");
                continue;
            }
            let is_coarser = x * y > best.recipe.layout.instances_per_thread();
            let max_cost = best.estimate.cost * if is_coarser { WORTH_MORE_INSTANCES } else { 1.0 };
            let Some(trial) = self.trials.run(&recipe)?.filter(|trial| trial.estimate.cost < max_cost) else {
                continue;
            };
            if trial.estimate.sectors > max_sectors {
                let reason = "a warp would touch more sectors of memory, since its accesses would not all merge";
                self.trials.block(self.kernel.0, reason);
            } else if !trial.fits_registers() || trial.estimate.registers > register_limit {
                let reason =
                    "a thread would need too many registers; split the kernel or shorten the lives of its values";
                self.trials.block(self.kernel.0, reason);
            } else {
                best = trial;
            }
        }
        Ok(best)
    }

    /// Whether a layout leaves whole warps, uses only axes that the kernel has, and keeps the code within its size
    /// limit.
    fn is_plausible(&self, recipe: &Recipe) -> bool {
        let Layout { axes, instances: [x, y, _], regroup } = recipe.layout;
        let keeps_warps = match recipe.block.map(|sides| axes.map(|axis| sides[usize::from(axis)])) {
            _ if regroup => true,
            Some([width, height, depth]) => {
                width % x == 0 && height % y == 0 && width * height * depth >= WARP_SIZE * x * y
            }
            // Rows of 128 and tiles of 16 by 16 are common.
            None => x <= 4,
        };
        let has_axes = y == 1 || self.reads(|_, axis| axis as u8 == axes[1]);
        keeps_warps && has_axes && self.trials.kernel_size * (x * y) as usize <= MAX_OPS
    }

    /// Drops or weakens each assumption that does not pay.
    fn relax(&mut self, mut best: Trial) -> Result<Trial> {
        use Assumption::*;
        let [max_cost, max_sectors] =
            [best.estimate.cost, best.estimate.sectors].map(|it| NOT_WORTH_AN_ASSUMPTION * it);
        let mut attempt = |best: &mut Trial, change: &dyn Fn(Assumption) -> Option<Assumption>| -> Result<bool> {
            let recipe = best.recipe.map_assumptions(change);
            let trial = if recipe == best.recipe { None } else { self.trials.run(&recipe)? };
            Ok(trial.filter(|trial| trial.is_within(max_cost, max_sectors)).map(|trial| *best = trial).is_some())
        };
        attempt(&mut best, &|it| (!matches!(it, Disjoint { .. })).then_some(it))?;
        let widths = best.estimate.widths.clone();
        attempt(&mut best, &|it| match it {
            Aligned { parameter, .. } => widths.get(&parameter).map(|&bytes| Aligned { parameter, bytes }),
            _ => Some(it),
        })?;
        let replace = |old, new: Option<Assumption>| move |other| if other == old { new } else { Some(other) };
        for assumption in best.recipe.assumptions.clone() {
            match assumption {
                Equal { .. } => _ = attempt(&mut best, &replace(assumption, None))?,
                Multiple { parameter, mut of } if !attempt(&mut best, &replace(assumption, None))? => {
                    let multiple = |of| Multiple { parameter, of };
                    while of > 2 && attempt(&mut best, &replace(multiple(of), Some(multiple(of / 2))))? {
                        of /= 2;
                    }
                }
                _ => {}
            }
        }
        Ok(best)
    }
}
