//! Which parameters a kernel may write through, so that a read-only array is taken for the others.
//!
//! This is a flow-insensitive taint analysis of the general entry's PTX. A register is *derived* from each one that it
//! is computed from. A parameter may be written if a register that is derived from it is in a store, an atomic or a
//! call, as the address or as the data. So a pointer that escapes counts as written, and loads need derive nothing.
//!
//! ```text
//! ld.param.b64  %rd1, [k_param_0];     %rd1 is derived from k_param_0
//! add.s64       %rd2, %rd1, 4;         %rd2 is derived from %rd1
//! st.global.b32 [%rd2], %r1;           %rd2, %rd1 and k_param_0 may be written through
//! ```

use std::collections::{HashMap, HashSet};

use kopt::runtime::host::Signature;

/// These read memory or compare, and give no address that comes from their operands.
const READERS: [&str; 7] = ["ld", "ldu", "ldmatrix", "prefetch", "prefetchu", "setp", "isspacep"];

/// For each parameter, whether the kernel may write through it.
pub(crate) fn of(ptx: &str, signature: &Signature) -> Vec<bool> {
    let Some(body) = body(ptx, &signature.name) else { return vec![true; signature.parameters.len()] };
    let (mut sources, mut pending) = (HashMap::<&str, Vec<&str>>::new(), Vec::new());
    for (opcode, operands) in body.split(';').filter_map(instruction) {
        let mnemonic = opcode.split('.').next().unwrap_or_default();
        let copies_to_shared = ["cp.async.ca.shared", "cp.async.cg.shared"].iter().any(|it| opcode.starts_with(it));
        let is_parameter = opcode.starts_with("ld.param");
        if !is_parameter && (READERS.contains(&mnemonic) || copies_to_shared) {
            continue;
        }
        if !is_parameter && (mnemonic == "call" || operands.contains('[')) {
            pending.extend(names(operands));
            continue;
        }
        let end = if operands.starts_with('{') { '}' } else { ',' };
        let (results, inputs) = operands.split_once(end).unwrap_or_default();
        names(results).for_each(|result| sources.entry(result).or_default().extend(names(inputs)));
    }
    let mut written = HashSet::new();
    while let Some(name) = pending.pop() {
        if written.insert(name) {
            pending.extend(sources.get(name).into_iter().flatten());
        }
    }
    let parameters = (0..signature.parameters.len()).map(|position| format!("{}_param_{position}", signature.name));
    parameters.map(|name| written.contains(&*name) || !ptx.contains(&name)).collect()
}

/// The entry's instructions, with no comments or directives.
fn body(ptx: &str, entry: &str) -> Option<String> {
    let text = ptx.split_once(&format!(".entry {entry}("))?.1.split_once('{')?.1;
    let (mut body, mut depth) = (String::new(), 1);
    for line in text.lines().map(|line| line.split("//").next().unwrap_or_default()) {
        depth += line.matches('{').count();
        depth = depth.saturating_sub(line.matches('}').count());
        if depth == 0 {
            return Some(body);
        }
        if !line.trim_start().starts_with(".loc") {
            body.extend([line, "\n"]);
        }
    }
    None
}

/// A statement's opcode and operands, less any braces, labels and predicate before them.
fn instruction(mut statement: &str) -> Option<(&str, &str)> {
    loop {
        statement = statement.trim_start_matches(|c: char| c.is_whitespace() || c == '{' || c == '}');
        let end = statement.find(|c: char| c.is_whitespace() || c == '[' || c == '{')?;
        let (word, rest) = statement.split_at(end);
        statement = match word.split_once(':') {
            Some((label, after)) if !after.starts_with(':') => &statement[label.len() + 1..],
            _ if word.starts_with('@') => rest,
            _ => return Some((word, rest.trim_start())),
        };
    }
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_$%".contains(c));
    words.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
}
