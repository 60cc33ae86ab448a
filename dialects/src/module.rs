//! Whole modules: editing them, running passes, and crossing to LLVM.

use mlir_sys::*;

use crate::{Context, Diagnostic, Op, ffi, ir, llvm};

/// A `builtin.module`.
pub struct Module<'c> {
    context: &'c Context,
    raw: MlirModule,
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: this owns the module.
        unsafe { mlirModuleDestroy(self.raw) }
    }
}

impl<'c> Module<'c> {
    /// # Safety
    /// `raw` must be a module of `context` that nothing else uses.
    pub(crate) unsafe fn from_raw(context: &'c Context, raw: MlirModule) -> Self {
        Self { context, raw }
    }

    fn operation(&self) -> MlirOperation {
        // SAFETY: the module is live.
        unsafe { mlirModuleGetOperation(self.raw) }
    }

    /// The context that holds it.
    pub fn context(&self) -> &'c Context {
        self.context
    }

    /// Reads or changes the module through handles.
    pub fn edit<T>(&mut self, work: impl for<'a> FnOnce(Op<'a>) -> T) -> T {
        // SAFETY: the module is live, and borrowed exclusively.
        unsafe { ir::edit(self.operation(), work) }
    }

    /// Checks every operation.
    pub fn verify(&self) -> Option<()> {
        // SAFETY: the module is live.
        unsafe { mlirOperationVerify(self.operation()) }.then_some(())
    }

    /// Runs `builtin.module(…)`, and verifies the module after each pass.
    pub fn run(&mut self, pipeline: &str) -> Option<()> {
        self.run_passes(pipeline, true)
    }

    /// Runs `builtin.module(…)`. Leave out verifying only between passes that keep valid IR valid.
    pub fn run_passes(&mut self, pipeline: &str, verifies: bool) -> Option<()> {
        let report = |message| self.context.diagnostics().push(Diagnostic::error(message));
        let manager = self.context.pass_manager(pipeline).map_err(report).ok()?;
        // SAFETY: the manager is live, and the module is borrowed exclusively.
        let outcome = unsafe {
            // Text does not keep the order of a value's uses, so a resumed dump would go another way if passes saw it.
            ffi::koptOrderUses(self.operation());
            mlirPassManagerEnableVerifier(manager, verifies);
            mlirPassManagerRunOnOp(manager, self.operation())
        };
        (outcome.value != 0).then_some(())
    }

    /// Translates a module of the `llvm` and `nvvm` dialects.
    pub fn to_llvm<'l>(&self, context: &'l llvm::Context) -> Option<llvm::Module<'l>> {
        // SAFETY: both are live, and the new module belongs to `context`.
        unsafe {
            llvm::Module::from_raw(context, mlirTranslateModuleToLLVMIR(self.operation(), context.raw().cast()).cast())
        }
    }
}
