//! Functions.

use std::{iter::successors, marker::PhantomData};

use llvm_sys::{LLVMAttributeFunctionIndex, LLVMCallConv, LLVMOpcode, core::*, prelude::*};

use super::{Module, llvm, name_of, non_null, take_message};

/// A function of a module. Whatever deletes functions borrows the module mutably.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function<'m>(pub(super) LLVMValueRef, PhantomData<&'m ()>);

impl Module<'_> {
    /// The functions that can be launched.
    pub fn kernels(&self) -> Vec<Function<'_>> {
        self.definitions().map(Function::wrap).filter(|function| function.is_kernel()).collect()
    }

    /// The functions and intrinsics that are used but not defined.
    pub fn declarations(&self) -> Vec<Function<'_>> {
        let is_wanted = |&function: &_| llvm!(LLVMIsDeclaration(function) != 0 && !LLVMGetFirstUse(function).is_null());
        self.functions().filter(is_wanted).map(Function::wrap).collect()
    }
}

impl Function<'_> {
    pub(super) fn wrap(raw: LLVMValueRef) -> Self {
        Self(raw, PhantomData)
    }

    pub(super) fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetTypeContext(LLVMTypeOf(self.0)))
    }

    /// Whether it has a kernel's calling convention.
    pub fn is_kernel(self) -> bool {
        [LLVMCallConv::LLVMPTXKernelCallConv as u32, LLVMCallConv::LLVMSPIRKERNELCallConv as u32]
            .contains(&llvm!(LLVMGetFunctionCallConv(self.0)))
    }

    /// Its symbol.
    pub fn name(self) -> String {
        name_of(self.0)
    }

    /// Where it is defined, if it has debug information.
    pub fn file_and_line(self) -> Option<(String, usize)> {
        let (mut length, line) = (0, llvm!(LLVMGetDebugLocLine(self.0)));
        let data = llvm!(LLVMGetDebugLocFilename(self.0, &mut length));
        let name = || llvm!(std::slice::from_raw_parts(data.cast(), length as usize));
        (line > 0 && !data.is_null()).then(|| (String::from_utf8_lossy(name()).into_owned(), line as usize))
    }

    /// Changes its symbol. An intrinsic becomes a plain function.
    pub fn rename(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// Its result type and its parameter types, as text.
    pub fn signature(self) -> (String, Vec<String>) {
        let print = |ty| take_message(llvm!(LLVMPrintTypeToString(ty)));
        let parameter = |index| print(llvm!(LLVMTypeOf(LLVMGetParam(self.0, index))));
        let result = print(llvm!(LLVMGetReturnType(LLVMGlobalGetValueType(self.0))));
        (result, (0..llvm!(LLVMCountParams(self.0))).map(parameter).collect())
    }

    pub(super) fn instructions(self) -> impl Iterator<Item = LLVMValueRef> + use<> {
        let live = |block: LLVMBasicBlockRef| (!block.is_null()).then_some(block);
        let first = live(llvm!(LLVMGetFirstBasicBlock(self.0)));
        successors(first, move |&block| live(llvm!(LLVMGetNextBasicBlock(block)))).flat_map(|block| {
            successors(non_null(llvm!(LLVMGetFirstInstruction(block))), |&it| {
                non_null(llvm!(LLVMGetNextInstruction(it)))
            })
        })
    }

    /// Makes its integer arithmetic wrap, where overflow was poison.
    pub(super) fn clear_overflow_flags(self) {
        use LLVMOpcode::*;
        let can_overflow =
            |&it: &_| matches!(llvm!(LLVMGetInstructionOpcode(it)), LLVMAdd | LLVMSub | LLVMMul | LLVMShl);
        for instruction in self.instructions().filter(can_overflow) {
            llvm!(LLVMSetNSW(instruction, 0));
            llvm!(LLVMSetNUW(instruction, 0));
        }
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

    /// The value of one of its string attributes.
    pub fn attribute(self, key: &str) -> Option<String> {
        self.attribute_at(LLVMAttributeFunctionIndex, key)
    }

    /// Whether a parameter has this string attribute.
    pub fn parameter_has(self, position: usize, key: &str) -> bool {
        self.attribute_at(position as u32 + 1, key).is_some()
    }

    fn attribute_at(self, index: u32, key: &str) -> Option<String> {
        let attribute = llvm!(LLVMGetStringAttributeAtIndex(self.0, index, key.as_ptr().cast(), key.len() as u32));
        let mut length = 0;
        let text = (!attribute.is_null()).then(|| llvm!(LLVMGetStringAttributeValue(attribute, &mut length)))?;
        let bytes = if length == 0 { &[] } else { llvm!(std::slice::from_raw_parts(text.cast(), length as usize)) };
        Some(String::from_utf8_lossy(bytes).into_owned())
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
