//! A kernel that writes its launch and its parameters to a buffer.

use std::time::Duration;

use kopt_runtime::cuda::Device;
use kopt_runtime::{Argument, Launch, ptx, sim};

pub const PTX: &str = include_str!("kernels.ptx");

pub fn echo_arguments() -> [Argument; 3] {
    [Argument::Bytes(vec![200]), Argument::Pointer { buffer: 1, offset: 8 }, Argument::Bytes((1..=12).collect())]
}

/// Checks that the launch and each parameter reach the kernel, as they do on the simulator.
pub fn echo(device: &Device, shared_bytes: u32) -> Duration {
    let mut launch = Launch::new("echo", [2, 3, 4], [5, 6, 7]);
    launch.shared_bytes = shared_bytes;
    let mut data = [vec![], vec![9; 56]];
    let buffers = device.upload(&data).unwrap();
    assert_eq!((buffers.extent(1).0 % 256, buffers.extent(1).1), (0, 56));
    let time = device.load(&format!("\u{feff}{PTX}")).unwrap().launch(&launch, &echo_arguments(), &buffers).unwrap();
    let mut results = [vec![], vec![]];
    buffers.download(&mut results).unwrap();
    sim::run(&ptx::Module::parse(PTX).unwrap(), &launch, &echo_arguments(), &mut data, Default::default()).unwrap();
    assert_eq!(results, data);
    assert_eq!(data[1][4..16], [9, 9, 9, 9, 2, 0, 0, 0, 3, 0, 0, 0]);
    time
}
