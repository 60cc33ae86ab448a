//! One kernel of a module.

use std::sync::{Arc, OnceLock};

use kopt::runtime::{host::Signature, plan::Entry};
use pyo3::prelude::*;

use crate::{code::Module, errors, writes};

#[pyclass(frozen, module = "kopt._native")]
pub(crate) struct Kernel {
    pub module: Arc<Module>,
    pub signature: Signature,
    /// For each parameter, whether the kernel may write through it.
    written: OnceLock<Vec<bool>>,
}

impl Kernel {
    pub fn new(module: Arc<Module>, signature: Signature) -> Self {
        Self { module, signature, written: OnceLock::new() }
    }

    /// Whether it may write through the parameter at this position among the PTX entry's.
    pub fn may_write(&self, parameter: usize) -> bool {
        self.written.get_or_init(|| writes::of(&self.module.ptx, &self.signature))[parameter]
    }

    pub fn specialised_entries(&self) -> impl Iterator<Item = &Entry> {
        let kernels = self.module.plan.iter().flat_map(|plan| &plan.kernels);
        kernels.filter(|kernel| kernel.name == self.signature.name).flat_map(|kernel| &kernel.entries)
    }
}

#[pymethods]
impl Kernel {
    fn symbol(&self) -> &str {
        &self.signature.name
    }

    fn name(&self) -> String {
        kopt_frontends::source_name(&self.signature.name)
    }

    /// Whether `--kernel` would take it for this name.
    fn is_named(&self, name: &str) -> bool {
        kopt_frontends::names_kernel(name, &self.signature.name)
    }

    fn describe(&self) -> String {
        errors::describe(&self.signature)
    }

    /// As `--signatures` writes it.
    fn signature(&self) -> String {
        serde_json::to_string(&self.signature).expect("a signature has only strings and numbers")
    }

    /// The general entry, and then the specialised ones.
    pub fn entries(&self) -> Vec<&str> {
        [&*self.signature.name].into_iter().chain(self.specialised_entries().map(|entry| &*entry.name)).collect()
    }
}
