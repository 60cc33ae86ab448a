//! The functions of `cpp/`.

#![allow(unsafe_code, reason = "this module calls clang")]

use std::{
    collections::BTreeSet,
    ffi::{CString, OsStr, OsString, c_char},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    slice,
};

use rustc_hash::FxHashSet;

use crate::{
    File,
    files::{Entry, Files},
};

/// `cpp/budget.cpp` stops clang at a third of this, but sees the stack only now and then.
const STACK_BYTES: usize = 384 << 20;

#[repr(C)]
#[derive(Clone, Copy)]
struct Bytes(*const u8, usize);

impl Bytes {
    fn lend(bytes: &[u8]) -> Self {
        Self(bytes.as_ptr(), bytes.len())
    }

    /// # Safety
    /// The bytes must outlive the result.
    unsafe fn get<'b>(self) -> &'b [u8] {
        // SAFETY: the caller's promise.
        if self.1 == 0 { &[] } else { unsafe { slice::from_raw_parts(self.0, self.1) } }
    }
}

#[repr(u32)]
enum EntryKind {
    Elsewhere,
    Missing,
    File,
    Folder,
}

#[repr(u32)]
#[expect(dead_code, reason = "only the C++ makes these")]
enum Part {
    Messages,
    Output,
    Word,
    UserHeader,
    SystemHeader,
    SoughtName,
    Identifier,
}

#[repr(C)]
struct Host<'h> {
    files: &'h Files<'h>,
    find: unsafe extern "C" fn(&Files<'_>, Bytes, &mut Bytes) -> EntryKind,
    results: &'h mut Results,
    add: unsafe extern "C" fn(&mut Results, Part, Bytes),
}

#[repr(C)]
struct Request {
    words: *const *const c_char,
    word_count: usize,
    replacements: *const [Bytes; 2],
    replacement_count: usize,
    fresh_macros: usize,
    precompiles: bool,
}

#[allow(improper_ctypes, reason = "the C++ only hands the Rust objects back")]
unsafe extern "C" {
    fn koptClangPlan(arguments: *const *const c_char, count: usize, host: *mut Host<'_>);
    fn koptClangRun(request: &Request, host: *mut Host<'_>) -> bool;
    safe fn koptClangCatchCrashes();
}

/// What a run is to make.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    Bitcode,
    PrecompiledHeader,
}

#[derive(Default)]
pub(crate) struct Results {
    pub messages: String,
    pub output: Option<Vec<u8>>,
    pub words: Vec<OsString>,
    pub user_headers: Vec<PathBuf>,
    pub system_headers: Vec<PathBuf>,
    /// For a precompiled header: what `#include` and `__has_include` asked for.
    pub sought_names: BTreeSet<PathBuf>,
    /// For a precompiled header: the identifiers that a macro could have replaced.
    pub identifiers: FxHashSet<String>,
    pub is_over_limit: bool,
}

unsafe extern "C" fn find(files: &Files<'_>, path: Bytes, contents: &mut Bytes) -> EntryKind {
    // SAFETY: the path lasts for the call.
    match files.find(Path::new(OsStr::from_bytes(unsafe { path.get() }))) {
        Entry::Elsewhere => EntryKind::Elsewhere,
        Entry::Missing => EntryKind::Missing,
        Entry::Folder => EntryKind::Folder,
        Entry::File(bytes) => {
            *contents = Bytes::lend(bytes);
            EntryKind::File
        }
    }
}

unsafe extern "C" fn add(results: &mut Results, part: Part, bytes: Bytes) {
    // SAFETY: the bytes last for the call.
    let bytes = unsafe { bytes.get() };
    let text = OsStr::from_bytes(bytes);
    match part {
        Part::Messages => results.messages += &text.to_string_lossy(),
        Part::Output => results.output = Some(bytes.into()),
        Part::Word => results.words.push(text.into()),
        Part::UserHeader => results.user_headers.push(text.into()),
        Part::SystemHeader => results.system_headers.push(text.into()),
        Part::SoughtName => _ = results.sought_names.insert(text.into()),
        Part::Identifier => _ = results.identifiers.insert(text.to_string_lossy().into()),
    }
}

/// Lends `work` these words as C strings, and a host with these files.
fn call(words: &[OsString], files: &Files<'_>, work: impl FnOnce(&[*const c_char], &mut Host<'_>)) -> Results {
    let mut results = Results::default();
    let Ok(words) = words.iter().map(|word| CString::new(word.as_bytes())).collect::<Result<Vec<_>, _>>() else {
        return Results { messages: "clang: error: an argument holds a NUL\n".to_owned(), ..results };
    };
    let words: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
    work(&words, &mut Host { files, find, results: &mut results, add });
    results
}

/// The driver's arguments for `clang -cc1`. `words` start with the program's path.
pub(crate) fn plan(words: &[OsString]) -> Results {
    // SAFETY: the strings and the host last for the call.
    call(words, &Files(&[]), |words, host| unsafe { koptClangPlan(words.as_ptr(), words.len(), host) })
}

/// Runs `clang -cc1` on the first file of `replaced`. With `-include-pch`, only the last `fresh_macros` macros apply.
pub(crate) fn run(
    words: &[OsString],
    files: &Files<'_>,
    replaced: &[File<'_>],
    fresh_macros: usize,
    goal: Goal,
) -> Results {
    assert!(!replaced.is_empty(), "there is a source");
    let replacements: Vec<_> =
        replaced.iter().map(|(path, contents)| [path.as_os_str().as_bytes(), contents].map(Bytes::lend)).collect();
    call(words, files, |words, host| {
        let request = Request {
            words: words.as_ptr(),
            word_count: words.len(),
            replacements: replacements.as_ptr(),
            replacement_count: replacements.len(),
            fresh_macros,
            precompiles: goal == Goal::PrecompiledHeader,
        };
        // SAFETY: all that is lent lasts for the call. A jump at a limit passes no frame of Rust's.
        let has_returned = stacker::maybe_grow(STACK_BYTES, STACK_BYTES, || unsafe { koptClangRun(&request, host) });
        host.results.is_over_limit = !has_returned;
        host.results.output.take_if(|_| !has_returned);
    })
}

/// Makes a crash inside clang a refusal. It installs signal handlers, so it is for a program and not for a library.
pub fn catch_crashes() {
    koptClangCatchCrashes();
}
