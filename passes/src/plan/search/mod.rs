//! Chooses a kernel's recipes. It coarsens under every assumption that might help, lets the optional steps propose more,
//! keeps those that the model of time favours, and drops the assumptions that they do not need.

mod scenarios;
mod select;
mod survey;

use kopt_dialects::{
    Axis, Diagnostic, Function, Keyword, Kind, PassContext, Remark, Result, WARP_SIZE, names, padded_size,
    target::MAX_BLOCK_THREADS,
};
use kopt_runtime::plan::{
    limits::CLEAR_GAIN,
    time::{Bound, Bounds, Work},
};

pub(super) use self::{
    scenarios::{Bench, Scenario},
    survey::Survey,
};
use super::{
    assume, blocks,
    draft::Obstacle,
    estimate,
    freedom::{self, Freedom},
    guards, matrix,
    recipe::{Assumption, Layout, Recipe},
    steps::{self, SPECIALISATION, STEPS, limits::MAX_PRIVATE_BYTES},
    trial::{MAX_ENTRY_OPS, Trial, Trials},
};
use crate::{
    analysis::{address::Addresses, axes::Ids, ranges::Ranges},
    cost::thresholds::{
        NOT_WORTH_AN_ASSUMPTION, SMALL_COPY, WORTH_A_COPY, WORTH_AN_ENTRY, WORTH_ANOTHER_ENTRY, WORTH_MORE_INSTANCES,
    },
    warp::trees,
};

/// On a kernel: a block that it is probably launched with.
const LIKELY_BLOCK: &str = "plan.likely_block";

const MAX_ENTRIES: usize = 4;

/// The coarsening factors along x and y that are tried, the smallest first.
const SHAPES: [[u32; 2]; 9] = [[2, 1], [1, 2], [4, 1], [2, 2], [1, 4], [8, 1], [4, 2], [1, 8], [4, 4]];

/// The block widths that are tried where a reduction tree's depth depends on the width.
const USUAL_WIDTHS: [u32; 3] = [256, 128, 512];

const NO_GAIN: &str = "neighbouring instances have too few accesses that merge, and too little work in common; \
    let consecutive ids along x use consecutive elements";

/// What the search found for a kernel.
pub(super) struct Outcome {
    pub bench: Bench,
    /// What the plan says that the general entry does.
    pub work: Work,
    /// The most useful first.
    pub entries: Vec<Trial>,
    /// The candidates that the model of time did not favour.
    pub losers: Vec<Trial>,
}

/// Nothing, if the kernel can have no entry.
pub(super) fn run<'a>(kernel: Function<'a>, cx: &PassContext<'a>) -> Result<Option<Outcome>> {
    let size = kernel.0.walk().len();
    if size > MAX_ENTRY_OPS {
        kernel.0.missed("budget", || {
            format!("no specialised entry: the kernel has {size} operations, and a plan takes {MAX_ENTRY_OPS}")
        });
        return Ok(None);
    }
    if kernel.0.attr(names::CLUSTER_SIZE).or(kernel.0.attr(names::MAX_CLUSTER_SIZE)).is_some() {
        kernel.0.missed("coarsening", || "not coarsened: the kernel's blocks are launched in clusters".to_owned());
        return Ok(None);
    }
    let addresses = cx.analysis::<Addresses>(kernel);
    let (freedom, assumptions) = (freedom::of(kernel, &addresses), assume::candidates(kernel, &addresses));
    let mut trials = Trials::new(kernel, cx, size);
    let block = kernel.block_size().map(|sides| sides.map(|side| side as u32));
    let plain = Recipe { block, ..Recipe::default() };
    // The general entry tests alignment as it runs, so it has its wide accesses wherever an entry competes with it.
    let tested = Recipe { assumptions: assumptions.clone(), ..plain.clone() };
    let tested = tested.without(|it| !matches!(it, Assumption::Aligned { .. } | Assumption::Multiple { .. }));
    let (Some(general), Some(tested)) =
        Remark::muted(|| Ok::<_, Diagnostic>((trials.run(&plain)?, trials.run(&tested)?)))?
    else {
        return Ok(None);
    };
    // It does not where the gain is too small for a second copy of the code.
    let is_versioned =
        general.estimate.cost <= SMALL_COPY || tested.estimate.cost <= (1.0 - WORTH_A_COPY) * general.estimate.cost;
    let tested = if is_versioned { tested } else { general.clone() };
    trials.obstacle = freedom::apart_from(kernel, &addresses, steps::can_coarsen_lanes).err();
    let odd = tested.recipe.without(|it| matches!(it, Assumption::Multiple { .. }));
    let has_rows = odd != tested.recipe && !tested.estimate.widths.is_empty();
    let misaligned = if has_rows { Remark::muted(|| trials.run(&odd))? } else { None };
    let bench = Bench::new(kernel, &tested.estimate.work, &misaligned.as_ref().unwrap_or(&tested).estimate.work);
    let mut search = Search { kernel, cx, freedom: freedom.ok(), trials, general, bench };
    let [mut entries, losers] = Remark::muted(|| search.entries(&assumptions))?;
    // A plan has one figure for the general entry. If that is the misaligned one, an entry must stand for the other.
    let is_misaligned = entries.iter().any(|entry| search.bench.gains_by_misalignment(entry));
    if is_misaligned && !entries.iter().any(|entry| search.bench.can_stand_in(entry)) {
        entries.insert(0, Remark::muted(|| search.relax(tested))?);
        entries.truncate(MAX_ENTRIES);
    }
    let work = if is_misaligned { search.bench.misaligned_work() } else { search.bench.work() }.clone();
    let is_coarsened = |Trial { recipe, .. }: &Trial| {
        recipe.layout.instances != [1; 3]
            || freedom.is_ok() && recipe.layout.load() != 1.0 && !recipe.settings.is_empty()
    };
    if !entries.iter().any(is_coarsened) {
        let Obstacle { op, reason } = search.trials.obstacle.unwrap_or(Obstacle { op: kernel.0, reason: NO_GAIN });
        op.missed("coarsening", || format!("not coarsened: {reason}"));
    }
    Ok(Some(Outcome { bench: search.bench, work, entries, losers }))
}

struct Search<'a, 'c> {
    kernel: Function<'a>,
    cx: &'c PassContext<'a>,
    freedom: Option<Freedom>,
    trials: Trials<'a, 'c>,
    general: Trial,
    bench: Bench,
}

impl Search<'_, '_> {
    /// The entries, and the candidates that lost.
    fn entries(&mut self, assumptions: &[Assumption]) -> Result<[Vec<Trial>; 2]> {
        let (blocks, assumptions) = match self.flattening()? {
            Some(flat) => {
                self.freedom = Some(Freedom::Flat);
                (vec![flat.block], [&flat.assumptions, assumptions].concat())
            }
            None => (self.blocks()?, assumptions.into()),
        };
        let (mut entries, mut losers) = (Vec::<Trial>::new(), Vec::new());
        for (number, &block) in blocks.iter().enumerate() {
            // The likeliest block gets the entries that are left over.
            let most = if number == 0 { MAX_ENTRIES + 1 - blocks.len() } else { 1 };
            let candidates = self.candidates(block, &assumptions, most > 1)?;
            let [chosen, lost] = select::select(&self.bench, block, candidates, most);
            for trial in chosen {
                let trial = self.relax(trial)?;
                entries.extend(entries.iter().all(|other| other.recipe != trial.recipe).then_some(trial));
            }
            losers.extend(lost);
        }
        Ok([entries, losers])
    }

    fn reads(&self, is_wanted: impl Fn(Kind, Axis) -> bool) -> bool {
        self.kernel.launch_ids().any(|op| is_wanted(op.kind(), op.keyword()))
    }

    fn has_independent_instances(&self) -> bool {
        self.freedom.is_some_and(|freedom| freedom != Freedom::WithinBlocks)
    }

    /// The facts about its block under which a kernel reads only global ids, if it does not already. With a side of 16,
    /// `blockIdx.x * 16 + threadIdx.x` is one, and with a side of 1 so is `blockIdx.z`.
    fn flattening(&self) -> Result<Option<Recipe>> {
        let ids = Ids::read_in(self.kernel);
        if self.freedom != Some(Freedom::Independent) || ids.threads & 1 == 0 {
            return Ok(None);
        }
        let thin =
            (1..3).filter(|axis| (ids.blocks & !ids.threads) >> axis & 1 == 1).map(|axis| Assumption::Thin { axis });
        let declared = self.kernel.block_size().map(|sides| sides.map(|side| side as u32));
        let block = declared.or_else(|| blocks::stated(self.kernel));
        let recipe = Recipe { block, assumptions: thin.collect(), ..Recipe::default() };
        let is_flat =
            |function| freedom::of(function, &self.cx.analysis::<Addresses>(function)).ok() == Some(Freedom::Flat);
        Ok(self.trials.after(SPECIALISATION, &recipe, is_flat)?.then_some(recipe))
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
            if self.trials.after(SPECIALISATION, &guess, |function| !trees::find(function, self.cx).is_empty())? {
                return Ok(USUAL_WIDTHS.map(|width| Some([width, 1, 1])).into());
            }
        }
        Ok(vec![None])
    }

    /// The trials for one block that fit in registers, the simplest first.
    fn candidates(
        &mut self,
        block: Option<[u32; 3]>,
        assumptions: &[Assumption],
        has_room: bool,
    ) -> Result<Vec<Trial>> {
        let mut start = Recipe { block, assumptions: assumptions.into(), ..Recipe::default() };
        let has_one_thread_blocks = block == Some([1; 3]) && self.has_independent_instances();
        start.layout.regroup = has_one_thread_blocks || self.freedom == Some(Freedom::Flat);
        let max_sectors = self.orient(&mut start)?;
        let Some(single) = self.trials.run(&start)? else { return Ok(Vec::new()) };
        let best = self.coarsen(single.clone(), max_sectors)?;
        let mut candidates = vec![best.clone()];

        if has_room {
            let Self { kernel, cx, freedom, ref trials, ref bench, .. } = *self;
            let bounds =
                |function| (guards::covers(function), matrix::find(function, &cx.analysis::<Ranges>(function)));
            let (covers, matrix) = match freedom {
                Some(Freedom::Flat) => trials.after(SPECIALISATION, &start, bounds)?,
                _ => Default::default(),
            };
            let survey =
                Survey { kernel, cx, freedom, start: &start, best: &best, covers: &covers, matrix, trials, bench };
            let proposals = STEPS.iter().filter_map(|step| step.propose).map(|propose| propose(&survey));
            let mut recipes = proposals.collect::<Result<Vec<_>>>()?.concat();
            // For trip counts, and then for any sizes, that do not divide.
            recipes.push(best.recipe.without(|it| bench.rounds_a_loop(it)));
            recipes.push(best.recipe.without(|it| matches!(it, Assumption::Multiple { .. })));
            // For launches that do not divide, or that are too small to coarsen.
            let is_reshaped = has_one_thread_blocks || start.layout.axes[0] != 0;
            recipes.push(
                start.without(|it| {
                    is_reshaped && matches!(it, Assumption::Aligned { .. } | Assumption::Multiple { .. })
                }),
            );
            for recipe in recipes {
                if candidates.iter().all(|trial| trial.recipe != recipe) {
                    candidates.extend(if recipe == start { Some(single.clone()) } else { self.trials.run(&recipe)? });
                }
            }
        }
        // An entry that runs no fewer instructions in the same launch differs from the general one only in the model.
        let max_cost = WORTH_AN_ENTRY * self.general.estimate.cost;
        let differs = |Trial { recipe, estimate, .. }: &Trial| {
            let is_reshaped = has_one_thread_blocks || recipe.layout.axes[0] != 0 || recipe.layout.groups != [1; 3];
            is_reshaped || !recipe.settings.is_empty() || estimate.cost <= max_cost
        };
        let register_limit = self.kernel.0.number(names::MAX_REGISTERS).unwrap_or(u64::MAX);
        let fits = |trial: &Trial| {
            let is_plain = trial.recipe.settings.is_empty() && trial.recipe.layout.groups == [1; 3];
            trial.fits_registers() && (is_plain || u64::from(trial.estimate.work.registers) <= register_limit)
        };
        candidates.retain(|trial| differs(trial) && fits(trial));
        Ok(candidates)
    }

    /// Lays warps along the axis that touches the fewest sectors, if the kernel allows. Returns those sectors.
    fn orient(&self, recipe: &mut Recipe) -> Result<f64> {
        let along = self.trials.after(SPECIALISATION, recipe, |function| {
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
            // The largest tiles take long to compile, so they are tried only for reuse between rows.
            let is_large = y > 2 && x * y >= 8;
            if !self.is_plausible(&recipe) || is_large && !self.wants_reuse(&best) {
                continue;
            }
            if padded_size(&arrays).saturating_mul((x * y).into()) > MAX_PRIVATE_BYTES {
                self.trials
                    .block(arrays[0], "each instance of a thread would need its own copy of this large private array");
                continue;
            }
            let is_coarser = x * y > best.recipe.layout.instances_per_thread();
            let max_cost = best.estimate.cost * if is_coarser { WORTH_MORE_INSTANCES } else { 1.0 };
            let Some(trial) = self.trials.run(&recipe)? else { continue };
            // Where the model of time cannot tell two apart, their instructions decide.
            let ratio = self.cycles(&trial) / self.cycles(&best);
            let is_cheaper = trial.estimate.cost < max_cost;
            let is_better = ratio < WORTH_ANOTHER_ENTRY || is_cheaper && ratio * CLEAR_GAIN <= 1.0;
            if !is_better && !is_cheaper {
                continue;
            }
            if trial.estimate.sectors > max_sectors {
                let reason = "a warp would touch more sectors of memory, since its accesses would not all merge";
                self.trials.block(self.kernel.0, reason);
            } else if !trial.fits_registers() || trial.estimate.registers > register_limit {
                let reason =
                    "a thread would need too many registers; split the kernel or shorten the lives of its values";
                self.trials.block(self.kernel.0, reason);
            } else if is_better {
                best = trial;
            }
        }
        Ok(best)
    }

    fn time(&self, trial: &Trial) -> Option<Bounds<f64>> {
        self.bench.time(Some(trial), trial.recipe.block, &Scenario::LARGE)
    }

    fn cycles(&self, trial: &Trial) -> f64 {
        self.time(trial).map_or(f64::INFINITY, |time| time.cycles())
    }

    fn wants_reuse(&self, best: &Trial) -> bool {
        let is_rereading = self.time(best).is_some_and(|time| matches!(time.largest(), Bound::L1 | Bound::L2));
        is_rereading && !self.kernel.0.walk().iter().any(|op| op.kind() == Kind::For)
    }

    /// Whether a layout leaves whole warps, uses only axes that the kernel has, and keeps the code within its size
    /// limit.
    fn is_plausible(&self, recipe: &Recipe) -> bool {
        let Layout { axes, instances: [x, y, _], regroup, .. } = recipe.layout;
        let keeps_warps = match recipe.block.map(|sides| axes.map(|axis| sides[usize::from(axis)])) {
            _ if regroup => true,
            Some([width, height, depth]) => {
                width % x == 0 && height % y == 0 && width * height * depth >= WARP_SIZE * x * y
            }
            // Rows of 128 and tiles of 16 by 16 are common.
            None => x <= 4,
        };
        let has_axes = y == 1 || self.reads(|_, axis| axis as u8 == axes[1]);
        keeps_warps && has_axes && self.trials.kernel_size * (x * y) as usize <= MAX_ENTRY_OPS
    }

    /// Drops or weakens each assumption that does not pay.
    fn relax(&mut self, mut best: Trial) -> Result<Trial> {
        use Assumption::*;
        let [max_cost, max_sectors] =
            [best.estimate.cost, best.estimate.sectors].map(|it| NOT_WORTH_AN_ASSUMPTION * it);
        let max_cycles = self.bench.cycles(Some(&best), best.recipe.block).map(|it| NOT_WORTH_AN_ASSUMPTION * it);
        let mut attempt = |best: &mut Trial, change: &dyn Fn(Assumption) -> Option<Assumption>| -> Result<bool> {
            let recipe = best.recipe.map_assumptions(change);
            let trial = if recipe == best.recipe { None } else { self.trials.run(&recipe)? };
            let is_as_fast = |trial: &Trial| {
                let cycles = self.bench.cycles(Some(trial), trial.recipe.block);
                cycles.iter().zip(max_cycles).all(|(&cycles, most)| cycles <= most)
            };
            Ok(trial
                .filter(|trial| trial.is_within(max_cost, max_sectors) && is_as_fast(trial))
                .map(|trial| *best = trial)
                .is_some())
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
                Equal { .. } | Positive { .. } => _ = attempt(&mut best, &replace(assumption, None))?,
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
