//! MLIR's registry, which knows kopt's passes and upstream's by name.

use std::{
    ffi::{CString, c_void},
    mem::ManuallyDrop,
    sync::Mutex,
};

use mlir_sys::*;

use super::{AnalysisCache, Foreign, Pass, PassContext, Work};
use crate::{Location, Severity, context, ffi, ir};

/// Why a host's pass cannot be registered.
#[derive(Debug, thiserror::Error)]
pub enum RegistryError {
    /// A pipeline could not spell its name.
    #[error("'{0}' is no name for a pass; use letters, digits and dashes")]
    BadName(&'static str),
    /// Another pass has its name.
    #[error("there is a pass '{0}' already")]
    Taken(&'static str),
}

unsafe extern "C" {
    fn koptPassSummary(name: MlirStringRef) -> MlirStringRef;
    fn koptPrintPassNames(print: MlirStringCallback, state: *mut c_void);
}

impl Pass {
    /// Makes pipelines know it. Call this once, before any pipeline is parsed.
    pub fn register(&'static self) {
        let options: Vec<_> = self.options.iter().map(ffi::lend).collect();
        let (name, summary) = (ffi::lend(self.name), ffi::lend(self.summary));
        // SAFETY: the strings and `self` are static, and `run` expects a `Pass`.
        unsafe { ffi::koptRegisterPass(name, summary, options.as_ptr(), options.len(), (&raw const *self).cast(), run) }
    }

    /// Registers a host's pass for the rest of the process.
    pub fn register_foreign(name: &'static str, work: Box<Foreign>) -> Result<(), RegistryError> {
        static REGISTERING: Mutex<()> = Mutex::new(());
        let _alone = REGISTERING.lock();
        if name.is_empty() || !name.bytes().all(|letter| letter.is_ascii_alphanumeric() || letter == b'-') {
            return Err(RegistryError::BadName(name));
        }
        if Self::is_registered(name) {
            return Err(RegistryError::Taken(name));
        }
        let pass = Self { name, summary: "A host's pass", options: &[], work: Work::Foreign(Box::leak(work)) };
        Box::leak(Box::new(pass)).register();
        Ok(())
    }

    /// Whether a pass or pipeline, kopt's or upstream's, is registered under this name.
    pub fn is_registered(name: &str) -> bool {
        // SAFETY: the string lasts for the call.
        unsafe { ffi::koptIsPassRegistered(ffi::lend(name)) }
    }

    /// One line on the pass or pipeline of this name. It is empty if there is none.
    pub fn summary_of(name: &str) -> String {
        // SAFETY: the name lasts for the call, and the registry for the process.
        let summary = String::from_utf8_lossy(unsafe { ffi::bytes(koptPassSummary(ffi::lend(name))) });
        summary.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The name of every pass and pipeline, in order. It adds them to LLVM's command-line options, which the whole
    /// process shares, so it is not for a library to call.
    pub fn registered_names() -> Vec<String> {
        // SAFETY: the callback and its state belong together.
        let lines = ffi::printed(|print, state| unsafe { koptPrintPassNames(print, state) });
        let mut names: Vec<_> = lines.lines().map(str::to_owned).collect();
        names.sort();
        names
    }
}

/// What a pass manager calls.
unsafe extern "C" fn run(definition: *const c_void, module: MlirOperation, values: *const MlirStringRef) -> bool {
    // SAFETY: `Pass::register` gave this pointer. The pass manager lends the module, and one value for each option.
    unsafe {
        let pass = &*definition.cast::<Pass>();
        let outcome = match pass.work {
            Work::Canonicalize => {
                ffi::koptCanonicalize(module);
                Ok(())
            }
            Work::Foreign(work) => {
                let context = context::alias(mlirOperationGetContext(module));
                let mut lent = ManuallyDrop::new(melior::ir::Module::from_raw(mlirModuleFromOperation(module)));
                pass.catching_panics(|| work(&context, &mut lent)).map_err(|error| vec![error])
            }
            _ => {
                let value = |index| String::from_utf8_lossy(ffi::bytes(*values.add(index))).into_owned();
                let options = pass.options.iter().enumerate().map(|(index, &name)| (name, value(index))).collect();
                ir::edit(module, |module, arena| {
                    pass.run(module, &PassContext::new(pass, module, options, AnalysisCache::new(arena)))
                })
            }
        };
        let Err(diagnostics) = outcome else { return true };
        let nowhere = Location::wrap(mlirLocationUnknownGet(mlirOperationGetContext(module)));
        for error in diagnostics.into_iter().filter(|it| it.severity == Severity::Error) {
            let location = error.place.map_or(nowhere, |place| nowhere.moved_to(&place));
            let message = CString::new(error.message.replace('\0', "\\0")).unwrap_or_default();
            mlirEmitError(location.0.to_raw(), message.as_ptr());
        }
        false
    }
}
