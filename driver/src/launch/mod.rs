//! Launches a compiled kernel: which one, with what, and on what.

mod entries;
mod foreign;
mod machines;

use std::{io::Write, mem::take};

use kopt_runtime::{
    Launch,
    host::{Bound, Signature, Value, ValueError},
    sim::Schedule,
};

pub use self::entries::Choice;
pub(crate) use self::{
    foreign::signatures_of_ptx,
    machines::{Measure, interpret, on_host, run_ptx},
};
use crate::Diagnostic;

/// A launch as a person asks for it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// `NAME` or `MODULE::NAME`. It may be absent if there is one kernel.
    pub kernel: Option<String>,
    /// The number of blocks.
    pub grid: [u32; 3],
    /// The number of threads in a block. By default, the block that the kernel requires, or one thread.
    pub block: Option<[u32; 3]>,
    /// Dynamic shared memory, before that of `local:` arguments.
    pub shared_bytes: u32,
    /// The arguments, or why each could not be read.
    pub values: Vec<Result<Value, ValueError>>,
    /// The entry to launch, or for a check to follow beside the general one.
    pub choice: Choice,
    /// A check runs only the input, the `simt` and the PTX, which is quicker but names no pass.
    pub skips_passes: bool,
    /// A check lets fusion make a finite value NaN or infinite, as it may in a kernel that nobody means to run.
    pub allows_non_finite: bool,
}

/// What the interpreter and the simulator may do while they run.
#[derive(Default)]
pub struct Watch<'w> {
    /// The most steps that a block may take, if not the default.
    pub step_limit: Option<u64>,
    /// The order in which the simulator runs a warp's lanes.
    pub schedule: Schedule,
    /// The multiprocessors that the simulator's estimate of time assumes, if not a whole GPU's.
    pub multiprocessors: Option<u32>,
    /// Where the kernel prints.
    pub output: Option<&'w mut dyn Write>,
    /// Is told the number of finished blocks, and of all.
    pub progress: Option<&'w mut dyn FnMut(u64, u64)>,
}

/// Why there is no result.
#[derive(Debug)]
pub enum Failure {
    /// The request does not fit the kernel.
    Usage(String),
    /// The kernel faulted, or cannot run.
    Fault(Diagnostic),
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Fault(diagnostic)
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Fault(Diagnostic::error(message))
    }
}

impl Request {
    /// The kernel that is meant.
    fn select<'s>(&self, signatures: &'s [Signature]) -> Result<&'s Signature, Failure> {
        let named = |name: &str| signatures.iter().find(|signature| signature.name == name);
        let in_source = |name| {
            signatures
                .iter()
                .filter(|it| kopt_frontends::names_kernel(name, &it.name) && !it.name.contains("__plan"))
                .collect::<Vec<_>>()
        };
        let problem = match (&self.kernel, signatures) {
            (_, []) => return Err(Diagnostic::error("there is no kernel to run").into()),
            (None, [only]) => return Ok(only),
            (None, _) => "there are several kernels, so --kernel must name one".to_owned(),
            (Some(name), _) => match named(name).or_else(|| named(name.split_once("::")?.1)) {
                Some(signature) => return Ok(signature),
                None => match in_source(name)[..] {
                    [only] => return Ok(only),
                    [] => format!("there is no kernel '{name}'"),
                    _ => format!("several kernels are named '{name}', so give the template's arguments or the symbol"),
                },
            },
        };
        let line = |signature: &Signature| match kopt_frontends::source_name(&signature.name) {
            name if name == signature.name => format!("\n  {signature}"),
            name => format!("\n  {name}, or {signature}"),
        };
        let list: String = signatures.iter().map(line).collect();
        Err(Failure::Usage(format!("{problem}; the kernels are:{list}")))
    }

    /// Gives the arguments to the kernel that is meant, and keeps none.
    pub(crate) fn bind(&mut self, signatures: &[Signature]) -> Result<Bound, Failure> {
        let signature = self.select(signatures)?;
        let explain = |problem| format!("{problem}\n  the kernel is {signature}");
        let read = |(position, value): (usize, Result<Value, ValueError>)| {
            value.map_err(|problem| match explain(format!("argument {position}: {problem}")) {
                message if matches!(problem, ValueError::File(_)) => Failure::from(message),
                message => Failure::Usage(message),
            })
        };
        let values = take(&mut self.values).into_iter().enumerate().map(read).collect::<Result<_, _>>()?;
        let mut launch =
            Launch::new(&signature.name, self.grid, self.block.or(signature.required_block).unwrap_or([1; 3]));
        launch.shared_bytes = self.shared_bytes;
        Bound::new(signature, launch, values).map_err(|problem| Failure::Usage(explain(problem)))
    }
}
