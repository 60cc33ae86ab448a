//! Which of a kernel's entries a launch takes.

use kopt_runtime::{
    Argument, Launch,
    host::Bound,
    plan::{self, Plan},
};

use crate::Diagnostic;

/// How an entry is picked.
#[derive(Clone, Debug, Default)]
pub enum Choice {
    /// The best for a launch that fills the GPU, however small this one is.
    #[default]
    Best,
    /// As on a GPU with this many multiprocessors.
    ForSize(u32),
    /// This one, which may be the general entry.
    Named(String),
}

impl Choice {
    /// The kernel that the named entry belongs to.
    pub(crate) fn kernel(&self, plan: &Plan) -> Option<String> {
        let Self::Named(name) = self else { return None };
        let owner = plan.kernels.iter().find(|kernel| kernel.entries.iter().any(|entry| entry.name == *name));
        Some(owner.map_or(name, |kernel| &kernel.name).clone())
    }

    /// The launch to make, for buffers that start at multiples of 256 bytes and do not overlap.
    pub(crate) fn launch(&self, plan: &Plan, bound: &Bound) -> Result<Launch, Diagnostic> {
        let extent = |buffer: usize| (Argument::simulated_address(buffer), bound.memory[buffer].len() as u64);
        let parameters: Vec<_> = bound.arguments.iter().map(|argument| plan::Parameter::of(argument, extent)).collect();
        let general = &bound.launch;
        let name = match self {
            Self::Best => return Ok(plan.choose(general, &parameters, None)),
            Self::ForSize(size) => return Ok(plan.choose(general, &parameters, Some(plan::Device::new(*size)))),
            Self::Named(name) if *name == general.entry => return Ok(general.clone()),
            Self::Named(name) => name,
        };
        let entries = || plan.kernels.iter().filter(|it| it.name == general.entry).flat_map(|it| &it.entries);
        let Some(entry) = entries().find(|entry| entry.name == *name) else {
            let names: Vec<_> = [&*general.entry].into_iter().chain(entries().map(|entry| &*entry.name)).collect();
            return Err(Diagnostic::error(format!(
                "'{}' has no entry '{name}'; its entries are {}",
                general.entry,
                names.join(", ")
            )));
        };
        entry
            .launch(general, &parameters)
            .map_err(|unfit| Diagnostic::error(format!("the entry '{name}' does not fit this launch: {unfit}")))
    }
}
