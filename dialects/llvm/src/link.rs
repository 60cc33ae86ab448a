//! Linking libraries, and linkage.

use std::iter::successors;

use llvm_sys::{LLVMLinkage, LLVMTypeKind, core::*, linker::LLVMLinkModules2, prelude::*};

use super::{Function, Module, Result, excerpts, llvm, name_of, non_null};

impl Module<'_> {
    /// Deletes the lists that keep symbols alive, so that unused functions can be dropped.
    pub fn drop_lists(&mut self) {
        for list in [c"llvm.used", c"llvm.compiler.used", c"llvm.global.annotations"] {
            let Some(list) = non_null(llvm!(LLVMGetNamedGlobal(self.raw, list.as_ptr()))) else { continue };
            // clang lists the variables that host code uses.
            let members = non_null(llvm!(LLVMGetInitializer(list)))
                .into_iter()
                .flat_map(|all| (0..).map_while(move |index| non_null(llvm!(LLVMGetAggregateElement(all, index)))));
            for variable in members.filter_map(variable_at).filter(|&it| llvm!(LLVMIsDeclaration(it)) == 0) {
                llvm!(LLVMSetLinkage(variable, LLVMLinkage::LLVMExternalLinkage));
            }
            llvm!(LLVMDeleteGlobal(list));
        }
    }

    /// Replaces each use of an alias by what it stands for.
    pub fn resolve_aliases(&mut self) {
        let first = non_null(llvm!(LLVMGetFirstGlobalAlias(self.raw)));
        for alias in successors(first, |&alias| non_null(llvm!(LLVMGetNextGlobalAlias(alias)))) {
            llvm!(LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias)));
            llvm!(LLVMSetLinkage(alias, LLVMLinkage::LLVMInternalLinkage));
        }
    }

    /// Links what this module calls from a bitcode library.
    pub fn link_used(&mut self, bitcode: &[u8]) -> Result<()> {
        self.link_named(bitcode, &self.unresolved())
    }

    /// Links these functions from a bitcode library, as internal ones. What they do not use is never decoded.
    pub fn link_named(&mut self, bitcode: &[u8], names: &[String]) -> Result<()> {
        self.link(excerpts::read_lazily(self.context, &excerpts::of(bitcode, names)?)?)?;
        for function in self.definitions().filter(|&function| names.contains(&name_of(function))) {
            llvm!(LLVMSetLinkage(function, LLVMLinkage::LLVMInternalLinkage));
        }
        Ok(())
    }

    /// Makes libdevice round its square roots correctly, as nvcc does. LLVM's `nvvm-reflect` has no flag for this.
    pub fn ask_for_exact_roots(&mut self) {
        let reflect = non_null(llvm!(LLVMGetNamedFunction(self.raw, c"__nvvm_reflect".as_ptr())));
        for call in reflect.map(calls_using).unwrap_or_default() {
            let is_number = llvm!(LLVMGetTypeKind(LLVMTypeOf(call))) == LLVMTypeKind::LLVMIntegerTypeKind;
            if is_number && text_at(llvm!(LLVMGetOperand(call, 0))).is_some_and(|key| key == b"__CUDA_PREC_SQRT\0") {
                llvm!(LLVMReplaceAllUsesWith(call, LLVMConstInt(LLVMTypeOf(call), 1, 0)));
            }
        }
    }

    /// Makes integer arithmetic wrap in all functions but the kernels.
    pub fn wrap_outside_kernels(&mut self) {
        self.definitions().map(Function::wrap).filter(|it| !it.is_kernel()).for_each(Function::clear_overflow_flags);
    }

    /// Adds the definitions in IR text.
    pub fn link_text(&mut self, text: &str) -> Result<()> {
        self.link(self.context.parse(text.as_bytes(), "definitions")?)
    }

    pub(crate) fn link(&mut self, other: Module<'_>) -> Result<()> {
        llvm!(LLVMSetTarget(other.raw, LLVMGetTarget(self.raw)));
        llvm!(LLVMSetDataLayout(other.raw, LLVMGetDataLayoutStr(self.raw)));
        self.context.check(llvm!(LLVMLinkModules2(self.raw, other.into_raw())) != 0)
    }
}

pub(super) fn calls_using(function: LLVMValueRef) -> Vec<LLVMValueRef> {
    let live = |usage: LLVMUseRef| (!usage.is_null()).then_some(usage);
    let usages = successors(live(llvm!(LLVMGetFirstUse(function))), |&usage| live(llvm!(LLVMGetNextUse(usage))));
    usages.filter_map(|usage| non_null(llvm!(LLVMIsACallInst(LLVMGetUser(usage))))).collect()
}

/// The variable that a constant points to, in whichever address space it is named.
fn variable_at(pointer: LLVMValueRef) -> Option<LLVMValueRef> {
    let cast = non_null(llvm!(LLVMIsAConstantExpr(pointer)));
    non_null(llvm!(LLVMIsAGlobalVariable(cast.map_or(pointer, |cast| LLVMGetOperand(cast, 0)))))
}

/// The string that a variable starts out with.
fn text_at(pointer: LLVMValueRef) -> Option<Vec<u8>> {
    let value = non_null(llvm!(LLVMIsAConstantDataArray(LLVMGetInitializer(variable_at(pointer)?))))?;
    (llvm!(LLVMIsConstantString(value)) != 0).then_some(())?;
    let mut length = 0;
    let data = llvm!(LLVMGetAsString(value, &mut length));
    Some(llvm!(std::slice::from_raw_parts(data.cast(), length)).to_vec())
}
