//! What `spmd` and `simt` mean, as a program. It shares no code with the passes that it judges.
//!
//! In: a module, and a launch of one of its kernels. Out: the buffers as the kernel left them, or an error at the
//! source line of the first undefined behaviour.
//!
//! What holds:
//! - A gang's active lanes execute each operation together, but for those that wait for lanes elsewhere. Blocks
//!   run one after another.
//! - Each value carries its *uncertainty*: whether it is undefined, and the error bound that its fast-math flags allow.
//!   So a comparison of two runs needs no tolerance of its own.

mod accesses;
mod arrays;
mod async_copies;
mod control;
mod counting;
mod datum;
mod debugging;
mod error_bound;
mod floats;
mod ids;
mod integers;
mod lanes;
mod machine;
mod matrices;
mod memory;
mod opaque;
mod pairs;
mod program;
mod schedule;
mod step;
mod strand;
mod tasks;
mod vectors;
mod wmma;

use std::io::Write;

use kopt_dialects::{Function, Op, Place, Result};
use kopt_runtime::host::{Bound, Element};
use rustc_hash::FxHashMap;

/// How to run.
pub struct Options<'o> {
    /// The number of lanes in a whole gang: 32, or 1 for the host.
    pub gang_size: u32,
    /// The most operations that the gangs of one block may execute.
    pub step_limit: u64,
    /// Run blocks, gangs and lanes from last to first. A result that changes depends on their order.
    pub reversed: bool,
    /// Fill the [`Tolerances`], and let undefined values be stored.
    pub for_comparison: bool,
    /// Where the kernel prints.
    pub output: Option<&'o mut dyn Write>,
    /// Is told the number of finished blocks, and of all.
    pub progress: Option<&'o mut dyn FnMut(u64, u64)>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            gang_size: 32,
            step_limit: 1 << 25,
            reversed: false,
            for_comparison: false,
            output: None,
            progress: None,
        }
    }
}

/// How another correct run's results may differ from this one's.
#[derive(Clone, Debug, Default)]
pub struct Tolerances {
    /// For each buffer, the bytes that need not be equal.
    pub bytes: Vec<FxHashMap<u64, Tolerance>>,
    /// A branch or address that rounding could change, after which anything may differ.
    pub unsettled: Option<Place>,
    /// Whether the kernel may do more to its floats than fuse products with sums.
    pub is_relaxed: bool,
}

/// How a byte of a buffer may differ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// It is undefined.
    Undefined,
    /// It comes from a value that rounding could change beyond any bound.
    Any,
    /// It is part of a float that may be this far off. A zero may have either sign, and a NaN any bits.
    Float {
        /// The offset of the float's first byte.
        start: u64,
        /// Its type.
        element: Element,
        /// The greatest distance.
        error: f64,
    },
}

/// The `spmd` or `simt` kernel of this name.
pub fn kernel<'a>(module: Op<'a>, name: &str) -> Option<Function<'a>> {
    let is_wanted = |function: &Function<'a>| function.0.symbol() == name;
    Function::all(module).into_iter().find(is_wanted).filter(|found| found.is_kernel() || found.is_simt_kernel())
}

/// Makes the launch, and leaves its results in `bound`'s memory.
pub fn run(module: Op<'_>, bound: &mut Bound, options: Options<'_>) -> Result<Tolerances> {
    let entry = &bound.launch.entry;
    let kernel =
        kernel(module, entry).ok_or_else(|| module.error(format!("there is no spmd or simt kernel '{entry}'")))?;
    machine::run(&program::Program::decode(module, kernel)?, bound, options)
}
