//! The launch plan of a compiled module.

use kopt_dialects::{Op, Result};
use kopt_runtime::plan::Plan;

/// The plan that `spmd-plan` left on a module of `spmd` or `simt`. It fails only on attributes edited by hand.
pub(crate) fn read(module: Op<'_>) -> Result<Plan> {
    kopt_passes::read_plan(module)
}
