//! clang's arguments for CUDA C++.

use std::{ffi::OsString, fs, io, path::Path, process::Command};

use kopt_dialects::{Chip, process::SharedFile};

const FIXED_ARGUMENTS: &str = include_str!("../../cuda/arguments.txt");

/// What nvcc gives every file, and clang's own wrapper lacks.
const PRELUDE: &[u8] = include_bytes!("../../cuda/include/kopt_prelude.h");

/// Returns the prelude, which must live until clang ends.
pub(super) fn add_arguments(
    command: &mut Command,
    arguments: &[OsString],
    chip: Chip,
    headers: &Path,
) -> io::Result<SharedFile> {
    let prelude = SharedFile::new(PRELUDE)?;
    let version = ptx_version(&fs::read(headers.join("cuda_runtime_api.h"))?).max(chip.min_ptx_version());
    command.args(FIXED_ARGUMENTS.lines().filter(|line| !line.is_empty() && !line.starts_with('#')));
    command.args([format!("--cuda-gpu-arch={chip}"), format!("--cuda-feature=+ptx{version}")]);
    command.arg("-fno-discard-value-names").arg("-include").arg(prelude.path());
    command.args(arguments.iter().filter(|argument| !argument.as_encoded_bytes().starts_with(b"-cl-")));
    command.arg("-isystem").arg(headers).arg("-isystem").arg(headers.join("cccl"));
    Ok(prelude)
}

/// The PTX version of the toolkit with this runtime header, times ten.
fn ptx_version(header: &[u8]) -> u32 {
    let release = || {
        String::from_utf8_lossy(header).split_once("#define CUDART_VERSION")?.1.split_whitespace().next()?.parse().ok()
    };
    match release().unwrap_or(0u32) {
        13000.. => 90,
        // 12.6 had no version of its own, and there was no 12.7.
        release @ 12060.. => 79 + release % 1000 / 10,
        release @ 12000.. => 80 + release % 1000 / 10,
        _ => 78,
    }
}
