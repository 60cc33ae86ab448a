//! What MLIR knows of the registered passes, kopt's and upstream's.

use std::ffi::c_void;

use mlir_sys::{MlirStringCallback, MlirStringRef};

use crate::{Pass, ffi};

unsafe extern "C" {
    fn koptPassSummary(name: MlirStringRef) -> MlirStringRef;
    fn koptPrintPassNames(print: MlirStringCallback, state: *mut c_void);
}

impl Pass {
    /// One line on the pass or pipeline of this name. It is empty if there is none.
    pub fn summary_of(name: &str) -> String {
        // SAFETY: the name lasts for the call, and the registry for the process.
        let summary = String::from_utf8_lossy(unsafe { ffi::bytes(koptPassSummary(ffi::lend(name))) });
        summary.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The name of every pass and pipeline, in order. It adds them to LLVM's command-line options, which the whole
    /// process shares, so it is not for a library to call.
    pub fn registered_names() -> Vec<String> {
        // SAFETY: the callback and its state belong together.
        let lines = ffi::printed(|print, state| unsafe { koptPrintPassNames(print, state) });
        let mut names: Vec<_> = lines.lines().map(str::to_owned).collect();
        names.sort();
        names
    }
}
