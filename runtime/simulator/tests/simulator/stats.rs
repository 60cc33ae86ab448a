//! The counts.

use kopt_simulator::sim::{Options, Stats};

use crate::support::run_with;

fn count(body: &str, threads: u32) -> Stats {
    let mut options = Options::default();
    options.counts = true;
    run_with(body, threads, &[0; 2048], options).unwrap().1
}

#[test]
fn diverged_lanes_count_once_after_they_meet() {
    let body = "setp.lt.u32 p, t, 8; @p bra rare; join: mul.f32 r, r, r; ret; rare: add.f32 r, r, r; bra join;";
    let stats = count(body, 64);
    assert_eq!((stats.by_opcode["add"], stats.by_opcode["mul"], stats.by_kind["float"]), (1, 2, 3));
    assert_eq!(stats.warp_instructions - count("", 64).warp_instructions, 10);
    let looping = count("mov.u32 r, t; again: sub.u32 r, r, 1; setp.gt.s32 p, r, 0; @p bra again; neg.s32 r, r;", 32);
    assert_eq!((looping.by_opcode["sub"], looping.by_opcode["neg"]), (31, 1));
}

#[test]
fn sectors_follow_the_addresses() {
    for (stride, offset, sectors) in [(0, 0, 1), (4, 0, 4), (4, 4, 5), (8, 0, 8), (128, 0, 32)] {
        let stats = count(&format!("mad.wide.u32 d, t, {stride}, data; ld.u32 r, [d+{offset}];"), 32);
        assert_eq!((stats.global_accesses, stats.sectors, stats.shared_accesses), (1, sectors, 0));
    }
}

#[test]
fn bank_conflicts_follow_the_stride() {
    for (ty, stride, conflicts) in [
        ("u32", 0, 0),
        ("u32", 4, 0),
        ("u32", 8, 1),
        ("u32", 128, 31),
        ("u32", 132, 0),
        ("u8", 1, 0),
        ("u64", 8, 0),
        ("u64", 16, 2),
    ] {
        let stats = count(&format!("mov.u32 r, tile; mad.lo.u32 r, t, {stride}, r; ld.shared.{ty} d, [r];"), 32);
        assert_eq!((stats.shared_accesses, stats.bank_conflicts, stats.sectors), (1, conflicts, 0), "{ty} {stride}");
    }
}
