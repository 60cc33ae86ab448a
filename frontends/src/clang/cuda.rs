//! clang's arguments for CUDA C++, and the headers that kopt adds.

use std::{
    ffi::OsString,
    fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
};

use kopt_dialects::Chip;

const FIXED_ARGUMENTS: &str = include_str!("../../cuda/arguments.txt");

/// What nvcc gives every file, and clang's own wrapper lacks.
const PRELUDE: &str = "/<kopt>/include/kopt_prelude.h";

/// The headers in memory: their folder, their names, and the text that those share. `fallback` is searched last, so it
/// serves only on a machine that lacks a header.
const FILES: &[(&str, &str, &str)] = &[
    ("include", "kopt_prelude.h", include_str!("../../cuda/include/kopt_prelude.h")),
    // clang's wrapper includes this header of cuRAND's, which few toolkits have.
    ("include", "curand_mtgp32_kernel.h", ""),
    // nvcc finds GCC's. The prelude has what host code commonly takes from it.
    ("fallback", "omp.h", ""),
    ("fallback", "assert.h", include_str!("../../cuda/fallback/assert.h")),
    ("fallback", "cassert", "#include <assert.h>"),
    ("fallback", "ctype.h math.h stdio.h stdlib.h string.h time.h", include_str!("../../cuda/fallback/libc.h")),
    (
        "fallback",
        "cfloat climits cmath cstddef cstdint cstdio cstdlib cstring ctime initializer_list limits new utility version",
        include_str!("../../cuda/fallback/libcxx.h"),
    ),
];

/// Follows an error of a missing header, on a machine that has no C++ library.
pub(super) const NO_LIBRARY: &str = "clang: note: this machine has no headers of a C++ library, and kopt's own have only \
    what plain kernels need; for libcu++, CUB or cooperative groups, install g++\n";

pub(super) fn files() -> impl Iterator<Item = (PathBuf, &'static [u8])> {
    FILES.iter().flat_map(|(folder, names, text)| {
        names.split(' ').map(move |name| ([kopt_clang::ROOT, folder, name].iter().collect(), text.as_bytes()))
    })
}

/// Those that the prelude pushes and pops.
pub(super) const HIDDEN_MACROS: &[&str] = &["N", "T"];

pub(super) fn arguments(users: &[OsString], chip: Chip, headers: &Path) -> Vec<OsString> {
    let version = ptx_version(headers).max(chip.min_ptx_version());
    let fixed = FIXED_ARGUMENTS.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut all: Vec<OsString> = fixed.map(OsString::from).collect();
    all.extend([format!("--cuda-gpu-arch={chip}").into(), format!("--cuda-feature=+ptx{version}").into()]);
    all.extend(["-fno-discard-value-names", "-include", PRELUDE].map(OsString::from));
    all.extend(users.iter().filter(|argument| !argument.as_encoded_bytes().starts_with(b"-cl-")).cloned());
    all.extend(["-isystem".into(), headers.into(), "-isystem".into(), headers.join("cccl").into()]);
    all
}

/// The PTX version of the toolkit with these headers, times ten.
fn ptx_version(headers: &Path) -> u32 {
    let release = || {
        let lines = BufReader::new(fs::File::open(headers.join("cuda_runtime_api.h")).ok()?).lines();
        lines.map_while(Result::ok).find_map(|line| line.strip_prefix("#define CUDART_VERSION")?.trim().parse().ok())
    };
    match release().unwrap_or(0u32) {
        13000.. => 90,
        // 12.6 had no version of its own, and there was no 12.7.
        release @ 12060.. => 79 + release % 1000 / 10,
        release @ 12000.. => 80 + release % 1000 / 10,
        _ => 78,
    }
}
