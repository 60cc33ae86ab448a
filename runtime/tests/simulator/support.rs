//! Builds and runs small kernels.

use kopt_runtime::sim::{self, Fault, Options, Stats};
use kopt_runtime::{Argument, Launch, ptx};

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
