//! Brings other compilers' IR to the forms that kopt imports.

use super::{Module, c_string, ffi, llvm};

/// Starts the name of a function that stands for `llvm.fptrunc.round`. The mode follows, as in `round.upward`.
pub const ROUNDED_TRUNCATION: &str = "__kopt_fptrunc.";

impl Module<'_> {
    /// Makes shared, constant and local pointers of 32 bits 64 bits wide. It fails if a layout in memory depends on them.
    pub fn widen_pointers(&mut self) -> bool {
        llvm!(ffi::koptWidenPointers(self.raw))
    }

    /// Keeps long chains of early exits from nesting deeply, and returns whether `sroa` must follow.
    pub fn cut_chains(&mut self) -> bool {
        llvm!(ffi::koptCutChains(self.raw))
    }

    /// Frees private variables whose addresses pass through struct values, and returns whether `sroa` can do more.
    pub fn forward_addresses(&mut self) -> bool {
        llvm!(ffi::koptForwardAddresses(self.raw))
    }

    /// Moves rounding modes from operands to names. `llvm.fptrunc.round` becomes a call of [`ROUNDED_TRUNCATION`].
    pub fn name_rounding_modes(&mut self) {
        llvm!(ffi::koptNameRoundingModes(self.raw, c_string(ROUNDED_TRUNCATION).as_ptr()));
    }

    /// Turns annotations that start with `nvvm.` into a function's attributes, or into a variable's section.
    pub fn apply_annotations(&mut self) {
        llvm!(ffi::koptApplyAnnotations(self.raw));
    }

    /// Gives code that was inlined from a file whose path holds one of `marks` the place of its call.
    pub fn leave_headers(&mut self, marks: &[&str]) {
        let marks: Vec<_> = marks.iter().map(|mark| c_string(mark)).collect();
        let pointers: Vec<_> = marks.iter().map(|mark| mark.as_ptr()).collect();
        llvm!(ffi::koptLeaveHeaders(self.raw, pointers.as_ptr(), pointers.len()));
    }
}
