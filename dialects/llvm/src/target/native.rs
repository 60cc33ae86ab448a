//! Object files for the machine that kopt runs on.

use std::sync::Once;

use llvm_sys::{
    LLVMLinkage, core::*, linker::LLVMLinkModules2, target::*, target_machine::*, transforms::pass_builder::*,
};

use super::Target;
use crate::{Module, Result, c_string, error::check, llvm, name_of, take_message};

/// These would flush subnormals when they round to `bf16`.
const UNWANTED_FEATURES: [&str; 2] = ["+avx512bf16", "+avxneconvert"];

pub(super) fn initialize() {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        #[cfg(target_arch = "x86_64")]
        llvm!({
            LLVMInitializeX86TargetInfo();
            LLVMInitializeX86Target();
            LLVMInitializeX86TargetMC();
            LLVMInitializeX86AsmPrinter();
        });
        #[cfg(target_arch = "aarch64")]
        llvm!({
            LLVMInitializeAArch64TargetInfo();
            LLVMInitializeAArch64Target();
            LLVMInitializeAArch64TargetMC();
            LLVMInitializeAArch64AsmPrinter();
        });
    });
}

impl Target {
    /// This machine's processor, with all its features.
    pub fn host() -> Result<Self> {
        initialize();
        let [triple, cpu, features] =
            llvm!([LLVMGetDefaultTargetTriple(), LLVMGetHostCPUName(), LLVMGetHostCPUFeatures()]).map(take_message);
        let features = UNWANTED_FEATURES.iter().fold(features, |all, name| all.replace(name, &name.replace('+', "-")));
        Self::named(&triple, &cpu, &features, LLVMRelocMode::LLVMRelocPIC)
    }

    /// Links all of `library` into `module`. Of the library's functions, only the weak ones stay visible.
    pub fn link<'l>(&self, module: &mut Module<'l>, mut library: Module<'l>) -> Result<()> {
        let is_strong = |&function: &_| llvm!(LLVMGetLinkage(function)) == LLVMLinkage::LLVMExternalLinkage;
        let names: Vec<_> = library.definitions().filter(is_strong).map(name_of).collect();
        self.adopt(module);
        self.adopt(&mut library);
        module.context.check(llvm!(LLVMLinkModules2(module.raw, library.into_raw())) != 0)?;
        for function in module.definitions().filter(|&function| names.contains(&name_of(function))) {
            llvm!(LLVMSetLinkage(function, LLVMLinkage::LLVMInternalLinkage));
        }
        Ok(())
    }

    /// Runs passes as [`Module::run_passes`] does, but lets LLVM vectorise.
    pub fn optimize(&self, module: &mut Module<'_>, passes: &str) -> Result<()> {
        let options = llvm!(LLVMCreatePassBuilderOptions());
        llvm!(LLVMPassBuilderOptionsSetSLPVectorization(options, 1));
        let error = llvm!(LLVMRunPasses(module.raw, c_string(passes).as_ptr(), self.0, options));
        llvm!(LLVMDisposePassBuilderOptions(options));
        check(error).and_then(|()| module.context.check(false))
    }

    /// The module as an object file.
    pub fn emit_object(&self, module: Module<'_>) -> Result<Vec<u8>> {
        self.emit_as(module, LLVMCodeGenFileType::LLVMObjectFile)
    }
}
