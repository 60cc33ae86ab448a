//! The functions of `include/kopt.h`, which states what each asks of its caller.
//!
//! The linker exports these alone, so the library's LLVM is invisible to the rest of the process.

#![allow(unsafe_code, clippy::missing_safety_doc, reason = "this is a C API, and its header is the contract")]

mod options;
mod result;

use std::{
    ffi::{CStr, OsStr, c_char, c_uint},
    os::unix::ffi::OsStrExt,
    panic::{self, AssertUnwindSafe},
    slice,
    sync::Once,
};

use kopt::{Compilation, Compiler, Diagnostic, Language, Source};

use self::result::CResult;

/// `kopt_status`.
#[repr(C)]
pub enum Status {
    /// There is an output.
    Ok,
    /// The source cannot be compiled.
    Refused,
    /// An option or a parameter is wrong.
    BadArgument,
}

/// What is wrong with a call.
#[derive(Debug, thiserror::Error)]
enum BadArgument {
    #[error("{0} null")]
    Null(&'static str),
    #[error("{0} is no kopt_language")]
    Language(c_uint),
    #[error(transparent)]
    Option(#[from] lexopt::Error),
}

/// By their numbers in `kopt_language`.
const LANGUAGES: [Language; 4] = [Language::Mlir, Language::Llvm, Language::OpenCl, Language::Cuda];

/// The library's version.
#[unsafe(no_mangle)]
pub extern "C" fn kopt_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// A new compiler.
#[unsafe(no_mangle)]
pub extern "C" fn kopt_compiler_create() -> Box<Compiler> {
    // A panic becomes a diagnostic. The hook belongs to this library's own copy of Rust's runtime.
    static SILENCE: Once = Once::new();
    SILENCE.call_once(|| panic::set_hook(Box::new(|_| {})));
    Box::default()
}

/// Frees a compiler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kopt_compiler_destroy(compiler: Option<Box<Compiler>>) {
    drop(compiler);
}

/// Compiles a source.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kopt_compile(
    compiler: Option<&Compiler>,
    language: c_uint,
    source: *const u8,
    size: usize,
    name: *const c_char,
    options: *const *const c_char,
    option_count: usize,
    result: *mut *mut CResult,
) -> Status {
    if result.is_null() {
        return Status::BadArgument;
    }
    let work = || -> Result<Compilation, BadArgument> {
        let compiler = compiler.ok_or(BadArgument::Null("the compiler is"))?;
        let language = *LANGUAGES.get(language as usize).ok_or(BadArgument::Language(language))?;
        // SAFETY: the caller lends these for the call.
        let (bytes, name, words) = unsafe {
            let words = items(options, option_count).ok_or(BadArgument::Null("the options are"))?;
            let words: Option<Vec<_>> = words.iter().map(|&word| string(word)).collect();
            (
                items(source, size).ok_or(BadArgument::Null("the source is"))?,
                string(name),
                words.ok_or(BadArgument::Null("an option is"))?,
            )
        };
        let source = Source::text(bytes, language).named(name.map_or("<source>".into(), OsStr::to_string_lossy));
        Ok(compiler.compile(&source, &options::read(&words)?))
    };
    let (status, outcome) = match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(compilation)) if compilation.output.is_some() => (Status::Ok, CResult::new(compilation)),
        Ok(Ok(compilation)) => (Status::Refused, CResult::new(compilation)),
        Ok(Err(error)) => (Status::BadArgument, CResult::failure(Diagnostic::error(error.to_string()))),
        Err(payload) => (Status::Refused, CResult::failure(Diagnostic::from_panic("the C API", &*payload))),
    };
    // SAFETY: the caller lends a place for one pointer.
    unsafe { result.write(Box::into_raw(Box::new(outcome))) };
    status
}

/// `start` must be null, or hold `count` items for `'a`.
unsafe fn items<'a, T>(start: *const T, count: usize) -> Option<&'a [T]> {
    // SAFETY: the caller's promise.
    if start.is_null() { (count == 0).then_some(&[]) } else { Some(unsafe { slice::from_raw_parts(start, count) }) }
}

/// `start` must be null, or a C string for `'a`.
unsafe fn string<'a>(start: *const c_char) -> Option<&'a OsStr> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| OsStr::from_bytes(unsafe { CStr::from_ptr(start) }.to_bytes()))
}
