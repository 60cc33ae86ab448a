//! OpenCL's `memory_scope`.

use kopt_dialects::{Scope, Value};

/// The scope that an argument names. One that is not constant may be the widest.
pub(super) fn of(argument: Value<'_>) -> Scope {
    match argument.constant() {
        Some(0 | 4) => Scope::Gang,
        Some(1) => Scope::Block,
        Some(2) => Scope::Grid,
        _ => Scope::System,
    }
}
