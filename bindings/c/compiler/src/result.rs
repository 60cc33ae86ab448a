//! A compilation in the forms that C reads.

use std::{
    ffi::{CString, c_char, c_uint},
    ptr,
};

use kopt::{Compilation, Diagnostic, Severity};

/// `kopt_result`.
pub struct CResult {
    /// With a NUL at its end. A cubin has others inside.
    output: Option<Vec<u8>>,
    signatures: Option<CString>,
    plan: Option<CString>,
    log: CString,
    /// Each with the strings that it points to.
    diagnostics: Vec<(CDiagnostic, [CString; 2])>,
}

/// `kopt_diagnostic`.
#[repr(C)]
pub struct CDiagnostic {
    severity: c_uint,
    file: *const c_char,
    line: usize,
    column: usize,
    message: *const c_char,
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

impl CResult {
    pub(crate) fn new(compilation: Compilation) -> Self {
        let Compilation { output, mut diagnostics, signatures, plan, remarks, .. } = compilation;
        let remarks = remarks.into_iter().map(|it| Diagnostic::new(Severity::Remark, it.place, it.message));
        diagnostics.extend(remarks);
        let signatures = serde_json::json!({ "version": 1, "kernels": signatures });
        Self {
            signatures: output.is_some().then(|| c_string(&signatures.to_string())),
            plan: plan.filter(|_| output.is_some()).map(|plan| c_string(&plan.to_json())),
            output: output.map(|bytes| [bytes, vec![0]].concat()),
            log: c_string(&diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n")).collect::<String>()),
            diagnostics: diagnostics.iter().map(CDiagnostic::new).collect(),
        }
    }

    pub(crate) fn failure(error: Diagnostic) -> Self {
        let mut compilation = Compilation::default();
        compilation.diagnostics.push(error);
        Self::new(compilation)
    }
}

impl CDiagnostic {
    fn new(diagnostic: &Diagnostic) -> (Self, [CString; 2]) {
        let severity = match diagnostic.severity {
            Severity::Error => 0,
            Severity::Warning => 1,
            Severity::Note => 2,
            _ => 3,
        };
        let (file, line, column) = diagnostic.place.as_ref().map_or(("", 0, 0), |at| (&at.file, at.line, at.column));
        let strings = [file, &diagnostic.message].map(c_string);
        (Self { severity, file: strings[0].as_ptr(), line, column, message: strings[1].as_ptr() }, strings)
    }
}

/// The output, and its size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kopt_result_output(result: Option<&CResult>, size: *mut usize) -> *const u8 {
    let output = result.and_then(|result| result.output.as_ref());
    if !size.is_null() {
        // SAFETY: the caller lends a place for the size.
        unsafe { size.write(output.map_or(0, |bytes| bytes.len() - 1)) };
    }
    output.map_or(ptr::null(), Vec::as_ptr)
}

/// The signatures as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kopt_result_signatures(result: Option<&CResult>) -> *const c_char {
    result.and_then(|result| result.signatures.as_ref()).map_or(ptr::null(), |json| json.as_ptr())
}

/// The plan as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kopt_result_plan(result: Option<&CResult>) -> *const c_char {
    result.and_then(|result| result.plan.as_ref()).map_or(ptr::null(), |json| json.as_ptr())
}

/// The diagnostics as text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kopt_result_log(result: Option<&CResult>) -> *const c_char {
    result.map_or(c"", |result| &result.log).as_ptr()
}

/// One diagnostic.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kopt_result_diagnostic(result: Option<&CResult>, index: usize) -> Option<&CDiagnostic> {
    result?.diagnostics.get(index).map(|(diagnostic, _)| diagnostic)
}

/// Frees a result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kopt_result_destroy(result: Option<Box<CResult>>) {
    drop(result);
}
