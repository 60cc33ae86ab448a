//! The launches for which entries are compared, since the compiler does not know the real one.

use kopt_dialects::Function;
use kopt_runtime::{
    Launch,
    plan::{
        Device, Kernel, Parameter, Requirement,
        limits::CLEAR_GAIN,
        time::{Bounds, Work},
    },
};

use crate::{
    analysis::axes::Ids,
    cost::thresholds::WORTH_AN_ENTRY,
    plan::{blocks, recipe::Assumption, trial::Trial},
};

/// A power of two near a large GPU's count, so that each gets the same share of a scenario's blocks.
const MULTIPROCESSORS: u32 = 128;

/// How often a thread goes round a grid-stride loop.
const GRID_STRIDES: i64 = 32;

/// What a launch's sizes rule out. Each rules out what the earlier ones do.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Raggedness {
    None,
    /// The number of blocks is odd.
    Grid,
    /// So are the loops' trip counts, as a filter's is.
    Loops,
    /// So are all the arguments.
    Arguments,
    /// So are the sides of a block.
    Block,
}

#[derive(Clone, Copy)]
pub(in crate::plan) struct Scenario {
    /// The instances for each multiprocessor.
    instances: u32,
    /// The value of a parameter that bounds a loop.
    pub size: i64,
    raggedness: Raggedness,
    /// How much its gain counts.
    pub weight: f64,
    pub name: &'static str,
}

impl Scenario {
    pub const LARGE: Self =
        Self { instances: 1 << 16, size: 1024, raggedness: Raggedness::None, weight: 4.0, name: "a large launch" };

    pub const ALL: [Self; 8] = [
        Self::LARGE,
        Self { size: 8192, weight: 1.0, name: "a launch with long loops", ..Self::LARGE },
        Self { instances: 1 << 11, weight: 0.5, name: "a middling launch", ..Self::LARGE },
        Self { instances: 1 << 7, size: 4096, weight: 1.0, name: "a small launch", ..Self::LARGE },
        Self { raggedness: Raggedness::Grid, weight: 1.0, name: "an odd number of blocks", ..Self::LARGE },
        Self { raggedness: Raggedness::Loops, weight: 1.0, name: "odd trip counts", ..Self::LARGE },
        Self { raggedness: Raggedness::Arguments, weight: 1.0, name: "odd sizes", ..Self::LARGE },
        Self { raggedness: Raggedness::Block, weight: 0.25, name: "an odd block", ..Self::LARGE },
    ];

    /// Its sizes, in words.
    pub fn description(&self) -> String {
        let instances = self.instances * MULTIPROCESSORS;
        format!(
            "{instances} instances on {MULTIPROCESSORS} multiprocessors, with {} for each parameter that bounds a loop",
            self.size
        )
    }

    pub fn is_regular(&self) -> bool {
        self.raggedness == Raggedness::None
    }

    /// Whether an entry is wanted for it only if that changes how the launch is cut up.
    pub(super) fn is_rare(&self) -> bool {
        self.raggedness == Raggedness::Block
    }

    fn admits(&self, trial: &Trial, block: [u32; 3], bench: &Bench) -> bool {
        let (recipe, layout) = (&trial.recipe, trial.recipe.layout);
        let rounds_up = |axis: usize| {
            let covers = |it: &Assumption| {
                matches!(*it, Assumption::Covers { axis: old, .. } if old == layout.axes[axis])
                    || matches!(it, Assumption::Matrix { .. })
            };
            layout.tile.is_some() && recipe.assumptions.iter().any(covers)
        };
        let needs = |counts: [u32; 3]| (0..3).any(|axis| counts[axis] > 1 && !rounds_up(axis));
        // An odd number of the kernel's blocks still divides into tiles that are no larger.
        let outgrows_block = match layout.tile {
            Some(sides) => needs([0, 1, 2].map(|axis| (sides[axis] * layout.groups[axis]).div_ceil(block[axis]))),
            None => needs(layout.groups),
        };
        let demands = [
            (Raggedness::Grid, outgrows_block),
            (Raggedness::Loops, recipe.assumptions.iter().any(|&it| bench.rounds_a_loop(it))),
            (Raggedness::Arguments, recipe.assumptions.iter().any(|it| matches!(it, Assumption::Multiple { .. }))),
            (Raggedness::Block, needs(layout.tile.unwrap_or(layout.instances))),
        ];
        demands.into_iter().all(|(limit, is_needed)| !is_needed || self.raggedness < limit)
    }
}

/// Models a kernel's entries in a scenario.
pub(in crate::plan) struct Bench {
    general: Kernel,
    /// The same where odd sizes misalign its rows, so that its accesses do not merge.
    misaligned: Kernel,
    /// How many of x and y the kernel reads.
    rank: u32,
    usual_block: [u32; 3],
    parameters: usize,
}

impl Bench {
    pub(super) fn new(kernel: Function<'_>, work: &Work, misaligned: &Work) -> Self {
        let [general, misaligned] = [work, misaligned].map(|work| {
            let mut general = Kernel::new("", Vec::new());
            general.work = Some(work.clone());
            general
        });
        let rank = if Ids::read_in(kernel).blocks & 0b10 == 0 { 1 } else { 2 };
        Self {
            general,
            misaligned,
            rank,
            usual_block: blocks::usual(kernel),
            parameters: kernel.body().arguments().len(),
        }
    }

    pub fn work(&self) -> &Work {
        self.general.work.as_ref().expect("a bench has the general entry's work")
    }

    pub fn misaligned_work(&self) -> &Work {
        self.misaligned.work.as_ref().expect("a bench has the general entry's work")
    }

    /// Whether a trial gains much for odd sizes, which a chooser that took the general entry as aligned would not see.
    pub(super) fn gains_by_misalignment(&self, trial: &Trial) -> bool {
        let odd = Scenario { raggedness: Raggedness::Arguments, ..Scenario::LARGE };
        let cycles =
            |trial_or_general, scenario| Some(self.time(trial_or_general, trial.recipe.block, scenario)?.cycles());
        let times = cycles(Some(trial), &odd).zip(cycles(None, &Scenario::LARGE).zip(cycles(None, &odd)));
        times.is_some_and(|(own, (aligned, misaligned))| {
            own >= CLEAR_GAIN * aligned && own < WORTH_AN_ENTRY * misaligned
        })
    }

    /// Whether a trial is as fast as the general entry wherever sizes divide.
    pub(super) fn can_stand_in(&self, trial: &Trial) -> bool {
        let [own, general] = [Some(trial), None].map(|it| self.cycles(it, trial.recipe.block));
        (0..own.len()).filter(|&it| Scenario::ALL[it].is_regular()).all(|it| CLEAR_GAIN * own[it] <= general[it])
    }

    /// Whether an assumption makes a loop's trip count a multiple.
    pub(super) fn rounds_a_loop(&self, assumption: Assumption) -> bool {
        let Assumption::Multiple { parameter, .. } = assumption else { return false };
        self.work().terms.iter().any(|term| term.over.is_empty() && term.times.contains(&parameter))
    }

    /// The time of a trial, or with `None` of the general entry, if it applies. `block` is the kernel's, if known.
    pub fn time(&self, trial: Option<&Trial>, block: Option<[u32; 3]>, scenario: &Scenario) -> Option<Bounds<f64>> {
        let block = trial.and_then(|trial| trial.recipe.block).or(block).unwrap_or(self.usual_block);
        let (threads, total) = (block.iter().product::<u32>(), scenario.instances * MULTIPROCESSORS);
        let blocks = (total / threads).max(1).next_power_of_two();
        let is_matrix =
            trial.is_some_and(|it| it.recipe.assumptions.iter().any(|it| matches!(it, Assumption::Matrix { .. })));
        let rows = if is_matrix {
            (blocks * threads).isqrt().next_power_of_two().min(blocks)
        } else if self.rank == 1 {
            1
        } else {
            (1 << (blocks.ilog2() / 2)).min(1 << 15)
        };
        let launch = Launch::new("", [blocks / rows, rows, 1], block);

        let strides_by_grid = |parameter| {
            self.work()
                .terms
                .iter()
                .any(|term| term.times.contains(&parameter) && term.over.iter().any(|&side| side < 3))
        };
        let extent = i64::from(launch.grid[0]) * i64::from(block[0]);
        let size = |parameter| if strides_by_grid(parameter) { GRID_STRIDES * extent } else { scenario.size };
        let parameters: Vec<_> = (0..self.parameters).map(|parameter| Parameter::Integer(size(parameter))).collect();

        let entry = trial.map(|trial| {
            let mut entry = trial.recipe.entry("", trial.recipe.layout);
            entry.requires.retain(|requirement| matches!(requirement, Requirement::AtMost { .. }));
            entry.work = Some(trial.estimate.work.clone());
            entry
        });
        trial.is_none_or(|trial| scenario.admits(trial, block, self)).then_some(())?;
        let general = if scenario.raggedness < Raggedness::Arguments { &self.general } else { &self.misaligned };
        general.estimate(entry.as_ref(), &launch, &parameters, Some(Device::new(MULTIPROCESSORS)))
    }

    /// The cycles in each scenario, which are infinite where the trial does not apply.
    pub fn cycles(&self, trial: Option<&Trial>, block: Option<[u32; 3]>) -> [f64; Scenario::ALL.len()] {
        Scenario::ALL.map(|scenario| self.time(trial, block, &scenario).map_or(f64::INFINITY, |time| time.cycles()))
    }
}
