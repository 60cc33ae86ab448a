//! What nvcc accepts and clang does not. Where clang reports such a form, it gets a copy of the file with the form
//! respelled, line for line.

use std::{
    collections::BTreeMap,
    ops::Range,
    path::{Path, PathBuf},
};

use regex::bytes::{Captures, Regex};

/// The respelled files.
pub(super) type Copies = BTreeMap<PathBuf, Vec<u8>>;

/// Bytes, and what replaces them.
type Edit = (Range<usize>, Vec<u8>);

/// Finds the edit for an error at this offset in a file.
type Remedy = fn(&[u8], usize) -> Option<Edit>;

/// By a part of clang's message.
const REMEDIES: &[(&str, Remedy)] = &[
    ("invalid % escape in inline assembly", double_percent_signs),
    ("expected expression", join_chevrons),
    ("expected ')'", separate_operands),
    ("initialization is not supported for __shared__", skip_constructors),
    ("cannot be 'extern'", drop_extern),
    ("has a different language linkage", rename_dynamic_array),
    ("loop to follow '#pragma unroll'", drop_pragma),
    ("constructor of '__cuda_builtin_", copy_position),
];

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){pattern}")).expect("the pattern is valid")
}

/// Respells what `messages` complain of, and returns whether anything changed. `read` gives a file's own text.
pub(super) fn respell(messages: &str, read: impl Fn(&Path) -> Vec<u8>, copies: &mut Copies) -> bool {
    let diagnostic = regex(r"(?m)^(.+):(\d+):(\d+): (?:error: (.*)|note: expanded from macro)");
    let (mut edits, mut remedy) = (BTreeMap::<PathBuf, (Vec<u8>, Vec<Edit>)>::new(), None);
    for found in diagnostic.captures_iter(messages.as_bytes()) {
        let part = |number| found.get(number).map(|it| &messages[it.range()]);
        // The form may be spelled in any of the macros that the notes after an error name.
        if let Some(message) = part(4) {
            remedy = REMEDIES.iter().find(|(words, _)| message.contains(words)).map(|&(_, remedy)| remedy);
        }
        let (Some(remedy), Some(name)) = (remedy, part(1).filter(|name| !name.contains(';'))) else { continue };
        let original = |path: &PathBuf| (copies.get(path).cloned().unwrap_or_else(|| read(path)), Vec::new());
        let (text, own) = edits.entry(name.into()).or_insert_with_key(original);
        let [line, column] = [2, 3].map(|number| part(number).and_then(|it| it.parse().ok()).unwrap_or(1usize).max(1));
        let before: usize = text.split_inclusive(|&byte| byte == b'\n').take(line - 1).map(<[u8]>::len).sum();
        own.extend(Some(before + column - 1).filter(|&offset| offset < text.len()).and_then(|it| remedy(text, it)));
    }
    edits.retain(|_, (_, own)| !own.is_empty());
    let has_changes = !edits.is_empty();
    for (path, (mut text, mut own)) in edits {
        own.sort_by_key(|(range, _)| range.start);
        own.dedup_by(|later, earlier| later.0.start < earlier.0.end.max(earlier.0.start + 1));
        own.into_iter().rev().for_each(|(range, new)| _ = text.splice(range, new));
        copies.insert(path, text);
    }
    has_changes
}

/// The match of `pattern` that holds `offset`.
fn around<'t>(pattern: &str, text: &'t [u8], offset: usize) -> Option<Captures<'t>> {
    let pattern = regex(pattern);
    let mut matches = pattern.captures_iter(text).take_while(|it| it.get_match().start() <= offset);
    matches.find(|it| offset < it.get_match().end())
}

/// `asm("mov.u32 %0, %laneid;" …)`
fn double_percent_signs(text: &[u8], offset: usize) -> Option<Edit> {
    let statement =
        around(r#"asm(?:__)?[\w\s\\]*\((?:"(?:[^"\\\n]|\\.)*"|//.*|[\w\s\\#])*"#, text, offset)?.get_match();
    let doubled = regex("%%|%([A-Za-z_])").replace_all(statement.as_bytes(), b"%%$1");
    (doubled != statement.as_bytes()).then(|| (statement.range(), doubled.into_owned()))
}

/// `k << <grid, block >> >(…)`
fn join_chevrons(text: &[u8], offset: usize) -> Option<Edit> {
    let spaced = around(r"<<[ \t]+<|>>[ \t]+>", text, offset)?.get_match();
    let mut joined = spaced.as_bytes().to_vec();
    joined.sort_by_key(u8::is_ascii_whitespace);
    Some((spaced.range(), joined))
}

/// `asm("…" : "=r"(z) : "r"(x) "r"(y))`
fn separate_operands(text: &[u8], offset: usize) -> Option<Edit> {
    around(r#"\)[\s\\]*"[=+]?\w"\s*\("#, text, offset).map(|_| (offset..offset, b",".into()))
}

/// `__shared__ Barrier one, more[2];`, on which nvcc runs no constructor. Each becomes a reference into a union.
fn skip_constructors(text: &[u8], offset: usize) -> Option<Edit> {
    let declaration = around(r"(?m)^[ \t]*(?:static\s+)?__shared__(?:\s+static\b)?([^;{}=#]*);", text, offset)?;
    let (members, whole, own) =
        (String::from_utf8_lossy(&declaration[1]), declaration.get_match(), format!("__kopt_{offset}"));
    let declarators = regex(r"(?:^|,)\s*([A-Za-z_]\w*)");
    let reference =
        |name: Captures<'_>| format!(" constexpr auto &{0} = {own}_shared.all.{0};", String::from_utf8_lossy(&name[1]));
    let references: String = declarators.captures_iter(&text[offset..whole.end()]).map(reference).collect();
    let types = format!(
        "struct {own}_all {{{members}; }}; union {own} {{ {own}_all all; __device__ {own}() {{}} __device__ ~{own}() {{}} }};"
    );
    Some((whole.range(), format!("{types} static __shared__ {own} {own}_shared;{references}").into()))
}

/// `extern __shared__ int tile[64];`, which nvcc takes for a definition.
fn drop_extern(text: &[u8], offset: usize) -> Option<Edit> {
    Some((around(r"(extern)\s+(?:\w+(?:\(\w*\))?\s+)*__shared__[^;]*", text, offset)?.get(1)?.range(), Vec::new()))
}

/// `extern __shared__ int tile[];` both in a function that is `extern "C"` and in another. All such arrays are one.
fn rename_dynamic_array(text: &[u8], offset: usize) -> Option<Edit> {
    let declaration = around(r"__shared__[^;,\[]*?\b(\w+)\s*\[\s*\];", text, offset)?;
    let name = String::from_utf8_lossy(&declaration[1]);
    let new = format!("__kopt_{offset}[]; constexpr auto &{name} = __kopt_{offset};");
    Some((declaration.get(1)?.start()..declaration.get_match().end(), new.into()))
}

/// `#pragma unroll` before a statement that is no loop.
fn drop_pragma(text: &[u8], offset: usize) -> Option<Edit> {
    Some((around(r"(#\s*pragma\s+unroll.*)(?:\s|//.*)*\S", text, offset)?.get(1)?.range(), Vec::new()))
}

/// `auto position = threadIdx;`
fn copy_position(text: &[u8], offset: usize) -> Option<Edit> {
    let name = around(r"(?:\w+\s*=\s*)?\b(threadIdx|blockIdx|blockDim|gridDim)\s*[,;)]", text, offset)?.get(1)?;
    let ty = if name.as_bytes().ends_with(b"Idx") { "uint3(" } else { "dim3(" };
    Some((name.range(), [b"(", ty.as_bytes(), name.as_bytes(), b"))"].concat()))
}
