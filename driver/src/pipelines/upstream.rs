//! The passes of MLIR that kopt's pipelines run.

use kopt_dialects::Pass;

pub(super) static CSE: Pass = Pass::upstream("cse");
pub(super) static LICM: Pass = Pass::upstream("loop-invariant-code-motion");
pub(super) static INLINE: Pass = Pass::upstream("inline").with_options(&["default-pipeline"]);
pub(super) static LIFT_CF_TO_SCF: Pass = Pass::upstream("lift-cf-to-scf");
pub(super) static CANONICALIZE_HOST: Pass =
    Pass::upstream_on("func.func", "canonicalize").with_options(&["region-simplify"]);

pub(super) static OUTLINE_KERNELS: Pass = Pass::upstream("gpu-kernel-outlining");
pub(super) static LINALG_TO_LOOPS: Pass = Pass::upstream("convert-linalg-to-loops");
pub(super) static FORALL_TO_FOR: Pass = Pass::upstream("scf-forall-to-for");
pub(super) static LOWER_AFFINE: Pass = Pass::upstream("lower-affine");
pub(super) static COMPLEX_TO_STANDARD: Pass = Pass::upstream("convert-complex-to-standard");

pub(super) static SCF_TO_CF: Pass = Pass::upstream("convert-scf-to-cf");
pub(super) static MATH_TO_LLVM: Pass = Pass::upstream("convert-math-to-llvm");
pub(super) static ARITH_TO_LLVM: Pass = Pass::upstream("convert-arith-to-llvm");
pub(super) static UB_TO_LLVM: Pass = Pass::upstream("convert-ub-to-llvm");
pub(super) static CF_TO_LLVM: Pass = Pass::upstream("convert-cf-to-llvm");
pub(crate) static LINE_TABLES: Pass =
    Pass::upstream("ensure-debug-info-scope-on-llvm-func").with_options(&["emission-kind"]);
