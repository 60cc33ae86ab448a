use super::*;
use crate::{Argument, Launch};

fn plan(entry: Entry) -> Plan {
    Plan::new(vec![Kernel::new("k", vec![entry])])
}

fn meets(requirement: Requirement, parameters: &[Parameter]) -> bool {
    let launch = Launch::new("k", [8, 1, 1], [64, 2, 1]);
    plan(Entry::new("fast", vec![requirement])).choose(&launch, parameters, None).entry == "fast"
}

fn reshaped(entry: Entry, grid: [u32; 3], block: [u32; 3], device: Option<Device>) -> Option<[[u32; 3]; 2]> {
    let chosen = plan(entry).choose(&Launch::new("k", grid, block), &[], device);
    (chosen.entry == "fast").then_some([chosen.grid, chosen.block])
}

fn coarse(instances: [u32; 3], regroup: bool) -> Entry {
    Entry { instances, regroup, ..Entry::new("fast", Vec::new()) }
}

#[test]
fn buffers_meet_requirements_to_the_byte() {
    let buffer = |address, length| Parameter::Buffer { address, length };
    let aligned = Requirement::Aligned { parameter: 0, bytes: 16 };
    assert!(meets(aligned, &[buffer(32, None)]));
    assert!(!meets(aligned, &[buffer(40, None)]));
    assert!(!meets(aligned, &[Parameter::Integer(32)]));
    assert!(!meets(aligned, &[]));

    let disjoint = Requirement::Disjoint { parameters: [0, 1] };
    assert!(meets(disjoint, &[buffer(16, Some(16)), buffer(32, Some(1))]));
    assert!(!meets(disjoint, &[buffer(16, Some(17)), buffer(32, Some(1))]));
    assert!(!meets(disjoint, &[buffer(16, Some(16)), buffer(32, None)]));
    assert!(!meets(disjoint, &[buffer(u64::MAX, Some(32)), buffer(16, Some(1))]));
}

#[test]
fn integers_are_signed_at_their_own_width() {
    let integer = |number: i32| [Parameter::of(&Argument::Bytes(number.to_le_bytes().into()), |_| (0, 0))];
    assert!(meets(Requirement::Equal { parameter: 0, value: -8 }, &integer(-8)));
    assert!(meets(Requirement::Multiple { parameter: 0, of: 4 }, &integer(-8)));
    assert!(!meets(Requirement::Multiple { parameter: 0, of: 4 }, &integer(6)));
}

#[test]
fn requirements_on_the_launch_see_the_original() {
    assert!(meets(Requirement::Block { sides: [64, 2, 1] }, &[]));
    assert!(!meets(Requirement::Block { sides: [2, 64, 1] }, &[]));
    assert!(meets(Requirement::InstancesBelow { limit: 513 }, &[]));
    assert!(!meets(Requirement::InstancesBelow { limit: 512 }, &[]));
}

#[test]
fn a_block_that_must_stay_one_shrinks() {
    assert_eq!(reshaped(coarse([4, 2, 1], false), [3, 5, 1], [16, 16, 1], None), Some([[3, 5, 1], [4, 8, 1]]));
    assert_eq!(reshaped(coarse([4, 1, 1], false), [2, 1, 1], [50, 1, 1], None), None);
}

#[test]
fn small_blocks_are_regrouped_and_axes_swapped() {
    let swapped = Entry { axes: [1, 0, 2], ..coarse([4, 1, 1], true) };
    assert_eq!(reshaped(swapped.clone(), [2, 512, 1], [256, 1, 1], None), Some([[1, 256, 1], [128, 2, 1]]));
    assert_eq!(reshaped(swapped, [64, 100, 1], [1; 3], None), Some([[1, 8, 1], [25, 8, 1]]));
    let too_tall = Entry { axes: [1, 0, 2], ..coarse([1; 3], false) };
    assert_eq!(reshaped(too_tall, [70_000, 1, 1], [8, 32, 1], None), None);
}

#[test]
fn a_device_keeps_enough_threads() {
    let device = Some(Device::new(100));
    assert!(reshaped(coarse([4, 1, 1], true), [800, 1, 1], [256, 1, 1], device).is_some());
    assert!(reshaped(coarse([4, 1, 1], true), [796, 1, 1], [256, 1, 1], device).is_none());
    assert!(reshaped(coarse([4, 1, 1], false), [1 << 20, 1, 1], [64, 1, 1], device).is_none());
    assert!(reshaped(coarse([1; 3], false), [1; 3], [1; 3], device).is_some());
}

#[test]
fn every_instance_runs_once() {
    let (mut random, mut chosen) = (fastrand::Rng::with_seed(6), 0);
    for _ in 0..2000 {
        let mut entry = coarse([0; 3].map(|_| 1 << random.u32(0..2)), random.bool());
        random.shuffle(&mut entry.axes);
        let (grid, block) = ([0; 3].map(|_| random.u32(0..200)), [0; 3].map(|_| random.u32(1..9)));
        let Some([new_grid, new_block]) = reshaped(entry.clone(), grid, block, None) else { continue };
        chosen += 1;
        for (axis, old) in entry.axes.map(usize::from).into_iter().enumerate() {
            assert_eq!(new_grid[axis] * new_block[axis] * entry.instances[axis], grid[old] * block[old]);
            assert!(entry.regroup || new_grid[axis] == grid[old]);
        }
    }
    assert!(chosen > 500, "only {chosen} launches divided");
}

#[test]
fn tiles_round_up_only_where_the_launch_covers_a_parameter() {
    let tiled =
        |requires| Entry { tile: Some([16, 8, 1]), groups: [2, 2, 1], regroup: true, ..Entry::new("fast", requires) };
    let sides = |entry: Entry, grid, block, integers: &[i64]| {
        let parameters: Vec<_> = integers.iter().copied().map(Parameter::Integer).collect();
        entry.launch(&Launch::new("k", grid, block), &parameters).ok().map(|new| [new.grid, new.block])
    };
    let covers = || tiled(vec![Requirement::Covers { parameter: 0, axis: 0 }]);
    assert_eq!(sides(tiled(Vec::new()), [4, 2, 1], [16, 16, 1], &[]), Some([[2, 2, 1], [16, 8, 1]]));
    assert_eq!(sides(tiled(Vec::new()), [5, 2, 1], [16, 16, 1], &[]), None);
    assert_eq!(sides(covers(), [5, 2, 1], [16, 16, 1], &[80]), Some([[3, 2, 1], [16, 8, 1]]));
    assert_eq!(sides(covers(), [5, 2, 1], [16, 16, 1], &[81]), None);
    assert_eq!(sides(covers(), [5, 2, 1], [16, 16, 1], &[-1]), None);

    let matrix = || tiled(vec![Requirement::Matrix { rows: 0, columns: 1 }]);
    assert_eq!(sides(matrix(), [9, 1, 1], [64, 1, 1], &[17, 33]), Some([[2, 2, 1], [16, 8, 1]]));
    assert_eq!(sides(matrix(), [8, 1, 1], [64, 1, 1], &[17, 33]), None);
    assert_eq!(sides(matrix(), [9, 2, 1], [64, 1, 1], &[17, 33]), None);
    assert_eq!(sides(matrix(), [9, 1, 1], [64, 1, 1], &[0, 33]), None);
}

/// A warp's work in a loop up to parameter 0, in cycles for each iteration.
fn work(issue: f64, latency: f64) -> Option<Work> {
    let [issue, latency] = [issue, latency].map(|cycles| (cycles * time::UNIT) as u64);
    Some(Work::new(32, 0, vec![time::Term { times: vec![0], issue, latency, ..Default::default() }]))
}

fn fastest(entry: Entry, blocks: u32, block: u32, device: Option<Device>) -> String {
    let kernel = Kernel { work: work(10.0, 100.0), ..Kernel::new("k", vec![entry]) };
    let launch = Launch::new("k", [blocks, 1, 1], [block, 1, 1]);
    Plan::new(vec![kernel]).choose(&launch, &[Parameter::Integer(1000)], device).entry
}

#[test]
fn the_model_decides_for_the_launch_and_the_device() {
    // Four instances in half their instructions, with a longer chain.
    let entry = || Entry { work: work(20.0, 300.0), ..coarse([4, 1, 1], false) };
    let device = Some(Device::new(100));
    assert_eq!(fastest(entry(), 10_000, 256, device), "fast");
    assert_eq!(fastest(entry(), 100, 256, device), "k");
    assert_eq!(fastest(entry(), 100, 256, Some(Device::new(1))), "fast");
    assert_eq!(fastest(entry(), 1, 256, None), "fast");
    // Blocks of 4 issue as many warps as blocks of 16.
    assert_eq!(fastest(entry(), 100_000, 16, device), "k");
}

#[test]
fn a_gain_within_the_error_keeps_the_general_entry() {
    let gaining = |factor: f64| Entry { work: work(10.0 * factor, 100.0 * factor), ..coarse([1; 3], false) };
    assert_eq!(fastest(gaining(0.99), 10_000, 256, None), "k");
    assert_eq!(fastest(gaining(0.95), 10_000, 256, None), "fast");
}

#[test]
fn only_a_plan_that_is_understood_is_read() {
    let written = plan(Entry::new("fast", vec![Requirement::Disjoint { parameters: [0, 1] }]));
    let text = written.to_json();
    assert_eq!(Plan::from_json(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), Ok(written));
    let refusal = |text: String| Plan::from_json(&text).unwrap_err().to_string();
    assert!(refusal(text.replace("\"version\": 2", "\"version\": 3")).contains("version 3"));
    assert!(refusal(text.replace("disjoint", "sorted")).contains("sorted"));
}
