//! How large inlining would make a function.

use llvm_sys::core::*;
use rustc_hash::FxHashMap;

use super::{Function, llvm, non_null};

/// The sizes that are known so far.
#[derive(Default)]
pub struct InlinedSizes<'m>(FxHashMap<Function<'m>, u64>);

impl<'m> InlinedSizes<'m> {
    /// The instructions of a function once all its calls are inlined. A recursive call counts as one.
    pub fn of(&mut self, function: Function<'m>) -> u64 {
        if let Some(&size) = self.0.get(&function) {
            return size;
        }
        self.0.insert(function, 0);
        let size = function.instructions().fold(0, |size: u64, instruction| {
            let callee = non_null(llvm!(LLVMIsACallInst(instruction)))
                .and_then(|call| non_null(llvm!(LLVMIsAFunction(LLVMGetCalledValue(call)))));
            size.saturating_add(callee.map_or(0, |callee| self.of(Function::wrap(callee)))).saturating_add(1)
        });
        self.0.insert(function, size);
        size
    }
}
