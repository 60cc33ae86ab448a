//! Runs PTX on the CPU, a warp at a time, and faults on what would be silently undefined on a GPU.
//!
//! `decode` turns an entry and its callees into a `Program`, once. `block` runs the blocks one after another, and a
//! block's warps in turn; `warp` picks which lanes of a warp go next; `execute` steps them. The same launch always
//! gives the same result. `stats` counts what runs, and `estimate` models its time on a GPU.

mod access;
mod approximate;
mod block;
mod builtins;
mod call;
mod collective;
mod copies;
mod decode;
mod estimate;
mod execute;
mod fault;
mod float;
mod matrix;
mod mbarrier;
mod memory;
mod nan;
mod order;
mod program;
mod stack;
mod stats;
mod visibility;
mod warp;

use std::io::Write;
use std::num::NonZeroU32;

pub use estimate::{Bound, Estimate};
pub use fault::{Fault, FaultKind, SourceLocation};
pub use stats::Stats;

use crate::limits::{LaunchError, Limits};
use crate::{Argument, Launch, ptx};
use estimate::Estimator;
use stats::Counter;

/// How a launch is simulated. Start from the default and set fields.
#[non_exhaustive]
pub struct Options<'a> {
    /// The most steps that one block may take. A warp instruction is one step. Calls, returns, warp operations, atomics
    /// and accesses to local memory take another for each lane, and matrix instructions more, so that the limit comes
    /// after a similar time.
    pub step_limit: u64,
    /// Whether to fill in [`Stats`]. Counts are taken under [`Schedule::Together`], whatever `schedule` says.
    pub counts: bool,
    /// Whether to fill in [`Stats::estimate`], and the counts with it.
    pub estimates: bool,
    /// The multiprocessors that the estimate gives the launch, each with its share of L2 and DRAM, if not the whole
    /// GPU. An Nth of a large launch on an Nth of the GPU takes the time of all of it.
    pub multiprocessors: Option<NonZeroU32>,
    /// The order in which a warp's lanes run.
    pub schedule: Schedule,
    /// Whether it is a fault for an unaligned `barrier.sync` to meet an aligned barrier from another place in the
    /// source. Unaligned barriers always meet each other, and aligned ones must always be the same instruction.
    pub barriers_by_source: bool,
    /// What faults call each buffer. By default it is `argument N`, after the first parameter that points into it.
    pub buffer_names: Vec<String>,
    /// Where `printf` writes. Without it, the text is dropped.
    pub output: Option<&'a mut dyn Write>,
    /// Called after each block, with the blocks done and their total.
    pub progress: Option<&'a mut dyn FnMut(u64, u64)>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            step_limit: 100_000_000,
            counts: false,
            estimates: false,
            multiprocessors: None,
            schedule: Schedule::default(),
            barriers_by_source: false,
            buffer_names: Vec::new(),
            output: None,
            progress: None,
        }
    }
}

/// An order of a warp's lanes. PTX allows each of them, so a kernel with no race gives one result under all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Schedule {
    /// Diverged lanes reconverge as early as they can, as they usually do on a GPU.
    Together,
    /// As `Together`, but a store in divergent code waits while other lanes can run ahead of it, and a lane sees the
    /// others' stores to shared memory only once the warp has synchronised.
    #[default]
    Apart,
    /// Each lane runs by itself until it must wait. This is slow, and shows converged code's races in global memory
    /// too.
    Alone,
}

/// Runs a launch. Buffer n is at [`Argument::simulated_address`]`(n)`; after a fault it holds what was stored so far.
pub fn run(
    module: &ptx::Module,
    launch: &Launch,
    arguments: &[Argument],
    buffers: &mut [Vec<u8>],
    options: Options,
) -> Result<Stats, Fault> {
    let refuse = |error: LaunchError| Fault::new(FaultKind::Launch, error.to_string());
    let entry = Limits::LARGEST.check(module, launch, arguments, buffers.len()).map_err(refuse)?;
    let (program, mut memory) = decode::link(module, entry, launch, arguments)?;
    memory.borrow_buffers(buffers, |buffer| buffer_name(buffer, arguments, &options));
    let estimator = options.estimates.then(|| Estimator::new(&program, entry, launch, options.multiprocessors));
    let counter = (options.counts || options.estimates).then(|| Counter::new(&program, estimator));
    let mut machine = execute::Machine::new(&program, launch, memory, options, counter);
    let outcome = machine.run_grid();
    machine.memory.return_buffers(buffers);
    outcome.map(|()| machine.counter.map_or_else(Stats::default, |counter| counter.finish(&program)))
}

fn buffer_name(buffer: usize, arguments: &[Argument], options: &Options) -> String {
    let points_into = |argument: &Argument| matches!(*argument, Argument::Pointer { buffer: it, .. } if it == buffer);
    let by_position = || Some(format!("argument {}", arguments.iter().position(points_into)?));
    options.buffer_names.get(buffer).cloned().or_else(by_position).unwrap_or_else(|| format!("buffer {buffer}"))
}
