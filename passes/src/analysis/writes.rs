//! The parameters through which a function may write to global memory.

use kopt_dialects::{Access, Function, Op, Space, Value};
use rustc_hash::FxHashSet;

use super::address::{Addresses, Root};

pub(crate) struct Writes<'a> {
    parameters: FxHashSet<Value<'a>>,
    /// Whether it writes through a pointer that may come from any of them.
    is_unknown: bool,
}

impl<'a> Writes<'a> {
    pub fn new(function: Function<'a>, addresses: &Addresses<'a>) -> Self {
        let ops = function.0.walk();
        let may_write = |op: &&Op<'a>| {
            op.region_count() == 0
                && !op.is_effect_free()
                && !op.runs_unseen_code()
                && Access::of(**op).is_none_or(|access| access.stored.is_some())
        };
        let mut writes =
            Self { parameters: FxHashSet::default(), is_unknown: ops.iter().any(|op| op.may_write_anything()) };
        for pointer in
            ops.iter().filter(may_write).flat_map(|op| op.operands()).filter(|value| value.scalar().space().is_some())
        {
            let address = addresses.of(pointer);
            match address.root {
                Root::Parameter { value, .. } => _ = writes.parameters.insert(value),
                Root::Unknown(_) => writes.is_unknown |= matches!(address.space, Space::Global | Space::Generic),
                Root::Private(_) | Root::Named(_) => {}
            }
        }
        writes
    }

    pub fn may_go_through(&self, parameter: Value<'a>) -> bool {
        self.is_unknown || self.parameters.contains(&parameter)
    }
}
