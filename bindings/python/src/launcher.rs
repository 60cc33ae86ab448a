//! A kernel with its grid and block: picks the machine and the entry for each call's arguments, and launches.

use std::num::NonZeroU32;

use kopt::{
    check::{Choice, Request},
    runtime::{Argument, Launch, Limits, plan},
};
use pyo3::{prelude::*, types::PyBytes};

use crate::{
    arguments::{Binding, Value},
    check,
    errors::Error,
    gpu::{Gpu, Streams},
    kernel::Kernel,
    program::Program,
    simulator::{self, Purpose, Simulation},
    staging::Staging,
};

#[derive(Clone, Copy, PartialEq)]
enum Machine {
    /// The GPU if there is one, and otherwise the simulator.
    Any,
    Gpu,
    Simulator,
}

#[pyclass(frozen, module = "kopt._native")]
pub(crate) struct Launcher {
    kernel: Py<Kernel>,
    /// The source's own launch, without the shared memory of `__local` arguments.
    general: Launch,
    machine: Machine,
    choice: Choice,
    step_limit: Option<u64>,
}

/// A launch's machine, entry, grid, block and dynamic shared bytes.
type Description = (&'static str, String, [u32; 3], [u32; 3], u32);

/// What the simulator printed, and its fault.
type Outcome<'py> = (Bound<'py, PyBytes>, Option<String>);

#[pymethods]
impl Launcher {
    #[new]
    #[allow(clippy::too_many_arguments, reason = "they are the keywords of Kernel.configure")]
    fn new(
        kernel: Py<Kernel>,
        grid: &Bound<'_, PyAny>,
        block: &Bound<'_, PyAny>,
        shared_bytes: &Bound<'_, PyAny>,
        on: Option<&str>,
        entry: Option<String>,
        multiprocessors: Option<u32>,
        step_limit: Option<u64>,
    ) -> Result<Self, Error> {
        let signature = &kernel.get().signature;
        let refuse = |what, given: &Bound<'_, PyAny>, wanted| {
            Error::unfit(signature, format!("{what} is {given:?}, but must be {wanted}"))
        };
        let read = |what, given| sides(given).ok_or_else(|| refuse(what, given, "a positive int, or one to three"));
        let mut general = Launch::new(&signature.name, read("the grid", grid)?, read("the block", block)?);
        general.shared_bytes = shared_bytes.extract().map_err(|_| refuse("shared_bytes", shared_bytes, "a count"))?;
        let machine = match on {
            None => Machine::Any,
            Some("cuda") => Machine::Gpu,
            Some("sim") => Machine::Simulator,
            Some(other) => return Err(Error::Argument(format!("on is '{other}', but must be 'cuda' or 'sim'"))),
        };
        let choice = entry.map(Choice::Named).or(multiprocessors.map(Choice::ForSize)).unwrap_or_default();
        Ok(Self { kernel, general, machine, choice, step_limit })
    }

    /// Launches. There is an outcome only on the simulator, where a fault leaves the arrays as they were.
    fn run<'py>(
        &self,
        py: Python<'py>,
        values: Vec<Bound<'py, PyAny>>,
        streams: Option<Streams>,
    ) -> PyResult<Option<Outcome<'py>>> {
        let values: Vec<_> = values.iter().map(Value::read).collect();
        let simulation = py.detach(|| -> PyResult<_> {
            let binding = self.bind(&values)?;
            let module = &self.kernel.get().module;
            match self.gpu(&binding)? {
                Some(gpu) if binding.device().is_some() || binding.arrays.is_empty() && streams.is_some() => {
                    let launch = self.choose(&binding, &binding.arguments, Some(gpu), |array| span(&binding, array))?;
                    let bytes = |argument: &Argument| argument.bytes(|array| span(&binding, array).0);
                    let parameters = binding.arguments.iter().map(bytes).collect();
                    gpu.launch(module, &launch, parameters, &streams.unwrap_or_default())?;
                }
                Some(gpu) => {
                    let staging = Staging::new(&binding)?;
                    let (launch, arguments) = self.choose_staged(&binding, &staging, Some(gpu))?;
                    staging.write_back(&gpu.run_on_copies(module, &launch, &arguments, &staging.buffers)?);
                }
                None => {
                    let staging = Staging::new(&binding)?;
                    let simulation = self.simulate(&binding, &staging, Purpose::Values)?;
                    if simulation.fault.is_none() {
                        staging.write_back(&simulation.buffers);
                    }
                    return Ok(Some(simulation));
                }
            }
            Ok(None)
        })?;
        Ok(simulation.map(|simulation| (PyBytes::new(py, &simulation.printed), simulation.fault)))
    }

    /// The launch's fault on the simulator, if it has one. No array changes.
    fn find_fault(&self, py: Python<'_>, values: Vec<Bound<'_, PyAny>>) -> PyResult<Option<String>> {
        let values: Vec<_> = values.iter().map(Value::read).collect();
        py.detach(|| {
            let binding = self.bind(&values)?;
            Ok(self.simulate(&binding, &Staging::new(&binding)?, Purpose::Values)?.fault)
        })
    }

    fn dry_run(&self, py: Python<'_>, values: Vec<Bound<'_, PyAny>>) -> Result<Description, Error> {
        let values: Vec<_> = values.iter().map(Value::read).collect();
        py.detach(|| {
            let binding = self.bind(&values)?;
            let gpu = self.gpu(&binding)?;
            let launch = match binding.device() {
                Some(_) => self.choose(&binding, &binding.arguments, gpu, |array| span(&binding, array))?,
                None => self.choose_staged(&binding, &Staging::new(&binding)?, gpu)?.0,
            };
            let machine = if gpu.is_some() { "cuda" } else { "sim" };
            Ok((machine, launch.entry, launch.grid, launch.block, launch.shared_bytes))
        })
    }

    /// The entry that the simulator takes, and its modelled time as JSON. No array changes.
    fn estimate(&self, py: Python<'_>, values: Vec<Bound<'_, PyAny>>) -> PyResult<(String, String)> {
        let values: Vec<_> = values.iter().map(Value::read).collect();
        py.detach(|| {
            let binding = self.bind(&values)?;
            if binding.device().is_some() {
                return Err(self
                    .unfit("an estimate comes from the simulator, so its arrays must be on the host")
                    .into());
            }
            let size = if let Choice::ForSize(size) = self.choice { NonZeroU32::new(size) } else { None };
            let staging = Staging::new(&binding)?;
            let simulation = self.simulate(&binding, &staging, Purpose::Estimate(size))?;
            let estimate = simulation.estimate.ok_or_else(|| Error::Launch(simulation.fault.unwrap_or_default()))?;
            let entry = self.choose_staged(&binding, &staging, None)?.0.entry;
            Ok((entry, serde_json::json!(estimate).to_string()))
        })
    }

    /// The number of runs that were compared, the specialised entry among them, and notes.
    fn check(
        &self,
        py: Python<'_>,
        program: &Program,
        values: Vec<Bound<'_, PyAny>>,
    ) -> PyResult<(usize, Option<String>, Vec<String>)> {
        let values: Vec<_> = values.iter().map(Value::read).collect();
        let Launch { ref entry, grid, block, shared_bytes, .. } = self.general;
        let (kernel, block, choice) = (Some(entry.clone()), Some(block), self.choice.clone());
        let request = Request { kernel, grid, block, shared_bytes, choice, ..Request::default() };
        let report = py.detach(|| check::run(program, self.kernel.get(), &values, request))?;
        Ok((report.runs, report.planned, report.notes))
    }
}

impl Launcher {
    fn bind<'v>(&'v self, values: &'v [Value]) -> Result<Binding<'v>, Error> {
        Binding::new(self.kernel.get(), values, self.general.shared_bytes)
    }

    fn unfit(&self, cause: impl std::fmt::Display) -> Error {
        Error::unfit(&self.kernel.get().signature, cause)
    }

    /// The GPU to run on, unless the simulator is to.
    fn gpu(&self, binding: &Binding<'_>) -> Result<Option<&'static Gpu>, Error> {
        match (binding.device(), self.machine) {
            (Some(_), Machine::Simulator) => Err(self.unfit("the simulator takes only arrays that are on the host")),
            (Some(ordinal), _) => Gpu::nth(ordinal).map(Some),
            (None, Machine::Simulator) => Ok(None),
            (None, Machine::Gpu) => Gpu::current().map(Some),
            (None, Machine::Any) => Ok(Gpu::current().ok()),
        }
    }

    fn simulate(&self, binding: &Binding<'_>, staging: &Staging<'_>, purpose: Purpose) -> PyResult<Simulation> {
        let (launch, arguments) = self.choose_staged(binding, staging, None)?;
        let module = self.kernel.get().module.parsed()?;
        let mut simulation = simulator::run(module, &launch, &arguments, staging, self.step_limit, purpose)?;
        if let Some(fault) = simulation.fault.as_mut().filter(|_| launch.entry != self.general.entry) {
            *fault +=
                &format!(", in the entry {}; plan=False gives the source's own threads and accesses", launch.entry);
        }
        Ok(simulation)
    }

    /// A GPU's buffers are as aligned and as far apart as the simulator's, so the same entry fits them.
    fn choose_staged(
        &self,
        binding: &Binding<'_>,
        staging: &Staging<'_>,
        gpu: Option<&Gpu>,
    ) -> Result<(Launch, Vec<Argument>), Error> {
        let extent = |buffer: usize| (Argument::simulated_address(buffer), staging.buffers[buffer].len() as u64);
        let arguments = staging.arguments();
        Ok((self.choose(binding, &arguments, gpu, extent)?, arguments))
    }

    /// The launch to make, given the address and length of each buffer.
    fn choose(
        &self,
        binding: &Binding<'_>,
        arguments: &[Argument],
        gpu: Option<&Gpu>,
        extent: impl Fn(usize) -> (u64, u64),
    ) -> Result<Launch, Error> {
        let (kernel, mut general) = (self.kernel.get(), self.general.clone());
        general.shared_bytes = binding.shared_bytes;
        let limits = gpu.map_or(Limits::LARGEST, |gpu| gpu.device.limits);
        limits
            .check(kernel.module.parsed()?, &general, arguments, binding.arrays.len())
            .map_err(|it| self.unfit(it))?;

        let parameters: Vec<_> = arguments.iter().map(|argument| plan::Parameter::of(argument, &extent)).collect();
        let multiprocessors = match &self.choice {
            Choice::Best => gpu.map(|gpu| gpu.device.multiprocessors),
            Choice::ForSize(size) => Some(*size),
            Choice::Named(name) if *name == general.entry => return Ok(general),
            Choice::Named(name) => {
                let entry = kernel.specialised_entries().find(|entry| entry.name == *name).ok_or_else(|| {
                    self.unfit(format!("there is no entry '{name}'; the entries are {}", kernel.entries().join(", ")))
                })?;
                let refuse = |unfit| self.unfit(format!("the entry '{name}' does not fit this launch: {unfit}"));
                return entry.launch(&general, &parameters).map_err(refuse);
            }
        };
        let Some(plan) = &kernel.module.plan else { return Ok(general) };
        Ok(plan.choose(&general, &parameters, multiprocessors.map(plan::Device::new)))
    }
}

/// The address and length of an array's span.
fn span(binding: &Binding<'_>, array: usize) -> (u64, u64) {
    let span = &binding.arrays[array].1.span;
    (span.start, span.end - span.start)
}

fn sides(given: &Bound<'_, PyAny>) -> Option<[u32; 3]> {
    if let Ok(x) = given.extract() {
        return Some([x, 1, 1]);
    }
    match given.extract::<Vec<u32>>().ok()?[..] {
        [x] => Some([x, 1, 1]),
        [x, y] => Some([x, y, 1]),
        [x, y, z] => Some([x, y, z]),
        _ => None,
    }
}
