//! `plan-limits`: drops an entry that needs more memory than a launch of its kernel is sure to have.

use kopt_dialects::{Function, Kind, PassContext, Result, Space, padded_size, target::MAX_STATIC_SHARED_BYTES};

use super::Transformation;
use crate::plan::{
    draft::{Draft, Failure},
    shared,
};

pub(super) static STEP: Transformation =
    Transformation::new("plan-limits", "Drop an entry that needs too much shared or private memory", apply);

/// Each instance of a thread has its own copy of a private array, and the driver reserves the sum for every thread
/// that could be resident.
pub(in crate::plan) const MAX_PRIVATE_BYTES: u64 = 2048;

fn private_bytes(function: Function<'_>) -> u64 {
    padded_size(&function.0.walk().into_iter().filter(|op| op.kind() == Kind::Alloca).collect::<Vec<_>>())
}

fn apply<'a>(draft: &mut Draft<'a>, _: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let function = draft.function;
    if private_bytes(function) > private_bytes(draft.kernel).max(MAX_PRIVATE_BYTES) {
        return Err(
            draft.blocked(function.0, "each instance of a thread would need its own copy of a large private array")
        );
    }
    shared::erase_unused(function);
    if shared::owned_by(function).is_empty() {
        return Ok(());
    }
    // The launch may already take all the shared memory that there is.
    let is_dynamic = function.0.walk().iter().any(|op| op.kind() == Kind::DynamicShared)
        || function.body().arguments().iter().any(|parameter| parameter.scalar().space() == Some(Space::Shared));
    if is_dynamic || padded_size(&shared::arrays(function)) > MAX_STATIC_SHARED_BYTES {
        return Err(draft.blocked(function.0, "a block may have no shared memory left for what the entry would stage"));
    }
    Ok(())
}
