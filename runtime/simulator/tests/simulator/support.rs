//! Builds and runs small kernels.

use std::path::PathBuf;

use kopt_simulator::sim::{self, Fault, Options, Stats};
use kopt_simulator::{Argument, Launch, ptx};

pub fn pointer(buffer: usize) -> Argument {
    Argument::Pointer { buffer, offset: 0 }
}

pub fn bytes(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// Runs an entry whose one parameter points to these words, and gives them back.
pub fn launch(
    module: &ptx::Module,
    launch: &Launch,
    data: &[u32],
    options: Options,
) -> Result<(Vec<u32>, Stats), Fault> {
    let mut buffers = [bytes(data.iter().copied())];
    let stats = sim::run(module, launch, &[pointer(0)], &mut buffers, options)?;
    Ok((words(&buffers[0]), stats))
}

/// An entry `k` whose body starts on line 1. `t` is the thread's index, and `mine` the address of word `t` of `data`.
pub fn kernel(body: &str) -> String {
    format!(
        ".version 8.6 .target sm_100 .address_size 64 .shared .align 16 .b8 tile[4096]; .entry k(.param .u64 buffer) {{ \
         .reg .pred p, p<3>; .reg .b16 h, h<3>; .reg .b32 t, r, r<4>; .reg .b64 data, mine, d, d<3>; \
         ld.param.u64 data, [buffer]; mov.u32 t, %tid.x; mad.wide.u32 mine, t, 4, data; {body}\n}}\n\
         .file 1 \"caf\\303\\251.cl\"\n"
    )
}

/// Runs one block of a `kernel`.
pub fn run_with(body: &str, threads: u32, data: &[u32], options: Options) -> Result<(Vec<u32>, Stats), Fault> {
    launch(&ptx::Module::parse(&kernel(body)).unwrap(), &Launch::new("k", [1; 3], [threads, 1, 1]), data, options)
}

/// Each thread's word, of 256 that start as zeros.
pub fn run(body: &str, threads: u32) -> Vec<u32> {
    run_with(body, threads, &[0; 256], Options::default()).unwrap().0[..threads as usize].into()
}

pub fn fault(body: &str, threads: u32) -> Fault {
    let mut options = Options::default();
    options.step_limit = 10_000;
    run_with(body, threads, &[0; 256], options).expect_err(body)
}

/// A program of CUDA's: in `$CUDA_HOME`, where scripts/setup puts it, or on `PATH`.
pub fn cuda_tool(name: &str) -> PathBuf {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let data = variable("XDG_DATA_HOME").or(variable("HOME").map(|home| home.join(".local/share")));
    let homes = [variable("CUDA_HOME"), data.map(|data| data.join("kopt/nvidia/cu13"))];
    homes
        .into_iter()
        .flatten()
        .map(|home| home.join("bin").join(name))
        .find(|path| path.exists())
        .unwrap_or(name.into())
}
