//! Lays out the initial values of globals as bytes, so that nothing after import needs their types.

use std::{ffi::CStr, ptr::null_mut};

use llvm_sys::{LLVMTypeKind, core::*, prelude::*, target::*};

use super::{Module, c_string, llvm, name_of, non_null};

/// Ends the name of a global that lists the addresses in another's initial value, for [`read_addresses`].
pub const ADDRESSES_SUFFIX: &str = ".kopt.addresses";

/// An initial value that is larger stays as it is, unless it is all zeros.
const MAX_BYTES: u64 = 1 << 28;

/// An initial value.
struct Image {
    module: LLVMModuleRef,
    bytes: Vec<u8>,
    /// For each address, its offset in eight bytes, then its variable's name and a zero.
    addresses: Vec<u8>,
}

/// Each offset in a list of addresses, with the variable whose address is added to the bytes there.
pub fn read_addresses(mut list: &[u8]) -> Vec<(u64, &str)> {
    let next = || {
        let (offset, rest) = list.split_first_chunk()?;
        let name = CStr::from_bytes_until_nul(rest).ok()?;
        list = &rest[name.count_bytes() + 1..];
        Some((u64::from_le_bytes(*offset), name.to_str().ok()?))
    };
    std::iter::from_fn(next).collect()
}

impl Module<'_> {
    /// Gives each global a byte string for its initial value, and lists the addresses in it apart.
    pub fn flatten_initializers(&mut self) {
        let layout = llvm!(LLVMGetModuleDataLayout(self.raw));
        for global in self.globals().filter(|&global| name_of(global).is_empty()) {
            llvm!(LLVMSetValueName2(global, c"unnamed".as_ptr(), "unnamed".len()));
        }
        for global in self.globals().filter(|&global| !name_of(global).starts_with("llvm.")).collect::<Vec<_>>() {
            let Some(value) = non_null(llvm!(LLVMGetInitializer(global))) else { continue };
            let size = llvm!(LLVMABISizeOfType(layout, LLVMTypeOf(value)));
            if llvm!(LLVMIsUndef(value) != 0 || LLVMIsNull(value) != 0) {
                let zeros = llvm!(LLVMConstNull(LLVMArrayType2(LLVMInt8TypeInContext(self.context.raw), size)));
                self.replace(global, zeros);
                continue;
            }
            if size > MAX_BYTES {
                continue;
            }
            let mut image = Image { module: self.raw, bytes: vec![0; size as usize], addresses: Vec::new() };
            if image.write(value, 0).is_none() {
                continue;
            }
            if !image.addresses.is_empty() {
                let (list, name) = (self.string(&image.addresses), c_string(&(name_of(global) + ADDRESSES_SUFFIX)));
                llvm!(LLVMSetInitializer(LLVMAddGlobal(self.raw, LLVMTypeOf(list), name.as_ptr()), list));
            }
            self.replace(global, self.string(&image.bytes));
        }
    }

    fn string(&self, bytes: &[u8]) -> LLVMValueRef {
        llvm!(LLVMConstStringInContext2(self.context.raw, bytes.as_ptr().cast(), bytes.len(), 1))
    }

    fn replace(&mut self, old: LLVMValueRef, value: LLVMValueRef) {
        let name = c_string(&name_of(old));
        llvm!({
            let align = LLVMPreferredAlignmentOfGlobal(LLVMGetModuleDataLayout(self.raw), old);
            LLVMSetValueName2(old, c"".as_ptr(), 0);
            let space = LLVMGetPointerAddressSpace(LLVMTypeOf(old));
            let new = LLVMAddGlobalInAddressSpace(self.raw, LLVMTypeOf(value), name.as_ptr(), space);
            LLVMSetInitializer(new, value);
            LLVMSetAlignment(new, align.max(LLVMGetAlignment(old)));
            LLVMSetGlobalConstant(new, LLVMIsGlobalConstant(old));
            non_null(LLVMGetSection(old).cast_mut().cast()).inspect(|section| LLVMSetSection(new, section.cast()));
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
        let (layout, ty) = (llvm!(LLVMGetModuleDataLayout(self.module)), llvm!(LLVMTypeOf(value)));
        let bits = llvm!(LLVMSizeOfTypeInBits(layout, ty));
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
            LLVMPointerTypeKind => self.address(value, start),
            LLVMVectorTypeKind | LLVMIntegerTypeKind | LLVMHalfTypeKind | LLVMBFloatTypeKind | LLVMFloatTypeKind
            | LLVMDoubleTypeKind => {
                let bytes = &mut self.bytes[start as usize..][..bits.div_ceil(8) as usize];
                let is_of_numbers = llvm!(
                    LLVMGetTypeKind(ty) != LLVMVectorTypeKind
                        || LLVMGetTypeKind(LLVMGetElementType(ty)) != LLVMPointerTypeKind
                );
                if is_of_numbers && llvm!(crate::ffi::koptConstantBytes(value, bytes.as_mut_ptr())) {
                    return Some(());
                }
                self.address(value, start)
            }
            _ => None,
        };
        let bytes = number.filter(|_| bits == 64)?.to_le_bytes();
        self.bytes[start as usize..][..8].copy_from_slice(&bytes);
        Some(())
    }

    /// Lists the variable that `value` points into, and returns the offset in it.
    fn address(&mut self, value: LLVMValueRef, start: u64) -> Option<u64> {
        let (mut variable, mut offset) = (null_mut(), 0);
        llvm!(crate::ffi::koptConstantAddress(self.module, value, &mut variable, &mut offset)).then_some(())?;
        if let Some(variable) = non_null(variable) {
            start.is_multiple_of(8).then_some(())?;
            self.addresses.extend(start.to_le_bytes().iter().chain(c_string(&name_of(variable)).as_bytes_with_nul()));
        }
        Some(offset)
    }
}
