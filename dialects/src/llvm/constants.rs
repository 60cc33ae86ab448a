//! Lays out the initial values of globals as bytes, so that nothing after import needs their types.

use llvm_sys::{LLVMTypeKind, core::*, prelude::*, target::*};

use super::{Module, c_string, llvm, name_of, non_null};

/// Ends the name of a global that lists the addresses in another's initial value. It is a struct in which each
/// offset, an `i64`, is followed by the pointer or `i64` that belongs there.
pub const ADDRESSES_SUFFIX: &str = ".kopt.addresses";

/// What an initial value holds in place of an address.
pub const UNSET_ADDRESS: u64 = 0xfff5_a5a5_a5a5_a5a5;

/// An initial value that is larger stays as it is, unless it is all zeros.
const MOST_BYTES: u64 = 1 << 28;

/// An initial value.
struct Image {
    layout: LLVMTargetDataRef,
    bytes: Vec<u8>,
    /// Offsets and addresses, by turns.
    addresses: Vec<LLVMValueRef>,
}

impl Module<'_> {
    /// Gives each global a byte string for its initial value, and lists the addresses in it apart. A global stays
    /// constant only if the host does not write it and it holds no address.
    pub fn flatten_initializers(&mut self) {
        let layout = llvm!(LLVMGetModuleDataLayout(self.raw));
        for global in self.globals().filter(|&global| !name_of(global).starts_with("llvm.")).collect::<Vec<_>>() {
            let Some(value) = non_null(llvm!(LLVMGetInitializer(global))) else { continue };
            let size = llvm!(LLVMABISizeOfType(layout, LLVMTypeOf(value)));
            if llvm!(LLVMIsUndef(value) != 0 || LLVMIsNull(value) != 0) {
                let zeros = llvm!(LLVMConstNull(LLVMArrayType2(LLVMInt8TypeInContext(self.context.raw), size)));
                self.replace(global, zeros, false);
                continue;
            }
            if size > MOST_BYTES {
                continue;
            }
            let mut image = Image { layout, bytes: vec![0; size as usize], addresses: Vec::new() };
            if image.write(value, 0).is_none() {
                continue;
            }
            if !image.addresses.is_empty() {
                self.list_addresses(global, &mut image.addresses);
            }
            let bytes =
                llvm!(LLVMConstStringInContext2(self.context.raw, image.bytes.as_ptr().cast(), size as usize, 1));
            self.replace(global, bytes, !image.addresses.is_empty());
        }
    }

    fn list_addresses(&mut self, global: LLVMValueRef, entries: &mut [LLVMValueRef]) {
        let name = c_string(&(name_of(global) + ADDRESSES_SUFFIX));
        llvm!({
            let list = LLVMConstStructInContext(self.context.raw, entries.as_mut_ptr(), entries.len() as u32, 0);
            LLVMSetInitializer(LLVMAddGlobal(self.raw, LLVMTypeOf(list), name.as_ptr()), list);
        });
    }

    fn replace(&mut self, old: LLVMValueRef, value: LLVMValueRef, has_addresses: bool) {
        let name = c_string(&name_of(old));
        llvm!({
            let align = LLVMPreferredAlignmentOfGlobal(LLVMGetModuleDataLayout(self.raw), old);
            let is_written = has_addresses || LLVMIsExternallyInitialized(old) != 0;
            LLVMSetValueName2(old, c"".as_ptr(), 0);
            let space = LLVMGetPointerAddressSpace(LLVMTypeOf(old));
            let new = LLVMAddGlobalInAddressSpace(self.raw, LLVMTypeOf(value), name.as_ptr(), space);
            LLVMSetInitializer(new, value);
            LLVMSetAlignment(new, align.max(LLVMGetAlignment(old)));
            LLVMSetGlobalConstant(new, if is_written { 0 } else { LLVMIsGlobalConstant(old) });
            LLVMSetLinkage(new, LLVMGetLinkage(old));
            LLVMReplaceAllUsesWith(old, new);
            LLVMDeleteGlobal(old);
        });
    }
}

impl Image {
    /// Writes `value` at `start`, where the bytes are zero.
    fn write(&mut self, value: LLVMValueRef, start: u64) -> Option<()> {
        use LLVMTypeKind::*;
        if llvm!(LLVMIsUndef(value) != 0 || LLVMIsNull(value) != 0) {
            return Some(());
        }
        let (layout, ty) = (self.layout, llvm!(LLVMTypeOf(value)));
        let bits = llvm!(LLVMSizeOfTypeInBits(layout, ty));
        let integer_type = |bits: u64| llvm!(LLVMIntTypeInContext(LLVMGetTypeContext(ty), bits as u32));
        let mut member = |index: u32, offset: u64| {
            self.write(non_null(llvm!(LLVMGetAggregateElement(value, index)))?, start + offset)
        };
        let number = match llvm!(LLVMGetTypeKind(ty)) {
            LLVMStructTypeKind => {
                let mut fields = 0..llvm!(LLVMCountStructElementTypes(ty));
                return fields.try_for_each(|index| member(index, llvm!(LLVMOffsetOfElement(layout, ty, index))));
            }
            LLVMArrayTypeKind => {
                let stride = llvm!(LLVMABISizeOfType(layout, LLVMGetElementType(ty)));
                return (0..llvm!(LLVMGetArrayLength2(ty))).try_for_each(|index| member(index as u32, index * stride));
            }
            LLVMVectorTypeKind => {
                let stride = llvm!(LLVMABISizeOfType(layout, LLVMGetElementType(ty)));
                let count = u64::from(llvm!(LLVMGetVectorSize(ty)));
                let is_packed_bits = count * stride * 8 != bits;
                return (!is_packed_bits)
                    .then(|| (0..count).try_for_each(|index| member(index as u32, index * stride)))?;
            }
            LLVMIntegerTypeKind | LLVMHalfTypeKind | LLVMBFloatTypeKind | LLVMFloatTypeKind | LLVMDoubleTypeKind
                if bits <= 64 =>
            {
                let integer = non_null(llvm!(LLVMIsAConstantInt(LLVMConstBitCast(value, integer_type(bits)))));
                integer.map(|integer| llvm!(LLVMConstIntGetZExtValue(integer)))
            }
            LLVMPointerTypeKind => None,
            _ => return None,
        };
        if number.is_none() {
            (bits == 64 && start.is_multiple_of(8)).then_some(())?;
            self.addresses.extend([llvm!(LLVMConstInt(integer_type(64), start, 0)), value]);
        }
        let size = bits.div_ceil(8) as usize;
        self.bytes[start as usize..][..size].copy_from_slice(&number.unwrap_or(UNSET_ADDRESS).to_le_bytes()[..size]);
        Some(())
    }
}
