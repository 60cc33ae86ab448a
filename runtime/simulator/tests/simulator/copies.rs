//! When asynchronous copies land.

use kopt_simulator::sim::{Options, Schedule};

use crate::support::run_with;

const GARBAGE: u32 = 0xcdcd_cdcd;

/// Runs statements on the words 100, 101 and so on. `COPY n` copies word `n` to word `n` of `tile`.
fn run(statements: &str, threads: u32, schedule: Schedule) -> Vec<u32> {
    let mut body = String::from(statements);
    for n in 0..4 {
        body =
            body.replace(&format!("COPY {n}"), &format!("cp.async.ca.shared.global [tile+{0}], [data+{0}], 4", 4 * n));
    }
    let mut options = Options::default();
    options.schedule = schedule;
    run_with(&body, threads, &Vec::from_iter(100..164), options).unwrap().0
}

const SHOW: &str = "ld.shared.v4.b32 {r0, r1, r2, r3}, [tile]; st.v4.b32 [data], {r0, r1, r2, r3};";

/// The first four words of `tile`, which start as zeros, after one thread's statements.
fn tile_after(statements: &str) -> Vec<u32> {
    run(&format!("st.shared.v4.b32 [tile], {{0, 0, 0, 0}}; {statements} {SHOW}"), 1, Schedule::Apart)[..4].into()
}

#[test]
fn a_target_holds_garbage_until_the_wait() {
    assert_eq!(tile_after("COPY 1; cp.async.commit_group; bar.sync 0; membar.gl;"), [0, GARBAGE, 0, 0]);
    assert_eq!(tile_after("COPY 1; cp.async.wait_all;"), [0, 101, 0, 0]);
}

#[test]
fn a_wait_leaves_the_latest_groups_and_what_is_not_committed() {
    let groups = "COPY 0; cp.async.commit_group; COPY 1; COPY 2; cp.async.commit_group; COPY 3;";
    for (wait, landed) in [
        ("cp.async.wait_group 2;", 0),
        ("cp.async.wait_group 1;", 1),
        ("cp.async.wait_group 0;", 3),
        ("cp.async.commit_group; cp.async.commit_group; cp.async.wait_group 2;", 3),
        ("cp.async.commit_group; cp.async.commit_group; cp.async.wait_group 1;", 4),
        ("cp.async.wait_all;", 4),
    ] {
        let want = Vec::from_iter((0..4).map(|n| if n < landed { 100 + n } else { GARBAGE }));
        assert_eq!(tile_after(&format!("{groups} {wait}")), want, "{wait}");
    }
}

#[test]
fn an_ignored_source_is_not_read() {
    let copies = "setp.eq.u32 p, t, 0; cp.async.ca.shared.global [tile], [data+4096], 8, p;
                  cp.async.ca.shared.global [tile+8], [data], 8, !p; cp.async.wait_all;";
    assert_eq!(tile_after(&format!("st.shared.u64 [tile], -1; {copies}")), [0, 0, 100, 101]);
}

/// Each thread copies its own word to `[r]`, and `[r1]` is its neighbour's.
const OWN_WORD: &str =
    "mov.u32 r, tile; mad.lo.u32 r, t, 4, r; xor.b32 r1, r, 4; cp.async.ca.shared.global [r], [mine], 4;";
const READ_NEIGHBOUR: &str = "ld.shared.u32 r, [r1]; st.u32 [mine], r;";

#[test]
fn another_thread_needs_the_wait_and_then_a_barrier() {
    for (between, want) in [
        ("cp.async.wait_all; bar.warp.sync -1;", [101, 100]),
        ("bar.warp.sync -1; cp.async.wait_all;", [GARBAGE; 2]),
        ("setp.eq.u32 p, t, 0; @p cp.async.wait_all; bar.sync 0;", [GARBAGE, 100]),
    ] {
        assert_eq!(run(&format!("{OWN_WORD} {between} {READ_NEIGHBOUR}"), 32, Schedule::Apart)[..2], want, "{between}");
    }
}

const INIT: &str = "mbarrier.init.shared.b64 [tile+1024], 1;";
const WAIT: &str = "again: mbarrier.test_wait.parity.shared.b64 p, [tile+1024], 0; @!p bra again;";

#[test]
fn an_mbarrier_lands_the_copies_before_the_arrival() {
    for arrival in [
        "cp.async.mbarrier.arrive.noinc.shared.b64 [tile+1024];",
        "cp.async.mbarrier.arrive.shared.b64 [tile+1024]; mbarrier.arrive.shared.b64 _, [tile+1024];",
    ] {
        assert_eq!(tile_after(&format!("{INIT} COPY 0; {arrival} COPY 1; {WAIT}")), [100, GARBAGE, 0, 0]);
        assert_eq!(tile_after(&format!("{INIT} COPY 0; {arrival}")), [GARBAGE, 0, 0, 0]);
    }
    let plain_arrival = "mbarrier.arrive.shared.b64 _, [tile+1024];";
    assert_eq!(tile_after(&format!("{INIT} COPY 0; {plain_arrival} {WAIT}")), [GARBAGE, 0, 0, 0]);
}

#[test]
fn an_arrival_that_increments_does_not_finish_the_phase() {
    let body = format!(
        "{INIT} cp.async.mbarrier.arrive.shared.b64 [tile+1024];
         mbarrier.test_wait.parity.shared.b64 p, [tile+1024], 0; selp.u32 r, 1, 0, p; st.u32 [data], r;"
    );
    assert_eq!(run(&body, 1, Schedule::Apart)[0], 0);
}

#[test]
fn copies_outlive_the_warp_that_starts_them() {
    let body = format!(
        "setp.eq.u32 p, t, 0; @p mbarrier.init.shared.b64 [tile+1024], 32; bar.sync 0;
         setp.lt.u32 p, t, 32; @p bra again; {OWN_WORD} cp.async.mbarrier.arrive.noinc.shared.b64 [tile+1024]; exit;
         {WAIT} mov.u32 r, tile; mad.lo.u32 r, t, 4, r; ld.shared.u32 r, [r+128]; st.u32 [mine], r;"
    );
    for schedule in [Schedule::Together, Schedule::Apart, Schedule::Alone] {
        assert_eq!(run(&body, 64, schedule)[..32], Vec::from_iter(132..164));
    }
}

#[test]
fn copies_that_are_never_waited_for_take_bounded_memory() {
    let flood = "mov.u32 r, 0; more: COPY 1; add.u32 r, r, 1; setp.lt.u32 p, r, 0x100000; @p bra more;";
    assert_eq!(tile_after(&format!("COPY 0; {flood}")), [100, 101, 0, 0]);
}
