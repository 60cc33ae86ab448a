//! Handles to IR that stay valid while it is edited.
//!
//! Every `unsafe` block here calls MLIR with a handle whose lifetime comes from [`edit`]. Nothing is freed
//! before that ends, so the handle is live.

mod attr;
mod location;
mod op;
mod ty;
mod upstream;
mod value;

use std::cell::{Cell, RefCell};

pub use attr::Attr;
pub(crate) use attr::FromAttr;
use bumpalo::Bump;
pub use location::Location;
use mlir_sys::{MlirOperation, mlirOperationDestroy};
pub use op::Op;
pub use ty::{MemRef, Scalar, Ty, Type};
pub use value::{Block, Value, Values};

thread_local! {
    static ERASED: RefCell<Vec<MlirOperation>> = const { RefCell::new(Vec::new()) };
    static CHANGES: Cell<u64> = const { Cell::new(0) };
}

/// A number that grows with each change to any IR on this thread. Cached analyses are valid until it changes.
pub(crate) fn change_count() -> u64 {
    CHANGES.get()
}

/// Lends out a handle to `root` and an arena that lives as long, then frees the operations that were erased meanwhile.
///
/// # Safety
/// `root` must be live, and nothing else may use it until this returns.
pub(crate) unsafe fn edit<T>(root: MlirOperation, work: impl for<'a> FnOnce(Op<'a>, &'a Bump) -> T) -> T {
    let earlier = ERASED.with_borrow(Vec::len);
    let result = work(Op::wrap(root).expect("the root is not null"), &Bump::new());
    for op in ERASED.with_borrow_mut(|erased| erased.split_off(earlier)) {
        // SAFETY: `Op::erase` detached it and dropped its references, and no handle outlives `work`.
        unsafe { mlirOperationDestroy(op) }
    }
    result
}

/// Defines a copyable, comparable wrapper of a non-null C handle.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ident)) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a> {
            pub(crate) raw: $raw,
            // Invariant, so that handles of two edits cannot be mixed.
            edit: std::marker::PhantomData<fn(&'a ()) -> &'a ()>,
        }

        impl $name<'_> {
            pub(crate) fn wrap(raw: $raw) -> Option<Self> {
                (!raw.ptr.is_null()).then_some(Self { raw, edit: std::marker::PhantomData })
            }
        }

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.raw.ptr == other.raw.ptr
            }
        }

        impl Eq for $name<'_> {}

        impl std::hash::Hash for $name<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.raw.ptr.hash(state);
            }
        }
    };
}
use handle;

/// Calls MLIR with live handles; see the module's comment.
macro_rules! mlir {
    ($call:expr) => {
        // SAFETY: the handles are live, and the caller has checked their kinds and any index.
        unsafe { $call }
    };
}
pub(crate) use mlir;

/// [`mlir!`], for a call that changes the IR.
macro_rules! change {
    ($call:expr) => {{
        $crate::ir::count_change();
        mlir!($call)
    }};
}
pub(crate) use change;

pub(crate) fn count_change() {
    CHANGES.set(CHANGES.get() + 1);
}
