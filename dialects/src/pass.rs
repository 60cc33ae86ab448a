//! Passes written in Rust, registered with MLIR by name.

use std::{
    any::Any,
    ffi::{CString, c_void},
    panic::{AssertUnwindSafe, catch_unwind},
    str::FromStr,
};

use mlir_sys::*;

use crate::{Diagnostic, Location, Op, Result, ffi, ir};

/// A pass over a `builtin.module`.
pub struct Pass {
    name: &'static str,
    summary: &'static str,
    options: &'static [&'static str],
    work: Work,
}

enum Work {
    Rust(for<'a> fn(Op<'a>, &PassOptions<'_>) -> Result<()>),
    Canonicalize,
}

/// The values that a pipeline gave a pass, as in `name{option=value}`.
pub struct PassOptions<'p> {
    pass: &'p Pass,
    values: Vec<String>,
}

impl Pass {
    /// Upstream's folders and its simplifications of `scf`, without those that could change a result.
    pub const CANONICALIZE: Self = Self {
        name: "spmd-canonicalize",
        summary: "Fold and simplify control flow, without using the host's libm or merging blocks",
        options: &[],
        work: Work::Canonicalize,
    };

    /// A pass that calls `run` with the module.
    pub const fn new(
        name: &'static str,
        summary: &'static str,
        run: for<'a> fn(Op<'a>, &PassOptions<'_>) -> Result<()>,
    ) -> Self {
        Self { name, summary, options: &[], work: Work::Rust(run) }
    }

    /// The same pass, taking these options.
    pub const fn with_options(self, options: &'static [&'static str]) -> Self {
        Self { options, ..self }
    }

    /// The name that pipelines use.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The names of its options.
    pub fn options(&self) -> &'static [&'static str] {
        self.options
    }

    /// Makes pipelines know it. Call this once, before any pipeline is parsed.
    pub fn register(&'static self) {
        let options: Vec<_> = self.options.iter().map(ffi::lend).collect();
        let (name, summary) = (ffi::lend(self.name), ffi::lend(self.summary));
        // SAFETY: the strings and `self` are static, and `run` expects a `Pass`.
        unsafe { ffi::koptRegisterPass(name, summary, options.as_ptr(), options.len(), (&raw const *self).cast(), run) }
    }

    /// Whether a pass or pipeline, kopt's or upstream's, is registered under this name.
    pub fn is_registered(name: &str) -> bool {
        // SAFETY: the string lasts for the call.
        unsafe { ffi::koptIsPassRegistered(ffi::lend(name)) }
    }
}

impl PassOptions<'_> {
    /// An option's value, if it was given.
    pub fn get<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let index = self.pass.options.iter().position(|option| *option == name).expect("the pass has this option");
        let text = &self.values[index];
        let refusal =
            |_| Diagnostic::error(format!("'{text}' is no value for the option '{name}' of {}", self.pass.name));
        (!text.is_empty()).then(|| text.parse().map_err(refusal)).transpose()
    }
}

impl Diagnostic {
    /// The error for a bug in kopt that was caught as a panic.
    #[doc(hidden)]
    pub fn from_panic(stage: &str, payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Self::error(format!("internal error in {stage}: {}; please report it", text.unwrap_or("a panic")))
    }
}

unsafe extern "C" fn run(definition: *const c_void, module: MlirOperation, values: *const MlirStringRef) -> bool {
    // SAFETY: `Pass::register` gave this pointer. The pass manager lends the module, and one value for each option.
    unsafe {
        let pass = &*definition.cast::<Pass>();
        let Work::Rust(work) = pass.work else {
            ffi::koptCanonicalize(module);
            return true;
        };
        let value = |index| String::from_utf8_lossy(ffi::bytes(*values.add(index))).into_owned();
        let options = PassOptions { pass, values: (0..pass.options.len()).map(value).collect() };
        let outcome = ir::edit(module, |module| {
            catch_unwind(AssertUnwindSafe(|| work(module, &options)))
                .unwrap_or_else(|payload| Err(Diagnostic::from_panic(pass.name, &*payload)))
        });
        let Err(error) = outcome else { return true };
        let nowhere = Location::wrap(mlirLocationUnknownGet(mlirOperationGetContext(module)));
        let location = error.place.map_or(nowhere, |place| nowhere.moved_to(&place));
        let message = CString::new(error.message.replace('\0', "\\0")).unwrap_or_default();
        mlirEmitError(location.0.to_raw(), message.as_ptr());
        false
    }
}
