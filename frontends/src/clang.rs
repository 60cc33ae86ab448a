//! Runs clang 22 to turn OpenCL C into unoptimised LLVM bitcode.

use std::{
    ffi::OsString,
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
    process::Command,
};

use kopt_dialects::{Diagnostic, Result, process};

use crate::tools;

const FIXED_ARGUMENTS: &[&str] = &[
    "-x",
    "cl",
    "-cl-std=CL1.2",
    "--target=nvptx64-nvidia-nvcl",
    "-nogpulib",
    "-emit-llvm",
    "-c",
    // -O0 would mark functions `optnone`.
    "-O1",
    "-Xclang",
    "-disable-llvm-passes",
    // Otherwise each loop would be marked as one to leave rolled.
    "-funroll-loops",
    // They complicate the control flow around `break` and `return`.
    "-Xclang",
    "-disable-lifetime-markers",
    "-fno-strict-aliasing",
    // clang would fold a constant that is out of range to poison.
    "-fno-strict-float-cast-overflow",
    "-cl-kernel-arg-info",
    "-gline-tables-only",
    // Keeps file names as they were given.
    "-fdebug-compilation-dir=.",
    "-fno-crash-diagnostics",
    // Lists the user's headers among the messages.
    "-Xclang",
    "-H",
    "-Xclang",
    "-cl-ext=+cl_khr_fp16,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics",
];

/// For OpenCL C 2.0 and 3.0.
const LATER_ARGUMENTS: &[&str] = &[
    "-Xclang",
    "-cl-ext=+cl_khr_subgroups,+__opencl_c_subgroups,+__opencl_c_generic_address_space,\
        +__opencl_c_program_scope_global_variables,+__opencl_c_atomic_order_acq_rel,+__opencl_c_atomic_order_seq_cst",
    "-D__opencl_c_atomic_order_seq_cst",
    "-D__opencl_c_atomic_scope_device",
    "-D__opencl_c_atomic_scope_all_devices",
    "-Dcl_khr_subgroup_extended_types",
    "-Dcl_khr_subgroup_non_uniform_vote",
    "-Dcl_khr_subgroup_non_uniform_arithmetic",
    "-Dcl_khr_subgroup_ballot",
    "-Dcl_khr_subgroup_shuffle",
    "-Dcl_khr_subgroup_shuffle_relative",
    "-Dcl_khr_subgroup_clustered_reduce",
    "-Dcl_khr_subgroup_rotate",
];

/// The options that let a product fuse with a sum in another expression.
const CONTRACTING: [&str; 3] = ["-cl-mad-enable", "-cl-unsafe-math-optimizations", "-cl-fast-relaxed-math"];

/// Whether `word` is one of the `-cl-*` options.
pub fn is_opencl_flag(word: &str) -> bool {
    const SWITCHES: &str = "denorms-are-zero fast-relaxed-math finite-math-only fp32-correctly-rounded-divide-sqrt \
        kernel-arg-info mad-enable no-signed-zeros no-stdinc opt-disable single-precision-constant strict-aliasing \
        uniform-work-group-size unsafe-math-optimizations";
    word.strip_prefix("-cl-").is_some_and(|name| match name.split_once('=') {
        Some(("std", version)) => {
            ["CL", "CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"].contains(&&*version.to_uppercase())
        }
        Some((name, _)) => name == "ext",
        None => SWITCHES.split(' ').any(|known| known == name),
    })
}

/// Where the source is.
pub enum Source<'s> {
    /// In a file, whose folder is searched for `#include "…"`.
    File(&'s Path),
    /// In memory. Messages call it `<stdin>`.
    Text(&'s [u8]),
}

/// What clang gave.
pub struct Compiled {
    /// The bitcode, unless there were errors.
    pub bitcode: Option<Vec<u8>>,
    /// clang's errors and warnings, as it wrote them.
    pub messages: String,
    /// The files that the source included.
    pub headers: Vec<PathBuf>,
}

/// Compiles `source`, with this clang or the one that is found. `arguments` are the user's `-D`, `-I` and `-cl-*`.
/// With `contracts`, products may fuse across expressions whatever those say.
pub fn compile(clang: Option<&Path>, source: Source<'_>, arguments: &[OsString], contracts: bool) -> Result<Compiled> {
    let clang = tools::clang(clang).map_err(|what| Diagnostic::error(format!("OpenCL C needs {what}")))?;
    let standard = arguments.iter().rev().find_map(|argument| argument.to_str()?.strip_prefix("-cl-std="));
    let version = standard.and_then(|name| name.get(2..)).filter(|number| ["2.0", "3.0"].contains(number));
    let mut command = Command::new(&clang);
    command.args(FIXED_ARGUMENTS).args(if version.is_some() { LATER_ARGUMENTS } else { &[] });
    let contracts = contracts || arguments.iter().any(|argument| CONTRACTING.iter().any(|flag| argument == flag));
    command.arg(if contracts { "-ffp-contract=fast-honor-pragmas" } else { "-ffp-contract=on" });
    // A driver defines this, and clang does not. The user's `-D` comes later, and wins.
    command.arg(format!("-D__OPENCL_VERSION__={}0", version.unwrap_or("1.2").replace('.', "")));
    for argument in arguments {
        // For this target, clang would only say that the flag is unused.
        match argument == "-cl-denorms-are-zero" {
            true => command.args(["-Xclang", "-fdenormal-fp-math-f32=preserve-sign"]),
            false => command.arg(argument),
        };
    }
    command.args(["-o", "-"]);
    let text = match source {
        Source::File(path) => {
            // clang would read these names as an option and as a file of options.
            let is_special = matches!(path.as_os_str().as_encoded_bytes().first(), Some(b'-' | b'@'));
            command.arg(if is_special { Path::new(".").join(path) } else { path.into() });
            &[]
        }
        Source::Text(text) => {
            command.arg("-");
            text
        }
    };

    let finished = process::run(&mut command, text)
        .map_err(|error| Diagnostic::error(format!("cannot run {}: {error}", clang.display())))?;
    let lines = || finished.messages.split_inclusive(|&byte| byte == b'\n');
    let messages: String = lines().filter(|line| header(line).is_none()).map(String::from_utf8_lossy).collect();
    let is_refusal = finished.status.map_or(messages.contains("error: "), |status| status.code() == Some(1));
    if !finished.succeeded() && !is_refusal {
        let end = finished.status.map_or("no output".to_owned(), |status| status.to_string());
        return Err(Diagnostic::error(format!("{} ended with {end}\n{messages}", clang.display())));
    }
    let headers = lines().filter_map(header).collect();
    Ok(Compiled { bitcode: finished.succeeded().then_some(finished.output), messages, headers })
}

/// The file in a line of `-H`: a dot for each level of inclusion, a space, and the name with C's escapes.
fn header(line: &[u8]) -> Option<PathBuf> {
    let depth = line.iter().take_while(|&&byte| byte == b'.').count();
    let mut bytes = line[depth..].strip_prefix(b" ").filter(|_| depth > 0)?.strip_suffix(b"\n")?.iter().copied();
    let name =
        std::iter::from_fn(|| bytes.next().and_then(|byte| if byte == b'\\' { bytes.next() } else { Some(byte) }));
    Some(OsString::from_vec(name.collect()).into())
}
