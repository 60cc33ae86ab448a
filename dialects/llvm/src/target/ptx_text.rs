//! What LLVM's printer writes otherwise than PTX needs, and no change to the IR avoids.

use std::borrow::Cow;

/// Starts the name of a declaration that stands for a variable which is defined later.
pub(super) const FORWARD: &str = "__kopt_forward_";

pub(super) fn mend(ptx: &str) -> String {
    let mut is_assembly = false;
    let mend_line = |line| {
        let code = str::trim(line);
        is_assembly = code == "// begin inline asm" || is_assembly && code != "// end inline asm";
        match code {
            _ if is_assembly => Cow::Borrowed(line),
            // ptxas ends a file's name at the first quote, even one after a backslash.
            _ if code.starts_with(".file\t") => line.replace(r"\\", r"\134").replace(r#"\""#, r"\042").into(),
            _ if code.contains(FORWARD) => {
                forward_declaration(ptx, code).unwrap_or_else(|| line.replace(FORWARD, "")).into()
            }
            // These comments would show which other kernels the module has.
            _ if code.starts_with("// .globl") || code.ends_with(" has been demoted") => Cow::Borrowed(""),
            _ if code.contains(" // callseq ") => format!("\t{}\n", &code[..1]).into(),
            _ if flushes_halves(code) => line.replacen(".ftz", "", 1).into(),
            _ => Cow::Borrowed(line),
        }
    };
    ptx.split_inclusive('\n').map(mend_line).collect()
}

/// LLVM applies the mode of `f32` subnormals to 16-bit floats too. But those of `f16` reach 6e-5, and PTX has no such
/// instructions for `bf16`.
fn flushes_halves(code: &str) -> bool {
    let opcode = code.split_whitespace().find(|word| !word.starts_with('@')).unwrap_or_default();
    opcode.contains(".ftz.") && opcode.contains("f16")
}

/// ptxas wants a forward declaration to spell the type as the definition does.
fn forward_declaration(ptx: &str, declaration: &str) -> Option<String> {
    let name = declaration.strip_prefix(".extern")?.split_once(FORWARD)?.1.split(['[', ';']).next()?;
    let defines = |head: &&str| head.rsplit(' ').next().and_then(|last| last.split('[').next()) == Some(name);
    let head = ptx.lines().filter_map(|line| Some(line.split_once(" = ")?.0)).find(defines)?;
    Some(format!(".extern {};\n", head.trim_start_matches(".visible ")))
}
