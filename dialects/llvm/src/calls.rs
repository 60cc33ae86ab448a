//! Calls, and whether they are inlined.

use std::ptr::null_mut;

use llvm_sys::{LLVMAttributeFunctionIndex, LLVMCallConv, LLVMLinkage, comdat::LLVMSetComdat, core::*};

use super::{Function, Module, ffi, link::calls_using, llvm, non_null};

fn attribute_kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

impl Module<'_> {
    /// The functions with a body, kernels included.
    pub fn defined_functions(&self) -> Vec<Function<'_>> {
        self.definitions().map(Function::wrap).collect()
    }

    /// Whether it uses the address of a function other than to call it.
    pub fn has_function_pointers(&self) -> bool {
        llvm!(ffi::koptHasFunctionPointers(self.raw))
    }

    /// Turns each call through a pointer into a choice among direct calls, and each function's address into a number.
    pub fn call_directly(&mut self) {
        llvm!(ffi::koptCallDirectly(self.raw));
    }
}

impl Function<'_> {
    /// The callee of each of its direct calls.
    pub fn callees(self) -> Vec<Self> {
        let calls =
            self.instructions().filter(|&it| llvm!(!LLVMIsACallInst(it).is_null() || !LLVMIsAInvokeInst(it).is_null()));
        calls.filter_map(|call| non_null(llvm!(LLVMIsAFunction(LLVMGetCalledValue(call))))).map(Self::wrap).collect()
    }

    /// The number of its instructions.
    pub fn size(self) -> u64 {
        self.instructions().count() as u64
    }

    /// The same once its loops are unrolled as their pragmas ask. Its variables must be in SSA form.
    pub fn unrolled_size(self) -> u64 {
        llvm!(ffi::koptUnrolledSize(self.0))
    }

    /// Whether it has an attribute such as `noinline`.
    pub fn has(self, attribute: &str) -> bool {
        !llvm!(LLVMGetEnumAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, attribute_kind(attribute))).is_null()
    }

    /// Whether its module defines it for others. An inline function that nothing here uses is there for that alone.
    pub fn is_exported(self) -> bool {
        use LLVMLinkage::*;
        match llvm!(LLVMGetLinkage(self.0)) {
            LLVMLinkOnceODRLinkage => llvm!(LLVMGetFirstUse(self.0)).is_null(),
            linkage => matches!(linkage, LLVMExternalLinkage | LLVMWeakODRLinkage) || self.is_replaceable(),
        }
    }

    /// Whether other modules may define an exported function too.
    pub fn is_weak(self) -> bool {
        llvm!(LLVMGetLinkage(self.0)) != LLVMLinkage::LLVMExternalLinkage
    }

    /// Whether another module's definition of it may differ, and take its place.
    pub fn is_replaceable(self) -> bool {
        matches!(llvm!(LLVMGetLinkage(self.0)), LLVMLinkage::LLVMWeakAnyLinkage | LLVMLinkage::LLVMLinkOnceAnyLinkage)
    }

    /// Keeps its symbol, or lets it be dropped once nothing uses it.
    pub fn set_exported(self, is_exported: bool) {
        let linkage = if is_exported { LLVMLinkage::LLVMExternalLinkage } else { LLVMLinkage::LLVMInternalLinkage };
        llvm!(LLVMSetComdat(self.0, null_mut()));
        llvm!(LLVMSetLinkage(self.0, linkage));
    }

    /// Makes a kernel a function that is dropped unless another calls it.
    pub fn demote(self) {
        let plain = LLVMCallConv::LLVMCCallConv as u32;
        self.set_exported(false);
        llvm!(LLVMSetFunctionCallConv(self.0, plain));
        calls_using(self.0).into_iter().for_each(|call| llvm!(LLVMSetInstructionCallConv(call, plain)));
    }

    /// Tells the `always-inline` pass what to do with all its calls.
    pub fn set_inlined(self, is_inlined: bool) {
        let [always, never] = ["alwaysinline", "noinline"].map(attribute_kind);
        for kind in [always, never, attribute_kind("optnone")] {
            llvm!(LLVMRemoveEnumAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, kind));
            for call in calls_using(self.0) {
                llvm!(LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, kind));
            }
        }
        let attribute = llvm!(LLVMCreateEnumAttribute(self.context(), if is_inlined { always } else { never }, 0));
        llvm!(LLVMAddAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, attribute));
    }
}
