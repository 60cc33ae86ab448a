//! Its build script checks for MLIR 22. The crate has no dependencies, so cargo gets to it before the bindings,
//! which would fail with no word of the cause.

/// The `llvm-config` that passed the check.
pub const LLVM_CONFIG: &str = env!("KOPT_LLVM_CONFIG");
