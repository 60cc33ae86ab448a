//! Whole modules: editing them, running passes, and crossing to LLVM.

use std::mem::ManuallyDrop;

use mlir_sys::*;

use crate::{Context, Diagnostic, Invocation, Op, PassContext, Reported, ffi, ir, llvm, pass::AnalysisCache};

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
        unsafe { ir::edit(self.operation(), |module, _| work(module)) }
    }

    /// Takes in another module of the same context, as its last operation.
    pub fn nest(&mut self, other: Self) {
        assert!(std::ptr::eq(self.context, other.context), "a module cannot leave its context");
        // SAFETY: both are live, and `other` gives up its operation.
        unsafe { mlirBlockAppendOwnedOperation(mlirModuleGetBody(self.raw), ManuallyDrop::new(other).operation()) }
    }

    /// Checks every operation.
    pub fn verify(&mut self) -> Result<(), Reported> {
        self.edit(|module| module.verify())
    }

    /// Runs passes in order. `after` is told how each ended, and may stop the rest.
    pub fn run<E>(
        &mut self,
        passes: &[Invocation],
        mut after: impl for<'a> FnMut(&Invocation, Result<Op<'a>, Reported>) -> Result<(), E>,
    ) -> Result<(), E> {
        let uses_handles = |it: &Invocation| matches!(it, Invocation::Typed(pass, _) if pass.uses_handles());
        for run in passes.chunk_by(|one, next| uses_handles(one) && uses_handles(next)) {
            if !uses_handles(&run[0]) {
                let outcome = self.run_in_mlir(&run[0]);
                self.edit(|module| after(&run[0], outcome.map(|()| module)))?;
                continue;
            }
            // SAFETY: the module is live, and borrowed exclusively.
            unsafe {
                ir::edit(self.operation(), |module, arena| {
                    let cache = AnalysisCache::new(arena);
                    run.iter().try_for_each(|invocation| {
                        let Invocation::Typed(pass, options) = invocation else { unreachable!("it uses handles") };
                        self.order_uses();
                        let outcome = pass.run(module, &PassContext::new(pass, module, options.clone(), cache.clone()));
                        after(invocation, outcome.map(|()| module).map_err(|errors| self.context.report(errors)))
                    })
                })?;
            }
        }
        Ok(())
    }

    fn run_in_mlir(&mut self, invocation: &Invocation) -> Result<(), Reported> {
        let manager = self.context.pass_manager(&format!("builtin.module({invocation})"));
        let manager = manager.map_err(|error| self.context.report([Diagnostic::error(error.to_string())]))?;
        self.order_uses();
        // SAFETY: the manager is live, and the module is borrowed exclusively.
        let outcome = unsafe {
            mlirPassManagerEnableVerifier(manager, false);
            mlirPassManagerRunOnOp(manager, self.operation())
        };
        if outcome.value != 0 { Ok(()) } else { Err(Reported) }
    }

    /// Sorts the use lists. Text does not preserve their order, and a resumed dump must compile the same way.
    fn order_uses(&self) {
        // SAFETY: the module is live, and this frees nothing.
        unsafe { ffi::koptOrderUses(self.operation()) }
    }

    /// Translates a module of the `llvm` and `nvvm` dialects.
    pub fn to_llvm<'l>(&self, context: &'l llvm::Context) -> Option<llvm::Module<'l>> {
        // SAFETY: both are live, and the new module belongs to `context`.
        unsafe {
            llvm::Module::from_raw(context, mlirTranslateModuleToLLVMIR(self.operation(), context.raw().cast()).cast())
        }
    }
}
