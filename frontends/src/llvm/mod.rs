//! LLVM IR to `spmd`.

mod copies;
mod functions;
mod layout;
mod operations;
mod parameters;
mod translation;

use kopt_dialects::{Pass, llvm::Module};

pub(crate) static PASSES: &[Pass] = &[
    Pass::new("llvm-to-func", "Make each LLVM kernel a func.func with cf branches", functions::to_func),
    Pass::new("llvm-to-spmd", "Translate LLVM operations and OpenCL built-ins to spmd", translation::to_spmd),
];

/// Inlining comes first so that structs passed between functions become values. None of these passes
/// touches floating point, or moves a convergent call to where other lanes are active.
const LLVM_PASSES: &str = "always-inline,function(sroa,simplifycfg),globaldce";

/// Makes a module ready for MLIR's importer: calls inlined, variables in SSA form, initial values as bytes.
pub fn prepare_llvm(module: &mut Module<'_>) -> Result<(), String> {
    let triple = module.triple();
    if !triple.starts_with("nvptx64") {
        return Err(format!("the target triple is '{triple}', but kopt reads LLVM IR for nvptx64 only"));
    }
    module.kernels().into_iter().for_each(parameters::record);
    module.inline_into_kernels();
    module.run_passes(LLVM_PASSES, None)?;
    module.flatten_initializers();
    Ok(())
}
