//! LLVM ends the process on some errors, as when it cannot select an instruction. This makes them failures.

use std::ffi::{CStr, c_void};

use super::{Context, Error, Result, llvm};

impl Context {
    /// Makes one call to LLVM. `call` is `Copy`, so that it owns nothing that a jump out of LLVM would skip.
    ///
    /// After a fatal error LLVM's objects are in no known state, so the context and its modules are never freed.
    pub(super) fn guarded<T: Copy>(&self, call: impl FnOnce() -> T + Copy) -> Result<T> {
        extern "C" fn enter(state: *mut c_void) {
            llvm!(&mut *state.cast::<&mut dyn FnMut()>())();
        }
        let mut result = None;
        let mut work: &mut dyn FnMut() = &mut || result = Some(call());
        let reason = llvm!(crate::ffi::koptGuard(enter, (&raw mut work).cast()));
        result.ok_or_else(|| {
            self.is_abandoned.set(true);
            // The rest is a dump of LLVM's nodes, which it names by their addresses.
            let reason = llvm!(CStr::from_ptr(reason)).to_string_lossy();
            let words = reason.trim().lines().next().unwrap_or_default().split(' ');
            Error::Fatal(words.filter(|word| !word.starts_with("0x")).collect::<Vec<_>>().join(" "))
        })
    }
}
