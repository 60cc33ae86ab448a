//! The MLIR context, and what is kept with it from one compilation to the next.

use std::{
    cell::{Cell, RefCell},
    mem::ManuallyDrop,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use melior::{diagnostic::DiagnosticHandlerId, dialect::DialectRegistry, utility};
use mlir_sys::*;
use rustc_hash::FxHashMap;

use crate::{Chip, Diagnostic, Module, Reported, Severity, ffi, llvm};

/// What is wrong with the text of a pipeline.
#[derive(Debug, thiserror::Error)]
pub enum PipelineError {
    /// It runs on something other than the module.
    #[error("a pipeline runs on the whole module, so write it as 'builtin.module({0})'")]
    WrongAnchor(String),
    /// It names a pass that is not registered.
    #[error("there is no pass '{0}'")]
    UnknownPass(String),
    /// MLIR's parser says this.
    #[error("{0}")]
    Malformed(String),
}

/// An MLIR context that knows kopt's dialects and upstream's, and collects diagnostics.
pub struct Context {
    inner: ManuallyDrop<melior::Context>,
    is_lent: bool,
    handler: DiagnosticHandlerId,
    diagnostics: Arc<Mutex<Vec<Diagnostic>>>,
    /// By the text of their pipelines.
    managers: RefCell<FxHashMap<String, MlirPassManager>>,
    target: Cell<Option<((Chip, u32), llvm::Target)>>,
}

// SAFETY: MLIR and LLVM tie none of this to a thread, and every module borrows its context, so none stays behind.
unsafe impl Send for Context {}

fn registry() -> DialectRegistry {
    let registry = DialectRegistry::new();
    utility::register_all_dialects(&registry);
    // SAFETY: the registry is live.
    unsafe { ffi::koptInsertDialects(registry.to_raw()) };
    registry
}

/// A context that something else owns, as melior's type.
///
/// # Safety
/// `raw` must outlive the result.
pub(crate) unsafe fn alias(raw: MlirContext) -> ManuallyDrop<melior::Context> {
    // SAFETY: melior's context is only the handle, and the copy is never dropped.
    unsafe { ManuallyDrop::new(std::ptr::read(melior::ContextRef::from_raw(raw).to_ref())) }
}

fn load(context: &melior::Context, dialects: &[&str]) {
    dialects.iter().for_each(|dialect| _ = context.get_or_load_dialect(dialect));
}

const CORE_DIALECTS: &[&str] = &["spmd", "simt", "func", "math", "scf", "ub", "vector"];
const LLVM_DIALECTS: &[&str] = &["llvm", "nvvm", "dlti", "cf", "gpu"];

impl Default for Context {
    fn default() -> Self {
        // A kernel is too small for MLIR's threads to pay.
        let inner = melior::Context::new_with_registry(&registry(), false);
        utility::register_all_llvm_translations(&inner);
        load(&inner, CORE_DIALECTS);
        Self::around(ManuallyDrop::new(inner), false)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        for manager in self.managers.take().into_values() {
            // SAFETY: this owns the manager, and its context is still live.
            unsafe { mlirPassManagerDestroy(manager) };
        }
        self.inner.detach_diagnostic_handler(self.handler);
        if !self.is_lent {
            // SAFETY: nothing uses it after this.
            unsafe { ManuallyDrop::drop(&mut self.inner) };
        }
    }
}

impl Context {
    /// Prepares a host's context for kopt's passes.
    pub fn register(context: &melior::Context) {
        context.append_dialect_registry(&registry());
        utility::register_all_llvm_translations(context);
        // Where MLIR has threads, a pass may not load a dialect.
        load(context, &[CORE_DIALECTS, LLVM_DIALECTS, &["memref"]].concat());
    }

    /// Lets `work` use a host's module. Until it returns, the diagnostics of that module's context come here.
    pub fn lend<T>(module: &mut melior::ir::Module<'_>, work: impl FnOnce(&mut Module<'_>) -> T) -> T {
        // SAFETY: the context outlives its module, and a lent one is not destroyed.
        let context = Self::around(unsafe { alias(mlirModuleGetContext(module.to_raw())) }, true);
        if !context.inner.is_registered_operation("spmd.lane_id") {
            Self::register(&context.inner);
        }
        // SAFETY: the module is borrowed exclusively, and is not destroyed.
        work(&mut ManuallyDrop::new(unsafe { Module::from_raw(&context, module.to_raw()) }))
    }

    fn around(inner: ManuallyDrop<melior::Context>, is_lent: bool) -> Self {
        let diagnostics = Arc::<Mutex<Vec<_>>>::default();
        let sink = Arc::clone(&diagnostics);
        let handler = inner.attach_diagnostic_handler(move |diagnostic| {
            let notes = (0..diagnostic.note_count()).filter_map(|index| diagnostic.note(index).ok());
            let notes = notes.map(|note| Diagnostic::from_mlir(&note));
            let mut sink = sink.lock().unwrap_or_else(PoisonError::into_inner);
            sink.push(Diagnostic::from_mlir(&diagnostic));
            // The source line says more than a dump of the operation.
            sink.extend(notes.filter(|note| !note.message.starts_with("see current operation")));
            true
        });
        Self { inner, is_lent, handler, diagnostics, managers: RefCell::default(), target: Cell::new(None) }
    }

    fn diagnostics(&self) -> MutexGuard<'_, Vec<Diagnostic>> {
        self.diagnostics.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn report(&self, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Reported {
        self.diagnostics().extend(diagnostics);
        Reported
    }

    /// The diagnostics since the last call.
    pub fn take_diagnostics(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.diagnostics())
    }

    /// Loads the dialects that [`Self::import`] would, for a caller that has time to spare before it.
    pub fn load_llvm_dialects(&self) {
        load(&self.inner, LLVM_DIALECTS);
    }

    /// Reads and verifies MLIR text or bytecode. `name` is the file name for locations.
    pub fn parse(&self, source: &[u8], name: &str) -> Result<Module<'_>, Reported> {
        // The lexer stops at a NUL past the end.
        let terminated = [source, &[0]].concat();
        // SAFETY: the strings last for the call.
        self.own(unsafe {
            ffi::koptParse(self.inner.to_raw(), ffi::lend(&terminated[..source.len()]), ffi::lend(name))
        })
    }

    /// An LLVM module in the `llvm` dialect.
    pub fn import(&self, module: llvm::Module<'_>) -> Result<Module<'_>, Reported> {
        // SAFETY: the importer takes over the LLVM module.
        let imported = self.own(unsafe { ffi::koptImportLlvm(self.inner.to_raw(), module.into_raw().cast()) });
        // The importer warns of metadata and layout details that kopt does not use.
        self.diagnostics().retain(|diagnostic| diagnostic.severity != Severity::Warning);
        imported
    }

    fn own(&self, raw: MlirModule) -> Result<Module<'_>, Reported> {
        // SAFETY: the module is new and belongs to this context.
        (!raw.ptr.is_null()).then(|| unsafe { Module::from_raw(self, raw) }).ok_or(Reported)
    }

    /// The manager of `builtin.module(…)`, which lives as long as this.
    pub(crate) fn pass_manager(&self, pipeline: &str) -> Result<MlirPassManager, PipelineError> {
        if let Some(&manager) = self.managers.borrow().get(pipeline) {
            return Ok(manager);
        }
        if !["builtin.module", "any"].contains(&pipeline.split('(').next().unwrap_or_default().trim()) {
            return Err(PipelineError::WrongAnchor(pipeline.to_owned()));
        }
        let manager = melior::pass::PassManager::new(&self.inner);
        let mut parsed = false;
        let message = ffi::printed(|callback, state| {
            let passes = manager.as_operation_pass_manager().to_raw();
            // SAFETY: the manager and the string last for the call.
            parsed = unsafe { mlirParsePassPipeline(passes, ffi::lend(pipeline), callback, state) }.value != 0;
        });
        if !parsed {
            let unknown = message.split_once("' does not refer to a registered pass");
            return Err(match unknown.and_then(|(start, _)| start.rsplit('\'').next()) {
                Some(name) => PipelineError::UnknownPass(name.to_owned()),
                None => PipelineError::Malformed(message.trim().to_owned()),
            });
        }
        let manager = ManuallyDrop::new(manager).to_raw();
        self.managers.borrow_mut().insert(pipeline.to_owned(), manager);
        Ok(manager)
    }

    /// Says what is wrong with a pipeline's text.
    pub fn check_pipeline(&self, pipeline: &str) -> Result<(), PipelineError> {
        self.pass_manager(pipeline).map(drop)
    }

    /// Lends `work` a code generator, as [`llvm::Target::new`] makes it. One that has not failed is kept.
    pub fn with_target<T>(
        &self,
        chip: Chip,
        ptx_version: u32,
        work: impl FnOnce(&llvm::Target) -> crate::Result<T>,
    ) -> crate::Result<T> {
        let target = match self.target.take() {
            Some((key, target)) if key == (chip, ptx_version) => target,
            _ => llvm::Target::new(chip, ptx_version)?,
        };
        work(&target).inspect(|_| self.target.set(Some(((chip, ptx_version), target))))
    }
}
