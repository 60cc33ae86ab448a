//! LLVM's back ends: NVPTX, and this machine's.

mod jit;
mod native;
mod ptx_text;

use std::{ptr::null_mut, sync::Once};

use kopt_target::Chip;
use llvm_sys::{core::*, target::*, target_machine::*};

pub use self::jit::{HostLaunch, Jit};
use crate::{Error, Module, Result, c_string, llvm, take_message};

/// A code generator for one chip and PTX version, or for the host.
pub struct Target(LLVMTargetMachineRef);

impl Target {
    /// `ptx_version` is the version times ten. LLVM ends the process if it is too old for the chip.
    pub fn new(chip: Chip, ptx_version: u32) -> Result<Self> {
        assert!(ptx_version >= chip.min_ptx_version(), "the caller checks the version");
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            llvm!({
                crate::ffi::koptOmitBackEnds();
                LLVMInitializeNVPTXTargetInfo();
                LLVMInitializeNVPTXTarget();
                LLVMInitializeNVPTXTargetMC();
                LLVMInitializeNVPTXAsmPrinter();
            })
        });
        let features = format!("+ptx{ptx_version}");
        Self::named("nvptx64-nvidia-cuda", &chip.to_string(), &features, LLVMRelocMode::LLVMRelocDefault)
    }

    fn named(triple: &str, cpu: &str, features: &str, relocation: LLVMRelocMode) -> Result<Self> {
        let [triple, cpu, features] = [triple, cpu, features].map(c_string);
        let (mut target, mut message) = (null_mut(), null_mut());
        if llvm!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message)) != 0 {
            return Err(Error::Reported(take_message(message)));
        }
        Ok(Self(llvm!(LLVMCreateTargetMachine(
            target,
            triple.as_ptr(),
            cpu.as_ptr(),
            features.as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
            relocation,
            LLVMCodeModel::LLVMCodeModelDefault,
        ))))
    }

    pub(super) fn raw(&self) -> LLVMTargetMachineRef {
        self.0
    }

    /// Gives a module this target's triple and data layout.
    pub fn adopt(&self, module: &mut Module<'_>) {
        let layout = llvm!(LLVMCreateTargetDataLayout(self.0));
        let triple = c_string(&take_message(llvm!(LLVMGetTargetMachineTriple(self.0))));
        llvm!(LLVMSetTarget(module.raw, triple.as_ptr()));
        llvm!(LLVMSetModuleDataLayout(module.raw, layout));
        llvm!(LLVMDisposeTargetData(layout));
    }

    /// The module's PTX.
    pub fn emit(&self, module: Module<'_>) -> Result<String> {
        llvm!(crate::ffi::koptPrepareForNvptx(module.raw, c_string(ptx_text::FORWARD).as_ptr()));
        let text = self.emit_as(module, LLVMCodeGenFileType::LLVMAssemblyFile)?;
        Ok(ptx_text::mend(&String::from_utf8_lossy(&text)))
    }

    fn emit_as(&self, module: Module<'_>, form: LLVMCodeGenFileType) -> Result<Vec<u8>> {
        let (mut message, mut buffer) = (null_mut(), null_mut());
        let results = (&raw mut message, &raw mut buffer);
        let emit = || llvm!(LLVMTargetMachineEmitToMemoryBuffer(self.0, module.raw, form, results.0, results.1));
        if module.context.guarded(emit)? != 0 {
            return Err(Error::Reported(take_message(message)));
        }
        let bytes = llvm!(std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)));
        let code = bytes.to_vec();
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        module.context.check(false).map(|()| code)
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        llvm!(LLVMDisposeTargetMachine(self.0));
    }
}
