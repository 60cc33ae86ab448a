//! Passes written in Rust, registered with MLIR by name.

use std::{
    any::Any,
    ffi::{CString, c_void},
    mem::ManuallyDrop,
    panic::{AssertUnwindSafe, catch_unwind},
    str::FromStr,
    sync::Mutex,
};

use mlir_sys::*;

use crate::{Diagnostic, Location, Op, Result, context, ffi, ir};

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
    Foreign(&'static Foreign),
}

/// A host's pass, written against melior.
type Foreign = dyn for<'c> Fn(&'c melior::Context, &mut melior::ir::Module<'c>) -> Result<(), String> + Send + Sync;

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

    /// Registers a host's pass for the rest of the process.
    pub fn register_foreign(name: &'static str, work: Box<Foreign>) -> Result<(), String> {
        static REGISTERING: Mutex<()> = Mutex::new(());
        let _alone = REGISTERING.lock();
        if name.is_empty() || !name.bytes().all(|letter| letter.is_ascii_alphanumeric() || letter == b'-') {
            return Err(format!("'{name}' is no name for a pass; use letters, digits and dashes"));
        }
        if Self::is_registered(name) {
            return Err(format!("there is a pass '{name}' already"));
        }
        Box::leak(Box::new(Self {
            name,
            summary: "A host's pass",
            options: &[],
            work: Work::Foreign(Box::leak(work)),
        }))
        .register();
        Ok(())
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

const INTERNAL: &str = "internal error";

impl Diagnostic {
    /// The error for a bug in kopt that was caught as a panic.
    #[doc(hidden)]
    pub fn from_panic(stage: &str, payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Self::error(format!("{INTERNAL} in {stage}: {}; please report it", text.unwrap_or("a panic")))
    }

    /// Whether it tells of a bug in kopt.
    #[doc(hidden)]
    pub fn is_internal(&self) -> bool {
        self.message.starts_with(INTERNAL)
    }
}

unsafe extern "C" fn run(definition: *const c_void, module: MlirOperation, values: *const MlirStringRef) -> bool {
    // SAFETY: `Pass::register` gave this pointer. The pass manager lends the module, and one value for each option.
    unsafe {
        let pass = &*definition.cast::<Pass>();
        let caught = |work: &mut dyn FnMut() -> Result<()>| {
            catch_unwind(AssertUnwindSafe(work))
                .unwrap_or_else(|payload| Err(Diagnostic::from_panic(pass.name, &*payload)))
        };
        let outcome = match &pass.work {
            Work::Rust(work) => {
                let value = |index| String::from_utf8_lossy(ffi::bytes(*values.add(index))).into_owned();
                let options = PassOptions { pass, values: (0..pass.options.len()).map(value).collect() };
                ir::edit(module, |module| caught(&mut || work(module, &options)))
            }
            Work::Canonicalize => {
                ffi::koptCanonicalize(module);
                Ok(())
            }
            Work::Foreign(work) => {
                let context = context::alias(mlirOperationGetContext(module));
                let mut lent = ManuallyDrop::new(melior::ir::Module::from_raw(mlirModuleFromOperation(module)));
                caught(&mut || work(&context, &mut lent).map_err(Diagnostic::error))
            }
        };
        let Err(error) = outcome else { return true };
        let nowhere = Location::wrap(mlirLocationUnknownGet(mlirOperationGetContext(module)));
        let location = error.place.map_or(nowhere, |place| nowhere.moved_to(&place));
        let message = CString::new(error.message.replace('\0', "\\0")).unwrap_or_default();
        mlirEmitError(location.0.to_raw(), message.as_ptr());
        false
    }
}
