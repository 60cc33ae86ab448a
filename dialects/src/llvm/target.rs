//! LLVM's NVPTX back end.

use std::{ffi::CStr, ptr::null_mut, sync::Once};

use llvm_sys::{core::*, target::*, target_machine::*};

use super::{Module, c_string, llvm, take_message};
use crate::Chip;

const TRIPLE: &CStr = c"nvptx64-nvidia-cuda";

/// A code generator for one chip and PTX version.
pub struct Target(LLVMTargetMachineRef);

impl Target {
    /// `ptx_version` is the version times ten. LLVM ends the process if it is too old for the chip.
    pub fn new(chip: Chip, ptx_version: u32) -> Result<Self, String> {
        assert!(ptx_version >= chip.least_ptx_version(), "the caller checks the version");
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            llvm!({
                LLVMInitializeNVPTXTargetInfo();
                LLVMInitializeNVPTXTarget();
                LLVMInitializeNVPTXTargetMC();
                LLVMInitializeNVPTXAsmPrinter();
            })
        });
        let (mut target, mut message) = (null_mut(), null_mut());
        if llvm!(LLVMGetTargetFromTriple(TRIPLE.as_ptr(), &mut target, &mut message)) != 0 {
            return Err(take_message(message));
        }
        let (cpu, features) = (c_string(&chip.to_string()), c_string(&format!("+ptx{ptx_version}")));
        Ok(Self(llvm!(LLVMCreateTargetMachine(
            target,
            TRIPLE.as_ptr(),
            cpu.as_ptr(),
            features.as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
            LLVMRelocMode::LLVMRelocDefault,
            LLVMCodeModel::LLVMCodeModelDefault,
        ))))
    }

    pub(super) fn raw(&self) -> LLVMTargetMachineRef {
        self.0
    }

    /// Gives a module this target's triple and data layout.
    pub fn adopt(&self, module: &mut Module<'_>) {
        let layout = llvm!(LLVMCreateTargetDataLayout(self.0));
        llvm!(LLVMSetTarget(module.raw, TRIPLE.as_ptr()));
        llvm!(LLVMSetModuleDataLayout(module.raw, layout));
        llvm!(LLVMDisposeTargetData(layout));
    }

    /// The module's PTX.
    pub fn emit(&self, module: Module<'_>) -> Result<String, String> {
        let (mut message, mut buffer) = (null_mut(), null_mut());
        let text = LLVMCodeGenFileType::LLVMAssemblyFile;
        if llvm!(LLVMTargetMachineEmitToMemoryBuffer(self.0, module.raw, text, &mut message, &mut buffer)) != 0 {
            return Err(take_message(message));
        }
        let bytes = llvm!(std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)));
        let ptx = String::from_utf8_lossy(bytes).into_owned();
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        module.context.check(false).map(|()| ptx)
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        llvm!(LLVMDisposeTargetMachine(self.0));
    }
}
