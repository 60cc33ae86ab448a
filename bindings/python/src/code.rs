//! A compiled module: its PTX, its plan and its kernels.

use std::sync::{Arc, OnceLock};

use kopt::runtime::{host::Signature, plan::Plan, ptx};
use pyo3::prelude::*;

use crate::{errors::Error, gpu::Functions, kernel::Kernel};

#[pyclass(frozen, module = "kopt._native")]
pub(crate) struct Code {
    module: Arc<Module>,
    signatures: Vec<Signature>,
    #[pyo3(get)]
    is_cached: bool,
}

/// What a module's kernels share.
pub(crate) struct Module {
    pub ptx: String,
    pub plan: Option<Plan>,
    pub functions: Functions,
    parsed: OnceLock<Result<ptx::Module, Error>>,
}

impl Module {
    /// The PTX is parsed at the first launch, so that compiling alone does not pay for it.
    pub fn parsed(&self) -> Result<&ptx::Module, Error> {
        let parse = || ptx::Module::parse(&self.ptx).map_err(|error| Error::Launch(error.to_string()));
        self.parsed.get_or_init(parse).as_ref().map_err(Clone::clone)
    }
}

impl Code {
    pub fn new(ptx: String, signatures: Vec<Signature>, plan: Option<Plan>, is_cached: bool) -> Self {
        let module = Module { ptx, plan, functions: Functions::default(), parsed: OnceLock::new() };
        Self { module: Arc::new(module), signatures, is_cached }
    }
}

#[pymethods]
impl Code {
    fn ptx(&self) -> &str {
        &self.module.ptx
    }

    /// As `--plan` writes it.
    fn plan(&self) -> Option<String> {
        self.module.plan.as_ref().map(Plan::to_json)
    }

    fn kernels(&self) -> Vec<Kernel> {
        self.signatures.iter().map(|signature| Kernel::new(self.module.clone(), signature.clone())).collect()
    }
}
