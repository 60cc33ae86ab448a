//! The context, and whole modules: parsing, running passes, and crossing to and from LLVM.

use std::{cell::RefCell, rc::Rc};

use melior::{dialect::DialectRegistry, pass::PassManager, utility};
use mlir_sys::*;

use crate::{Diagnostic, Op, Severity, ffi, ir, llvm};

/// An MLIR context that knows kopt's dialects and upstream's, and collects diagnostics.
pub struct Context {
    inner: melior::Context,
    diagnostics: Rc<RefCell<Vec<Diagnostic>>>,
}

/// A `builtin.module`.
pub struct Module<'c> {
    context: &'c Context,
    inner: melior::ir::Module<'c>,
}

impl Default for Context {
    fn default() -> Self {
        let registry = DialectRegistry::new();
        utility::register_all_dialects(&registry);
        // SAFETY: the registry is live.
        unsafe { ffi::koptInsertDialects(registry.to_raw()) };
        // A kernel is too small for MLIR's threads to pay.
        let inner = melior::Context::new_with_registry(&registry, false);
        utility::register_all_llvm_translations(&inner);
        for dialect in ["spmd", "simt", "func", "math", "scf", "ub", "vector"] {
            inner.get_or_load_dialect(dialect);
        }

        let diagnostics = Rc::<RefCell<Vec<_>>>::default();
        let sink = Rc::clone(&diagnostics);
        inner.attach_diagnostic_handler(move |diagnostic| {
            let notes = (0..diagnostic.note_count()).filter_map(|index| diagnostic.note(index).ok());
            let notes = notes.map(|note| Diagnostic::from_mlir(&note));
            let mut sink = sink.borrow_mut();
            sink.push(Diagnostic::from_mlir(&diagnostic));
            // The source line says more than a dump of the operation.
            sink.extend(notes.filter(|note| !note.message.starts_with("see current operation")));
            true
        });
        Self { inner, diagnostics }
    }
}

impl Context {
    /// The diagnostics since the last call. Each method here that returns nothing on failure leaves an error.
    pub fn take_diagnostics(&self) -> Vec<Diagnostic> {
        self.diagnostics.take()
    }

    /// Loads the dialects that [`Self::import`] would, for a caller that has time to spare before it.
    pub fn load_llvm_dialects(&self) {
        for dialect in ["llvm", "nvvm", "dlti", "cf", "gpu"] {
            self.inner.get_or_load_dialect(dialect);
        }
    }

    /// Reads and verifies MLIR text or bytecode. `name` is the file name for locations.
    pub fn parse(&self, source: &[u8], name: &str) -> Option<Module<'_>> {
        // The lexer stops at a NUL past the end.
        let terminated = [source, &[0]].concat();
        // SAFETY: the strings last for the call.
        self.own(unsafe {
            ffi::koptParse(self.inner.to_raw(), ffi::lend(&terminated[..source.len()]), ffi::lend(name))
        })
    }

    /// An LLVM module in the `llvm` dialect.
    pub fn import(&self, module: llvm::Module<'_>) -> Option<Module<'_>> {
        // SAFETY: the importer takes over the LLVM module.
        let imported = self.own(unsafe { ffi::koptImportLlvm(self.inner.to_raw(), module.into_raw()) });
        // The importer warns of metadata and layout details that kopt does not use.
        self.diagnostics.borrow_mut().retain(|diagnostic| diagnostic.severity != Severity::Warning);
        imported
    }

    fn own(&self, raw: MlirModule) -> Option<Module<'_>> {
        // SAFETY: the module is new and belongs to this context.
        unsafe { melior::ir::Module::from_option_raw(raw) }.map(|inner| Module { context: self, inner })
    }

    /// Parses `builtin.module(…)`, or says what is wrong with it.
    fn pass_manager(&self, pipeline: &str) -> Result<PassManager<'_>, String> {
        if !["builtin.module", "any"].contains(&pipeline.split('(').next().unwrap_or_default().trim()) {
            return Err(format!("a pipeline runs on the whole module, so write it as 'builtin.module({pipeline})'"));
        }
        let manager = PassManager::new(&self.inner);
        let mut parsed = false;
        let message = ffi::printed(|callback, state| {
            let passes = manager.as_operation_pass_manager().to_raw();
            // SAFETY: the manager and the string last for the call.
            parsed = unsafe { mlirParsePassPipeline(passes, ffi::lend(pipeline), callback, state) }.value != 0;
        });
        if parsed { Ok(manager) } else { Err(message.trim().to_owned()) }
    }

    /// Says what is wrong with a pipeline's text.
    pub fn check_pipeline(&self, pipeline: &str) -> Result<(), String> {
        self.pass_manager(pipeline).map(drop)
    }
}

impl Module<'_> {
    fn raw(&self) -> MlirOperation {
        // SAFETY: the module is live.
        unsafe { mlirModuleGetOperation(self.inner.to_raw()) }
    }

    /// Reads or changes the module through handles.
    pub fn edit<T>(&mut self, work: impl for<'a> FnOnce(Op<'a>) -> T) -> T {
        // SAFETY: the module is live, and borrowed exclusively.
        unsafe { ir::edit(self.raw(), work) }
    }

    /// Runs `builtin.module(…)`, and verifies the module after each pass.
    pub fn run(&mut self, pipeline: &str) -> Option<()> {
        let report = |message| self.context.diagnostics.borrow_mut().push(Diagnostic::error(message));
        let manager = self.context.pass_manager(pipeline).map_err(report).ok()?;
        // Text does not keep the order of a value's uses, so a resumed dump would go another way if passes saw it.
        // SAFETY: the module is live, and borrowed exclusively.
        unsafe { ffi::koptOrderUses(self.raw()) };
        manager.run(&mut self.inner).ok()
    }

    /// Translates a module of the `llvm` and `nvvm` dialects.
    pub fn to_llvm<'l>(&self, context: &'l llvm::Context) -> Option<llvm::Module<'l>> {
        // SAFETY: both are live, and the new module belongs to `context`.
        unsafe { llvm::Module::from_raw(context, mlirTranslateModuleToLLVMIR(self.raw(), context.raw().cast()).cast()) }
    }
}
