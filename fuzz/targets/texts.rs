//! Gives one text to each of the small scanners: of `printf`'s formats, LLVM 23's literals, the includes that start a
//! source, and clang's messages.

#![no_main]
#![allow(dead_code)]

use kopt_target::printf::{self, Piece};

// Their crates would link LLVM.
#[path = "../../driver/src/clang_messages.rs"]
mod clang_messages;
#[path = "../../dialects/clang/src/leading.rs"]
mod leading;
#[path = "../../dialects/llvm/src/newer.rs"]
mod newer;

#[derive(Clone, Copy)]
enum Severity {
    Error,
    Warning,
    Note,
}

struct Place;

impl Place {
    fn new(_file: &str, _line: usize, _column: usize) -> Self {
        Self
    }
}

struct Diagnostic(String);

impl Diagnostic {
    fn new(_: Severity, _: Option<Place>, message: &str) -> Self {
        Self(message.to_owned())
    }
}

fn lines(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte == b'\n').count()
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let pieces = Vec::from_iter(printf::scan(text));
    let format = text.split(|&byte| byte == 0).next().unwrap();
    assert_eq!(Vec::from_iter(pieces.iter().map(Piece::text)).concat(), format);

    let respelled = newer::respell(text);
    assert_eq!(lines(&respelled), lines(text), "messages would name other lines");
    newer::is_to_blame(text, false, "");

    let (includes, left) = leading::take_includes(text, |_| true);
    assert_eq!((left.len(), lines(&left)), (text.len(), lines(text)));
    assert_eq!(leading::take_includes(&includes, |_| true).0, includes);

    let words = String::from_utf8_lossy(text);
    assert!(clang_messages::diagnostics(&words).iter().all(|diagnostic| words.contains(&diagnostic.0)));
});
