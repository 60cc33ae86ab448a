//! The MLIR contexts that are kept from one compilation to the next.

use std::sync::{Mutex, MutexGuard, PoisonError};

use kopt_dialects::Context;

use crate::{Language, Source, pipelines};

/// A context never frees a name, constant or location, so it is dropped after this many bytes of source.
const MAX_WEAR: usize = 1 << 20;

/// What a compilation wears a context, however short its source is.
const MIN_WEAR: usize = MAX_WEAR / 256;

#[derive(Default)]
pub(crate) struct ContextPool {
    idle: Mutex<Vec<Lease>>,
}

/// A context, for one compilation at a time.
pub(crate) struct Lease {
    pub context: Context,
    wear: usize,
}

impl ContextPool {
    pub fn lease(&self, source: &Source) -> Lease {
        // A named struct or resource stays defined in its context, and would clash with another of that name.
        let needs_own = source.language == Language::Mlir && (source.says("struct") || source.says("resource"));
        let idle = if needs_own { None } else { self.idle().pop() };
        let mut lease = idle.unwrap_or_else(|| {
            pipelines::register_passes();
            Lease { context: Context::default(), wear: 0 }
        });
        lease.wear += if needs_own { MAX_WEAR } else { source.bytes.len().max(MIN_WEAR) };
        lease
    }

    pub fn give_back(&self, lease: Lease) {
        if lease.wear < MAX_WEAR {
            self.idle().push(lease);
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Lease>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
