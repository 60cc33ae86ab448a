//! Runs a launch on the simulator, which Ctrl-C can stop between blocks.

use std::{
    num::NonZeroU32,
    panic::{self, AssertUnwindSafe},
    time::{Duration, Instant},
};

use kopt::runtime::{Argument, Launch, ptx, sim};
use pyo3::prelude::*;

use crate::staging::Staging;

/// How often the GIL is taken, for Python to run its signal handlers.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

/// What a launch left.
pub(crate) struct Simulation {
    pub buffers: Vec<Vec<u8>>,
    pub printed: Vec<u8>,
    /// The fault that stopped it, in words.
    pub fault: Option<String>,
    pub estimate: Option<sim::Estimate>,
}

/// What is wanted of a run.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Values,
    /// The modelled time too, on a GPU of this size or else a whole one.
    Estimate(Option<NonZeroU32>),
}

/// An error is what a signal handler raised.
pub(crate) fn run(
    module: &ptx::Module,
    launch: &Launch,
    arguments: &[Argument],
    staging: &Staging<'_>,
    step_limit: Option<u64>,
    purpose: Purpose,
) -> PyResult<Simulation> {
    let (mut buffers, mut printed, mut asked) = (staging.buffers.clone(), Vec::new(), Instant::now());
    let mut check_signals = |_, _| {
        if asked.elapsed() > SIGNAL_INTERVAL {
            // Unwinding is the only way out of the simulator, and it leaves only copies half-written.
            Python::attach(|py| py.check_signals()).unwrap_or_else(|error| panic::resume_unwind(Box::new(error)));
            asked = Instant::now();
        }
    };
    let mut options = sim::Options::default();
    options.step_limit = step_limit.unwrap_or(options.step_limit);
    options.barriers_by_source = true;
    options.buffer_names = staging.owners().map(|position| format!("argument {position}")).collect();
    if let Purpose::Estimate(multiprocessors) = purpose {
        (options.counts, options.estimates, options.multiprocessors) = (true, true, multiprocessors);
    }
    options.output = Some(&mut printed);
    options.progress = Some(&mut check_signals);
    let run = AssertUnwindSafe(|| sim::run(module, launch, arguments, &mut buffers, options));
    match panic::catch_unwind(run) {
        Ok(Ok(stats)) => Ok(Simulation { buffers, printed, fault: None, estimate: stats.estimate }),
        Ok(Err(fault)) => Ok(Simulation { buffers, printed, fault: Some(describe(&fault)), estimate: None }),
        Err(payload) => Err(*payload.downcast::<PyErr>().unwrap_or_else(|other| panic::resume_unwind(other))),
    }
}

fn describe(fault: &sim::Fault) -> String {
    let place = fault.source.as_ref().map_or(String::new(), |at| format!("{}:{}:{}: ", at.file, at.line, at.column));
    let cure = if fault.kind == sim::FaultKind::StepLimit { "; step_limit raises the limit" } else { "" };
    format!("{place}{fault}{cure}")
}
