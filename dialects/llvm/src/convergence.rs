//! Loops and cross-lane calls.

use std::ffi::c_char;

use llvm_sys::prelude::LLVMValueRef;

use super::{Function, Module, c_string, llvm};

/// A function that returns false, which LLVM does not know.
pub const NEVER: &str = "__kopt_never";

#[allow(improper_ctypes, reason = "the values are opaque pointers")]
unsafe extern "C" {
    fn koptKeepCallsInLoops(callees: *const LLVMValueRef, count: usize, never: *const c_char);
    fn koptCanIteratePast(
        function: LLVMValueRef,
        callees: *const LLVMValueRef,
        count: usize,
        barriers: *const LLVMValueRef,
        barrier_count: usize,
    ) -> bool;
}

fn raw(functions: &[Function<'_>]) -> Vec<LLVMValueRef> {
    functions.iter().map(|function| function.0).collect()
}

impl Module<'_> {
    /// A block that ends in `break` or `return` is no part of its natural loop. This makes it one if it may reach one
    /// of `callees`, by a branch back that depends on [`NEVER`].
    pub fn keep_calls_in_loops(&self, callees: &[Function<'_>]) {
        llvm!(koptKeepCallsInLoops(raw(callees).as_ptr(), callees.len(), c_string(NEVER).as_ptr()));
    }
}

impl Function<'_> {
    /// Whether a loop that calls one of `callees` can iterate without calling any of them or of `barriers`.
    pub fn can_iterate_past(self, callees: &[Function<'_>], barriers: &[Function<'_>]) -> bool {
        llvm!(koptCanIteratePast(self.0, raw(callees).as_ptr(), callees.len(), raw(barriers).as_ptr(), barriers.len()))
    }
}
