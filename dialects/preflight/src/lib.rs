//! Its build script checks for MLIR 22. The crate has no dependencies, so cargo gets to it before the bindings,
//! which would fail with no word of the cause.

/// The tools of the LLVM that passed the check.
pub const BIN_DIR: &str = env!("KOPT_BIN_DIR");

/// Its headers and TableGen files.
pub const INCLUDE_DIR: &str = env!("KOPT_INCLUDE_DIR");

/// The flags for C++ that uses it, with tabs between them.
pub const CXX_FLAGS: &str = env!("KOPT_CXX_FLAGS");
