//! The model of time. `benches/model-time --check` compares it with published rates.

use std::num::NonZeroU32;
use std::time::Duration;

use kopt_simulator::sim::{Bound, Estimate, Options};
use kopt_simulator::{Launch, ptx};
use kopt_target::Gpu;

use crate::support::{kernel, launch, run_with};

const GPU: Gpu = Gpu::H100;

/// Sets `r3` to the thread's index in the grid.
const GLOBAL_ID: &str = "mov.u32 r1, %ctaid.x; mov.u32 r2, %ntid.x; mad.lo.u32 r3, r1, r2, t;";

fn estimate_of(body: &str, shape: &Launch, multiprocessors: u32) -> Estimate {
    let mut options = Options::default();
    (options.estimates, options.multiprocessors) = (true, NonZeroU32::new(multiprocessors));
    let module = ptx::Module::parse(&kernel(body)).unwrap();
    launch(&module, shape, &vec![0; 1 << 20], options).unwrap().1.estimate.unwrap()
}

fn shape(blocks: u32, threads: u32) -> Launch {
    Launch::new("k", [blocks, 1, 1], [threads, 1, 1])
}

/// On one multiprocessor.
fn estimate(body: &str, blocks: u32, threads: u32) -> Estimate {
    estimate_of(body, &shape(blocks, threads), 1)
}

fn cycles(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6 * GPU.megahertz
}

fn under(bound: Bound, estimate: &Estimate) -> f64 {
    cycles(estimate.bounds[&bound])
}

/// The latency that a body adds to one warp's.
fn latency(body: &str) -> f64 {
    under(Bound::Latency, &estimate(body, 1, 32)) - under(Bound::Latency, &estimate("", 1, 32))
}

fn repeat(count: u32, body: &str) -> String {
    format!("mov.u32 r0, 0; again: {body} add.u32 r0, r0, 1; setp.lt.u32 p0, r0, {count}; @p0 bra again;")
}

#[track_caller]
fn assert_near(found: f64, expected: impl Into<f64>) {
    let expected = expected.into();
    assert!((found / expected - 1.0).abs() < 0.08, "{found} is not near {expected}");
}

fn dram_cycles(bytes: u32) -> f64 {
    f64::from(bytes) / GPU.memory.dram_bytes_per_cycle
}

fn wide_update() -> String {
    format!("{GLOBAL_ID} mad.wide.u32 d, r3, 16, data; ld.v2.u64 {{d0, d1}}, [d]; st.v2.u64 [d], {{d1, d0}};")
}

#[test]
fn there_is_an_estimate_only_on_request() {
    let mut options = Options::default();
    options.counts = true;
    assert_eq!(run_with("", 32, &[0], options).unwrap().1.estimate, None);
    let empty = estimate_of("", &shape(1, 1), 0);
    assert_eq!((empty.multiprocessors, empty.overhead), (132, Duration::from_nanos(2500)));
    assert_eq!(empty.time, empty.overhead + empty.bounds[&Bound::Latency]);
}

#[test]
fn a_wide_stream_is_bound_by_dram() {
    let found = estimate(&wide_update(), 64, 256);
    assert_eq!(found.bound, Bound::Dram);
    assert_near(under(Bound::Dram, &found), dram_cycles(2 * 16 * 64 * 256));
}

#[test]
fn a_share_of_a_launch_takes_the_time_of_the_whole() {
    let (share, whole) = (estimate(&wide_update(), 16, 256), estimate_of(&wide_update(), &shape(48 * 16, 256), 48));
    assert_eq!((share.time, share.bounds), (whole.time, whole.bounds));
}

#[test]
fn small_blocks_are_bound_by_their_starts() {
    let found = estimate("", 1000, 32);
    assert_eq!(found.bound, Bound::Launch);
    assert_near(cycles(found.time - found.overhead), 1000 * GPU.startup.block_interval);
}

#[test]
fn arithmetic_is_bound_by_its_pipe() {
    for (instruction, rate) in [
        ("fma.rn.f32 r, r1, r1, r1;", GPU.pipes.float),
        ("fma.rn.f64 d, d1, d1, d1;", GPU.pipes.double),
        ("xor.b32 r, r1, r2;", GPU.pipes.logic),
        ("ex2.approx.f32 r, r1;", GPU.pipes.special),
        ("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {r,r1}, {t,t,t,t}, {t,t}, {t,t};", 1.0),
    ] {
        let found = estimate(&repeat(2, &instruction.repeat(100)), 1, 1024);
        assert_eq!(found.bound, Bound::Issue, "{instruction}");
        assert_near(under(Bound::Issue, &found), 32.0 * 200.0 / rate);
    }
}

#[test]
fn independent_loads_overlap_and_dependent_ones_do_not() {
    let dram = GPU.latency.dram;
    let (first, store) = ("ld.u64 d, [data]; add.u64 d, d, data;", "st.u64 [data+512], d1;");
    assert_near(latency(&format!("{first} ld.u64 d1, [data+128]; {store}")), dram);
    assert_near(latency(&format!("{first} ld.u64 d1, [d+128]; {store}")), 2 * dram);
    assert_near(latency(&format!("{first} bra next; next: ld.u64 d1, [data+128]; {store}")), 2 * dram);
}

#[test]
fn only_an_invariant_load_passes_a_store() {
    let copy = |load| format!("{load} r, [data]; st.u32 [data+512], r; {load} r1, [data+128]; st.u32 [data+640], r1;");
    assert_near(latency(&copy("ld.global.nc.u32")), GPU.latency.dram);
    assert_near(latency(&copy("ld.global.u32")), 2 * GPU.latency.dram);
}

#[test]
fn asynchronous_copies_cost_latency_when_they_are_waited_for() {
    let copy = "cp.async.ca.shared.global [tile], [data], 4; cp.async.commit_group;";
    assert!(latency(&format!("{copy} cp.async.wait_group 1;")) < 50.0);
    assert_near(latency(&format!("{copy} cp.async.wait_group 0;")), GPU.latency.dram);
}

#[test]
fn warps_wait_for_each_other_at_a_barrier() {
    let load = |test| format!("setp.{test}.u32 p, t, 32; @p ld.u32 r, [mine]; @p st.u32 [mine], r;");
    let life = |between| under(Bound::Latency, &estimate(&format!("{} {between} {}", load("lt"), load("ge")), 1, 64));
    assert_near(life("bar.sync 0;") - life(""), GPU.latency.dram + GPU.latency.barrier);
}

#[test]
fn shared_memory_limits_the_blocks_in_flight() {
    let life = |shared_bytes| {
        let mut shape = shape(64, 256);
        shape.shared_bytes = shared_bytes;
        under(Bound::Latency, &estimate_of(&wide_update(), &shape, 1))
    };
    assert_near(life(100 << 10) / life(0), 4);
}

#[test]
fn bank_conflicts_are_bound_by_l1() {
    let strided = |stride| {
        let address = format!("and.b32 r1, t, 31; mov.u32 r2, tile; mad.lo.u32 r2, r1, {stride}, r2;");
        estimate(&(address + &repeat(50, "ld.shared.u32 r, [r2];")), 1, 1024)
    };
    assert_eq!(strided(128).bound, Bound::L1);
    assert_near(under(Bound::L1, &strided(128)), 32 * 50 * 32);
    assert_near(under(Bound::L1, &strided(132)), 32 * 50);
}

#[test]
fn a_second_pass_is_free_only_while_the_resident_rows_fit_in_the_caches() {
    // Each of 8 resident blocks reads its row twice, 4 KB at a time.
    let passes = |steps: u32| {
        let index = format!("rem.u32 r, r0, {steps}; mad.lo.u32 r, r1, {steps}, r; mad.lo.u32 r, r, 256, t;");
        let step = format!("mov.u32 r1, %ctaid.x; {index} mad.wide.u32 d, r, 16, data; ld.v2.u64 {{d0, d1}}, [d];");
        under(Bound::Dram, &estimate(&repeat(2 * steps, &step), 8, 256)) / dram_cycles(8 * steps * 4096)
    };
    assert_near(passes(4), 1);
    assert_near(passes(16), 2);
}

#[test]
fn scattered_stores_are_bound_by_l2() {
    // Eight stores fill each sector.
    let step = "mad.wide.u32 d, r3, 32, data; mad.wide.u32 d, r0, 4, d; st.u32 [d], t;";
    let found = estimate(&format!("{GLOBAL_ID} {}", repeat(8, step)), 8, 256);
    assert_eq!(found.bound, Bound::L2);
    assert_near(under(Bound::L2, &found), 8.0 * 2048.0 * GPU.memory.update_cycles);
}

#[test]
fn atomics_on_one_address_queue_unless_the_warp_combines_them() {
    let atomics = |instruction| estimate_of(instruction, &shape(132, 256), 0);
    let (floats, integers) = (atomics("red.add.f32 [data], t;"), atomics("red.add.u32 [data], t;"));
    assert_eq!(floats.bound, Bound::Atomic);
    assert_near(under(Bound::Atomic, &floats), 132.0 * 256.0 * GPU.memory.same_line_atomic_cycles);
    assert_near(under(Bound::Atomic, &floats) / under(Bound::Atomic, &integers), 32);
}

#[test]
fn a_long_block_is_timed_in_pieces_with_none_lost() {
    let life = |count| under(Bound::Latency, &estimate(&repeat(count, ""), 1, 32));
    assert_near(life(1_000_000) / life(10_000), 100);
}
