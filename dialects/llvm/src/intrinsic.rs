//! What LLVM knows of its intrinsics, and must be told of inline PTX.

use super::{Error, Module, Result, ffi, llvm, take_message};

/// The effects that an intrinsic declares.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Intrinsic {
    /// It may read memory.
    pub reads: bool,
    /// It may write memory, or has another effect.
    pub writes: bool,
    /// It involves other threads.
    pub is_convergent: bool,
}

impl Intrinsic {
    /// The one with this full name, if LLVM has it.
    pub fn named(name: &str) -> Option<Self> {
        let mut effects = Self::default();
        (name.starts_with("llvm.") && llvm!(ffi::koptIntrinsicEffects(name.as_ptr(), name.len(), &mut effects)))
            .then_some(effects)
    }
}

impl Module<'_> {
    /// Gives inline PTX its attributes: convergent if it has side effects, and otherwise free to move.
    pub fn check_and_mark_assembly(&mut self) -> Result<()> {
        let problems = take_message(llvm!(ffi::koptMarkAssembly(self.raw)));
        if problems.is_empty() { Ok(()) } else { Err(Error::Reported(problems.trim().to_owned())) }
    }
}
