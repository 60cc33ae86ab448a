//! Functions.

use std::marker::PhantomData;

use llvm_sys::{LLVMAttributeFunctionIndex, LLVMCallConv, core::*, prelude::*};

use super::{Module, llvm, name_of, non_null};

/// A function of a module. Whatever deletes functions borrows the module mutably.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function<'m>(pub(super) LLVMValueRef, PhantomData<&'m ()>);

impl Module<'_> {
    /// The functions that can be launched.
    pub fn kernels(&self) -> Vec<Function<'_>> {
        self.definitions().map(Function::wrap).filter(|function| function.is_kernel()).collect()
    }
}

impl Function<'_> {
    pub(super) fn wrap(raw: LLVMValueRef) -> Self {
        Self(raw, PhantomData)
    }

    fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetTypeContext(LLVMTypeOf(self.0)))
    }

    /// Whether it has a kernel's calling convention.
    pub fn is_kernel(self) -> bool {
        llvm!(LLVMGetFunctionCallConv(self.0)) == LLVMCallConv::LLVMPTXKernelCallConv as u32
    }

    /// The names that its parameters have as values, which may be empty.
    pub fn parameter_names(self) -> Vec<String> {
        (0..llvm!(LLVMCountParams(self.0))).map(|index| name_of(llvm!(LLVMGetParam(self.0, index)))).collect()
    }

    /// The strings in the metadata of this kind that is attached to it.
    pub fn metadata_strings(self, kind: &str) -> Vec<String> {
        let kind = llvm!(LLVMGetMDKindIDInContext(self.context(), kind.as_ptr().cast(), kind.len() as u32));
        let mut count = 0;
        let entries = llvm!(LLVMGlobalCopyAllMetadata(self.0, &mut count));
        let index = (0..count as u32).find(|&index| llvm!(LLVMValueMetadataEntriesGetKind(entries, index)) == kind);
        let node = index.map(|index| llvm!(LLVMValueMetadataEntriesGetMetadata(entries, index)));
        llvm!(LLVMDisposeValueMetadataEntries(entries));
        let members = node.map(|node| node_members(llvm!(LLVMMetadataAsValue(self.context(), node))));
        members.into_iter().flatten().map(|member| metadata_string(member).unwrap_or_default()).collect()
    }

    /// Gives it a string attribute. MLIR's importer keeps those, under `passthrough`.
    pub fn set_attribute(self, key: &str, value: &str) {
        let (key_length, length) = (key.len() as u32, value.len() as u32);
        llvm!({
            let attribute = LLVMCreateStringAttribute(
                self.context(),
                key.as_ptr().cast(),
                key_length,
                value.as_ptr().cast(),
                length,
            );
            LLVMAddAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, attribute);
        });
    }
}

/// The operands of a metadata node, some of which may be null.
pub(super) fn node_members(node: LLVMValueRef) -> Vec<LLVMValueRef> {
    let mut members = vec![std::ptr::null_mut(); llvm!(LLVMGetMDNodeNumOperands(node)) as usize];
    llvm!(LLVMGetMDNodeOperands(node, members.as_mut_ptr()));
    members
}

pub(super) fn metadata_string(value: LLVMValueRef) -> Option<String> {
    let mut length = 0;
    let text = llvm!(LLVMGetMDString(non_null(value)?, &mut length));
    let bytes = (!text.is_null()).then(|| llvm!(std::slice::from_raw_parts(text.cast(), length as usize)))?;
    Some(String::from_utf8_lossy(bytes).into_owned())
}
