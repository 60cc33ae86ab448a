//! Chooses a kernel's entries: first the launch, under every fact that might help, then the facts that it needs.

use kopt_dialects::{Axis, Function, Keyword, Kind, Remark, Result, names, padded_size};
use kopt_runtime::plan::{Entry, Requirement};

use super::{
    Obstacle, assume,
    build::{self, Detail},
    estimate::{self, Estimate},
    freedom::{self, Freedom},
    ids::INSTANCE_LIMIT,
};
use crate::{
    analysis::{address::with_addresses, known::Globals, operator::is_id},
    trees,
};

/// On a kernel: a block that it is probably launched with.
const LIKELY_BLOCK: &str = "plan.likely_block";

const MOST_ENTRIES: usize = 3;

/// The instances of a thread along x and y that are tried, the fewest first.
const SHAPES: [[u32; 2]; 7] = [[2, 1], [1, 2], [4, 1], [2, 2], [1, 4], [8, 1], [4, 2]];

/// The blocks that are tried where a tree's depth follows the block's width.
const USUAL_WIDTHS: [u32; 3] = [256, 128, 512];

const WARP: u32 = 32;

/// An entry must bring the cost down to this share of the general entry's.
const WORTH_AN_ENTRY: f64 = 0.9;
/// More instances a thread must bring it down to this share, since they cost registers and parallelism.
const WORTH_MORE_INSTANCES: f64 = 0.94;
/// A fact goes if the cost without it is at most this share.
const NOT_WORTH_A_FACT: f64 = 1.03;
/// What a branch adds by its code for threads whose instances part.
const PARTING: f64 = 0.08;

/// More would leave a multiprocessor a quarter of its warps or fewer.
const MOST_REGISTERS: u64 = 96;
/// An entry that takes any block has 64 registers an instance, and would spill if it needed more.
const MOST_REGISTERS_IN_ANY_BLOCK: u64 = 48;

/// Each instance of a thread has its own copy of a private array, and the driver reserves the sum for every thread
/// that could be resident.
const MAX_PRIVATE_BYTES: u64 = 2048;

/// The most operations that one entry may have before it is optimised, and that the search may build in all.
const MOST_OPS: usize = 8192;
const BUDGET: usize = 100_000;

const NO_GAIN: &str = "neighbouring instances have too few accesses that merge, and too little work in common; \
    let consecutive ids along x use consecutive elements";

/// The entries of `kernel`, the best first.
pub(super) fn entries<'a>(kernel: Function<'a>, globals: &Globals<'a>) -> Result<Vec<Entry>> {
    let size = kernel.0.walk().len();
    if size > MOST_OPS {
        kernel.0.missed("budget", || {
            format!("no specialised entry: the kernel has {size} operations, and a plan takes {MOST_OPS}")
        });
        return Ok(Vec::new());
    }
    if kernel.0.attr(names::CLUSTER_SIZE).or(kernel.0.attr(names::MAX_CLUSTER_SIZE)).is_some() {
        kernel.0.missed("coarsening", || "not coarsened: the kernel's blocks are launched in clusters".to_owned());
        return Ok(Vec::new());
    }
    let (freedom, facts) = with_addresses(kernel, globals, |addresses| {
        (freedom::of(kernel, addresses), assume::candidates(kernel, addresses))
    });
    let mut search = Search { kernel, globals, size, budget: BUDGET, freedom: freedom.ok(), obstacle: freedom.err() };
    let entries = Remark::muted(|| search.entries(&facts))?;
    if entries.iter().all(|entry| entry.instances == [1; 3]) {
        let Obstacle { op, reason } = search.obstacle.unwrap_or(Obstacle { op: kernel.0, reason: NO_GAIN });
        op.missed("coarsening", || format!("not coarsened: {reason}"));
    }
    Ok(entries)
}

struct Search<'a, 'g> {
    kernel: Function<'a>,
    globals: &'g Globals<'a>,
    size: usize,
    budget: usize,
    freedom: Option<Freedom>,
    /// The first thing that kept instances from sharing a thread.
    obstacle: Option<Obstacle<'a>>,
}

/// An entry, and its estimate for each instance.
#[derive(Clone)]
struct Trial {
    entry: Entry,
    estimate: Estimate,
}

impl Trial {
    fn has_registers(&self) -> bool {
        let (instances, registers) = (self.entry.instances.iter().product::<u32>(), self.estimate.registers);
        let takes_any_block = !self.entry.regroup && assume::block(&self.entry).is_none();
        (instances == 1 || registers <= MOST_REGISTERS)
            && (!takes_any_block || registers <= u64::from(instances) * MOST_REGISTERS_IN_ANY_BLOCK)
    }
}

impl<'a> Search<'a, '_> {
    fn entries(&mut self, facts: &[Requirement]) -> Result<Vec<Entry>> {
        let (blocks, mut entries) = (self.blocks()?, Vec::new());
        for &block in &blocks {
            let mut plain = Entry::new("", vec![Requirement::InstancesBelow { limit: INSTANCE_LIMIT }]);
            plain.requires.extend(block.map(|sides| Requirement::Block { sides }));
            entries.extend(self.for_block(&plain, facts, MOST_ENTRIES / blocks.len())?);
        }
        Ok(entries)
    }

    fn reads(&self, wanted: impl Fn(Kind, Axis) -> bool) -> bool {
        self.kernel.0.walk().into_iter().any(|op| is_id(op.kind()) && wanted(op.kind(), op.keyword()))
    }

    /// The blocks to specialise on. With none, the entries serve any.
    fn blocks(&self) -> Result<Vec<Option<[u32; 3]>>> {
        let only = |sides: [i64; 3]| Ok(vec![Some(sides.map(|side| side as u32))]);
        if let Some(sides) = self.kernel.block_size() {
            return only(sides);
        }
        if self.freedom == Some(Freedom::Independent)
            && !self.reads(|kind, _| !matches!(kind, Kind::BlockId | Kind::GridDim))
        {
            return only([1; 3]);
        }
        let likely = <[i64; 3]>::try_from(self.kernel.0.integers(LIKELY_BLOCK)).ok();
        if let Some(sides) = likely
            .filter(|sides| self.freedom != Some(Freedom::Flat) && sides.iter().all(|side| (1..=1024).contains(side)))
        {
            return only(sides);
        }
        if let Some(tree) = trees::find(self.kernel, self.globals).first() {
            return only([tree.leaves().min(1024) as i64, 1, 1]);
        }
        if self.freedom == Some(Freedom::WithinBlocks) && self.reads(|kind, _| kind == Kind::BlockDim) {
            let guess = Entry::new("", vec![Requirement::Block { sides: [USUAL_WIDTHS[0], 1, 1] }]);
            let function = build::specialise(self.kernel, &guess, self.globals)?;
            let has_tree = !trees::find(function, self.globals).is_empty();
            function.0.erase();
            if has_tree {
                return Ok(USUAL_WIDTHS.map(|width| Some([width, 1, 1])).into());
            }
        }
        Ok(vec![None])
    }

    fn for_block(&mut self, plain: &Entry, facts: &[Requirement], most: usize) -> Result<Vec<Entry>> {
        let block = assume::block(plain);
        let mut start = plain.clone();
        start.requires.extend(facts);
        let is_tiny = block == Some([1; 3]) && self.freedom.is_some_and(|freedom| freedom != Freedom::WithinBlocks);
        start.regroup = is_tiny || self.freedom == Some(Freedom::Flat);
        let most_sectors = self.orient(&mut start)?;
        let (Some(general), Some(single)) = (self.trial(plain)?, self.trial(&start)?) else { return Ok(Vec::new()) };
        // These gains are not in the count of one thread's instructions.
        let is_reshaped = is_tiny || start.axes != plain.axes;
        let gains_a_tree =
            block.is_some() && self.kernel.block_size().is_none() && self.freedom == Some(Freedom::WithinBlocks);
        let bar = if is_reshaped || gains_a_tree { f64::INFINITY } else { WORTH_AN_ENTRY * general.estimate.cost };

        let coarsest = self.coarsen(single, most_sectors)?;
        if coarsest.estimate.cost > bar || !coarsest.has_registers() {
            return Ok(Vec::new());
        }
        let best = self.relax(coarsest)?;
        let without = |entry: &Entry, is_dropped: fn(&Requirement) -> bool| {
            let mut entry = entry.clone();
            entry.requires.retain(|requirement| !is_dropped(requirement));
            entry
        };
        // For sizes that do not divide, then for launches that do not divide or that are too small to coarsen.
        let ragged = without(&best.entry, |requirement| matches!(requirement, Requirement::Multiple { .. }));
        let mut fine = if is_reshaped {
            without(&ragged, |requirement| matches!(requirement, Requirement::Aligned { .. }))
        } else {
            best.entry.clone()
        };
        fine.instances = [1; 3];
        let mut entries = vec![best.entry];
        for (entry, bar) in [(ragged, WORTH_AN_ENTRY * WORTH_AN_ENTRY * general.estimate.cost), (fine, bar)] {
            if entries.len() < most && !entries.contains(&entry) {
                let pays = |trial: &Trial| {
                    trial.estimate.cost <= bar && trial.estimate.sectors <= most_sectors && trial.has_registers()
                };
                let Some(trial) = self.trial(&entry)?.filter(pays) else { continue };
                let trial = if entry.instances == [1; 3] { self.relax(trial)? } else { trial };
                entries.extend((!entries.contains(&trial.entry)).then_some(trial.entry));
            }
        }
        Ok(entries)
    }

    /// Lays warps along the axis that touches the fewest sectors, if the kernel allows. Returns those sectors.
    fn orient(&self, entry: &mut Entry) -> Result<f64> {
        let function = build::specialise(self.kernel, entry, self.globals)?;
        let along = with_addresses(function, self.globals, |addresses| {
            [Axis::X, Axis::Y, Axis::Z].map(|axis| estimate::sectors_as_written(function, addresses, axis))
        });
        function.0.erase();
        let mut least = along[0];
        for &axis in &Axis::ALL[1..] {
            let is_free = self.freedom.is_some_and(|freedom| freedom != Freedom::WithinBlocks);
            let moves = |kind| entry.regroup || matches!(kind, Kind::ThreadId | Kind::GlobalId);
            if is_free && self.reads(|kind, read| read == axis && moves(kind)) {
                let sectors = along[axis as usize];
                if 2.0 * sectors <= least && sectors > 0.0 {
                    (least, entry.axes) = (sectors, [0, 1, 2]);
                    entry.axes.swap(0, axis as usize);
                }
            }
        }
        // Rounding must not count as a sector more.
        Ok(least * (1.0 + 1e-9))
    }

    fn coarsen(&mut self, single: Trial, most_sectors: f64) -> Result<Trial> {
        let (mut best, mut entry) = (single.clone(), single.entry);
        let block = assume::block(&entry).map(|sides| entry.axes.map(|axis| sides[usize::from(axis)]));
        let has_rows = self.reads(|_, axis| axis as u8 == entry.axes[1]);
        let arrays: Vec<_> = self.kernel.0.walk().into_iter().filter(|op| op.kind() == Kind::Alloca).collect();
        let register_limit = self.kernel.0.number(names::MAX_REGISTERS).unwrap_or(u64::MAX);
        for [x, y] in SHAPES.into_iter().filter(|_| self.freedom.is_some()).collect::<Vec<_>>() {
            let keeps_warps = match block {
                _ if entry.regroup => true,
                Some([width, height, depth]) => {
                    width % x == 0 && height % y == 0 && width * height * depth >= WARP * x * y
                }
                // Rows of 128 and tiles of 16 by 16 are common.
                None => x <= 4,
            };
            entry.instances = [x, y, 1];
            if !keeps_warps || y > 1 && !has_rows || self.size * (x * y) as usize > MOST_OPS {
                continue;
            }
            if padded_size(&arrays).saturating_mul((x * y).into()) > MAX_PRIVATE_BYTES {
                let reason = "each instance of a thread would need its own copy of this large private array";
                self.obstacle.get_or_insert(Obstacle { op: arrays[0], reason });
                continue;
            }
            let Some(trial) = self.trial(&entry)? else { continue };
            let is_coarser = x * y > best.entry.instances.iter().product();
            let bar = best.estimate.cost * if is_coarser { WORTH_MORE_INSTANCES } else { 1.0 };
            let Estimate { cost, sectors, .. } = trial.estimate;
            let reason = match cost < bar {
                false => continue,
                true if sectors > most_sectors => {
                    "a warp would touch more sectors of memory, since its accesses would not all merge"
                }
                true if !trial.has_registers() || trial.estimate.registers > register_limit => {
                    "a thread would need too many registers; split the kernel or shorten the lives of its values"
                }
                true => {
                    best = trial;
                    continue;
                }
            };
            self.obstacle.get_or_insert(Obstacle { op: self.kernel.0, reason });
        }
        Ok(best)
    }

    /// Drops or weakens each fact that does not pay.
    fn relax(&mut self, mut best: Trial) -> Result<Trial> {
        use Requirement::*;
        let (cost, sectors) = (NOT_WORTH_A_FACT * best.estimate.cost, best.estimate.sectors);
        let mut attempt = |best: &mut Trial, change: &dyn Fn(Requirement) -> Option<Requirement>| -> Result<bool> {
            let mut entry = best.entry.clone();
            entry.requires = entry.requires.into_iter().filter_map(change).collect();
            let trial = if entry == best.entry { None } else { self.trial(&entry)? };
            let trial = trial
                .filter(|trial| trial.estimate.cost <= cost && trial.estimate.sectors <= sectors * NOT_WORTH_A_FACT);
            Ok(trial.map(|trial| *best = trial).is_some())
        };
        attempt(&mut best, &|fact| (!matches!(fact, Disjoint { .. })).then_some(fact))?;
        let widths = best.estimate.widths.clone();
        attempt(&mut best, &|fact| match fact {
            Aligned { parameter, .. } => widths.get(&parameter).map(|&bytes| Aligned { parameter, bytes }),
            _ => Some(fact),
        })?;
        for fact in best.entry.requires.clone() {
            let instead = |old, new: Option<Requirement>| move |other| if other == old { new } else { Some(other) };
            match fact {
                Equal { .. } => _ = attempt(&mut best, &instead(fact, None))?,
                Multiple { parameter, mut of } if !attempt(&mut best, &instead(fact, None))? => {
                    while of > 2
                        && attempt(
                            &mut best,
                            &instead(Multiple { parameter, of }, Some(Multiple { parameter, of: of / 2 })),
                        )?
                    {
                        of /= 2;
                    }
                }
                _ => {}
            }
        }
        Ok(best)
    }

    /// Nothing, if the entry cannot be built or the budget is spent.
    fn trial(&mut self, entry: &Entry) -> Result<Option<Trial>> {
        let instances: u32 = entry.instances.iter().product();
        let Some(rest) = self.budget.checked_sub(self.size * instances as usize) else {
            self.obstacle.get_or_insert(Obstacle { op: self.kernel.0, reason: "the search ran out of its budget" });
            return Ok(None);
        };
        self.budget = rest;
        let built = match build::build(self.kernel, entry, self.globals, Detail::Sketch)? {
            Ok(built) => built,
            Err(obstacle) => {
                self.obstacle.get_or_insert(obstacle);
                return Ok(None);
            }
        };
        let mut estimate =
            with_addresses(built.function, self.globals, |addresses| estimate::estimate(built.function, addresses));
        built.function.0.erase();
        estimate.cost *= (1.0 + PARTING * f64::from(built.partings)) / f64::from(instances);
        estimate.sectors /= f64::from(instances);
        Ok(Some(Trial { entry: entry.clone(), estimate }))
    }
}
