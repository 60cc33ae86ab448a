//! Lays out the initial values of globals as bytes, so that nothing after import needs their types.

use llvm_sys::{LLVMTypeKind, core::*, prelude::*, target::*};

use super::{Module, c_string, llvm, name_of, non_null};

/// NVPTX's number for shared memory, which has no initial contents.
const SHARED: u32 = 3;

impl Module<'_> {
    /// Gives each global a byte string for its initial value. One that holds an address stays as it is.
    pub fn flatten_initializers(&mut self) {
        let layout = llvm!(LLVMGetModuleDataLayout(self.raw));
        for global in self.globals().collect::<Vec<_>>() {
            let Some(value) = non_null(llvm!(LLVMGetInitializer(global))) else { continue };
            if llvm!(LLVMGetPointerAddressSpace(LLVMTypeOf(global))) == SHARED {
                continue;
            }
            let mut bytes = vec![0; llvm!(LLVMABISizeOfType(layout, LLVMTypeOf(value))) as usize];
            if write(layout, value, &mut bytes).is_some() {
                self.replace(global, &bytes, llvm!(LLVMPreferredAlignmentOfGlobal(layout, global)));
            }
        }
    }

    fn replace(&mut self, old: LLVMValueRef, bytes: &[u8], align: u32) {
        let name = c_string(&name_of(old));
        llvm!({
            let value = LLVMConstStringInContext2(self.context.raw, bytes.as_ptr().cast(), bytes.len(), 1);
            LLVMSetValueName2(old, c"".as_ptr(), 0);
            let space = LLVMGetPointerAddressSpace(LLVMTypeOf(old));
            let new = LLVMAddGlobalInAddressSpace(self.raw, LLVMTypeOf(value), name.as_ptr(), space);
            LLVMSetInitializer(new, value);
            LLVMSetAlignment(new, align.max(LLVMGetAlignment(old)));
            LLVMSetGlobalConstant(new, LLVMIsGlobalConstant(old));
            LLVMSetLinkage(new, LLVMGetLinkage(old));
            LLVMReplaceAllUsesWith(old, new);
            LLVMDeleteGlobal(old);
        });
    }
}

/// Writes `value` at the start of `bytes`, which are zero.
fn write(layout: LLVMTargetDataRef, value: LLVMValueRef, bytes: &mut [u8]) -> Option<()> {
    use LLVMTypeKind::*;
    if llvm!(LLVMIsUndef(value) != 0 || LLVMIsNull(value) != 0) {
        return Some(());
    }
    let ty = llvm!(LLVMTypeOf(value));
    let bits = llvm!(LLVMSizeOfTypeInBits(layout, ty));
    let mut member = |index: u32, offset: u64| {
        write(layout, non_null(llvm!(LLVMGetAggregateElement(value, index)))?, &mut bytes[offset as usize..])
    };
    match llvm!(LLVMGetTypeKind(ty)) {
        LLVMStructTypeKind => (0..llvm!(LLVMCountStructElementTypes(ty)))
            .try_for_each(|index| member(index, llvm!(LLVMOffsetOfElement(layout, ty, index)))),
        kind @ (LLVMArrayTypeKind | LLVMVectorTypeKind) => {
            let stride = llvm!(LLVMABISizeOfType(layout, LLVMGetElementType(ty)));
            let count =
                llvm!(if kind == LLVMArrayTypeKind { LLVMGetArrayLength2(ty) as u32 } else { LLVMGetVectorSize(ty) });
            let is_packed_bits = u64::from(count) * stride * 8 != bits;
            (!is_packed_bits).then(|| (0..count).try_for_each(|index| member(index, u64::from(index) * stride)))?
        }
        LLVMIntegerTypeKind | LLVMHalfTypeKind | LLVMBFloatTypeKind | LLVMFloatTypeKind | LLVMDoubleTypeKind
            if bits <= 64 =>
        {
            let integer = llvm!(LLVMConstBitCast(value, LLVMIntTypeInContext(LLVMGetTypeContext(ty), bits as u32)));
            let number = llvm!(LLVMConstIntGetZExtValue(non_null(LLVMIsAConstantInt(integer))?));
            let size = bits.div_ceil(8) as usize;
            bytes[..size].copy_from_slice(&number.to_le_bytes()[..size]);
            Some(())
        }
        _ => None,
    }
}
