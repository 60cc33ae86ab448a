//! Reads a launch plan. It must survive being written, and any launch that it picks must run each instance once.

#![no_main]

use kopt_runtime::Launch;
use kopt_runtime::plan::{Device, Entry, Parameter, Plan};

const LAUNCHES: [[[u32; 3]; 2]; 5] = [
    [[8, 1, 1], [256, 1, 1]],
    [[6, 10, 3], [16, 8, 2]],
    [[120, 7, 1], [1, 1, 1]],
    [[i32::MAX as u32, 65535, 65535], [1024, 1, 1]],
    [[0, u32::MAX, 1], [u32::MAX, 0, 1]],
];

const PARAMETERS: [Parameter; 7] = [
    Parameter::Buffer { address: 0x1000, length: Some(0x1000) },
    Parameter::Buffer { address: 0x2000, length: Some(4) },
    Parameter::Integer(2048),
    Parameter::Integer(i64::MIN),
    Parameter::Buffer { address: u64::MAX, length: Some(2) },
    Parameter::Buffer { address: 0, length: None },
    Parameter::Other,
];

fn product(sides: &[[u32; 3]]) -> u128 {
    sides.as_flattened().iter().fold(1, |product, &side| product.saturating_mul(side.into()))
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(plan) = Plan::from_json(text) else { return };
    assert_eq!(Plan::from_json(&plan.to_json()).as_ref(), Ok(&plan));
    let Some(kernel) = plan.kernels.first() else { return };
    for [grid, block] in LAUNCHES {
        for device in [None, Some(Device::new(2)), Some(Device::new(u32::MAX))] {
            let launch = Launch::new(&kernel.name, grid, block);
            let chosen = plan.choose(&launch, &PARAMETERS, device);
            let mut entries = plan.kernels.iter().flat_map(|kernel| &kernel.entries);
            let covers = |entry: &Entry| {
                let run = product(&[chosen.grid, chosen.block, entry.instances, entry.groups]);
                // Tiles that round up leave it to the kernel's guards.
                (0..3).any(|axis| entry.rounds_up(axis)) || run == product(&[grid, block, [entry.team, 1, 1]])
            };
            assert!(chosen == launch || entries.any(|entry| entry.name == chosen.entry && covers(entry)));
        }
    }
});
