//! clang's arguments for OpenCL C.

use std::ffi::OsString;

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
    // NVIDIA's OpenCL takes `asm`, and these were warnings before clang 22.
    "-Dasm=__asm__",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
    "-Dcl_khr_integer_dot_product",
    "-D__opencl_c_integer_dot_product_input_4x8bit",
    "-D__opencl_c_integer_dot_product_input_4x8bit_packed",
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
pub(super) fn is_flag(word: &str) -> bool {
    const SWITCHES: &str = "denorms-are-zero fast-relaxed-math finite-math-only fp32-correctly-rounded-divide-sqrt \
        kernel-arg-info mad-enable no-signed-zeros no-stdinc opt-disable single-precision-constant strict-aliasing \
        uniform-work-group-size unsafe-math-optimizations no-subgroup-ifp nv-verbose";
    word.strip_prefix("-cl-").is_some_and(|name| match name.split_once('=') {
        Some(("std", version)) => {
            ["CL", "CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"].contains(&&*version.to_uppercase())
        }
        Some((name, _)) => ["ext", "nv-opt-level"].contains(&name),
        None => SWITCHES.split(' ').any(|known| known == name),
    })
}

/// With `contracts`, products may fuse across expressions whatever the user's `arguments` say.
pub(super) fn arguments(arguments: &[OsString], contracts: bool) -> Vec<OsString> {
    let standard = arguments.iter().rev().find_map(|argument| argument.to_str()?.strip_prefix("-cl-std="));
    let version = standard.and_then(|name| name.get(2..)).filter(|number| ["2.0", "3.0"].contains(number));
    let later = if version.is_some() { LATER_ARGUMENTS } else { &[] };
    let mut all: Vec<OsString> = FIXED_ARGUMENTS.iter().chain(later).map(OsString::from).collect();
    let contracts = contracts || arguments.iter().any(|argument| CONTRACTING.iter().any(|flag| argument == flag));
    all.push(if contracts { "-ffp-contract=fast-honor-pragmas" } else { "-ffp-contract=on" }.into());
    // A driver defines this, and clang does not. The user's `-D` comes later, and wins.
    all.push(format!("-D__OPENCL_VERSION__={}0", version.unwrap_or("1.2").replace('.', "")).into());
    for argument in arguments {
        match argument.to_str().unwrap_or_default() {
            // For this target, clang would only say that the flag is unused.
            "-cl-denorms-are-zero" => all.extend(["-Xclang".into(), "-fdenormal-fp-math-f32=preserve-sign".into()]),
            // These change nothing that kopt does, or are for the inputs in CUDA C++.
            text if ["-cl-no-subgroup-ifp", "-cl-nv-", "-std="].iter().any(|start| text.starts_with(start)) => {}
            _ => all.push(argument.clone()),
        }
    }
    all
}
