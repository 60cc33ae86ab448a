//! Runs a kernel with cudarc where there is a GPU, and on kopt's simulator elsewhere.

use std::{error::Error, sync::Arc};

use cudarc::{
    driver::{CudaContext, LaunchConfig, PushKernelArg, sys},
    nvrtc::Ptx,
};
use kopt::runtime::{Argument, Launch, ptx, sim};

type Outcome = Result<Vec<f32>, Box<dyn Error>>;

const BLOCK: u32 = 256;

pub fn launch(ptx: &str, entry: &str, arrays: &[Vec<f32>]) -> Outcome {
    let launch = Launch::new(entry, [u32::try_from(arrays[0].len())?.div_ceil(BLOCK), 1, 1], [BLOCK, 1, 1]);
    // SAFETY: this only tries to load the driver.
    match unsafe { sys::is_culib_present() }.then(|| CudaContext::new(0)) {
        Some(Ok(gpu)) => on_gpu(&gpu, ptx, &launch, arrays),
        _ => simulated(ptx, &launch, arrays),
    }
}

fn on_gpu(gpu: &Arc<CudaContext>, ptx: &str, launch: &Launch, arrays: &[Vec<f32>]) -> Outcome {
    let (stream, length) = (gpu.default_stream(), arrays[0].len());
    let function = gpu.load_module(Ptx::from_src(ptx))?.load_function(&launch.entry)?;
    let mut result = stream.alloc_zeros::<f32>(length)?;
    let inputs = arrays.iter().map(|array| stream.clone_htod(array)).collect::<Result<Vec<_>, _>>()?;

    let mut call = stream.launch_builder(&function);
    call.arg(&mut result);
    for input in &inputs {
        call.arg(input);
    }
    call.arg(&length);
    let config = LaunchConfig { grid_dim: launch.grid.into(), block_dim: launch.block.into(), shared_mem_bytes: 0 };
    // SAFETY: these are the kernel's parameters, and it stays below `length`.
    unsafe { call.launch(config) }?;
    Ok(stream.clone_dtoh(&result)?)
}

fn simulated(ptx: &str, launch: &Launch, arrays: &[Vec<f32>]) -> Outcome {
    let length = arrays[0].len();
    let mut buffers = vec![vec![0; 4 * length]];
    buffers.extend(arrays.iter().map(|array| array.iter().flat_map(|number| number.to_le_bytes()).collect()));
    let pointers = (0..buffers.len()).map(|buffer| Argument::Pointer { buffer, offset: 0 });
    let arguments: Vec<_> = pointers.chain([Argument::Bytes(length.to_le_bytes().into())]).collect();
    sim::run(&ptx::Module::parse(ptx)?, launch, &arguments, &mut buffers, sim::Options::default())?;
    Ok(buffers[0].as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
}
