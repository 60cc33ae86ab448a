//! Runs a kernel that `build.rs` compiled, on a GPU or else on the simulator. It links only `kopt-runtime`.

use std::error::Error;

use kopt_runtime::{
    Argument, Launch, cuda,
    plan::{Device, Parameter, Plan},
    ptx, sim,
};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/scale.ptx"));
const PLAN: &str = include_str!(concat!(env!("OUT_DIR"), "/plan.json"));

fn main() -> Result<(), Box<dyn Error>> {
    let mut memory = [(0..4096).flat_map(|index| (index as f32).to_le_bytes()).collect::<Vec<_>>()];
    let arguments = [Argument::Pointer { buffer: 0, offset: 0 }, Argument::Bytes(2.5_f32.to_le_bytes().into())];

    // The plan looks at the address and length that the buffer really has.
    let (plan, general) = (Plan::from_json(PLAN)?, Launch::new("scale", [16, 1, 1], [256, 1, 1]));
    let choose = |extent: (u64, u64), device| {
        plan.choose(&general, &arguments.each_ref().map(|argument| Parameter::of(argument, |_| extent)), device)
    };
    let launch;
    if let Ok(gpu) = cuda::Device::open() {
        let buffers = gpu.upload(&memory)?;
        launch = choose(buffers.extent(0), Some(Device::new(gpu.multiprocessors)));
        gpu.load(PTX)?.launch(&launch, &arguments, &buffers)?;
        buffers.download(&mut memory)?;
    } else {
        launch = choose((Argument::simulated_address(0), memory[0].len() as u64), None);
        sim::run(&ptx::Module::parse(PTX)?, &launch, &arguments, &mut memory, sim::Options::default())?;
    }

    let result: Vec<_> = memory[0].as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    assert!(result.iter().enumerate().all(|(index, &value)| value == 2.5 * index as f32));
    println!("{} on {} blocks: {:?}", launch.entry, launch.grid[0], &result[..4]);
    Ok(())
}
