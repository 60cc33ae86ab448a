//! Divergence, warp operations and barriers.

use kopt_simulator::sim::{FaultKind, Options, Schedule};
use kopt_simulator::{Launch, ptx};

use crate::support::{fault, kernel, launch, run, run_with};

/// What each thread leaves in `r`.
fn per_thread(body: &str, threads: u32) -> Vec<u32> {
    run(&format!("{body}\nst.u32 [mine], r;"), threads)
}

fn each(threads: u32, f: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..threads).map(f).collect()
}

fn under(schedule: Schedule, body: &str) -> Vec<u32> {
    let mut options = Options::default();
    options.schedule = schedule;
    run_with(body, 32, &[0; 64], options).unwrap().0[..32].into()
}

/// What each lane of one warp leaves in `r`, which must be the same under each schedule.
#[track_caller]
fn per_lane(body: &str) -> Vec<u32> {
    let body = format!("{body}\nst.u32 [mine], r;");
    let [first, others @ ..] = [Schedule::Together, Schedule::Apart, Schedule::Alone].map(|it| under(it, &body));
    others.iter().for_each(|other| assert_eq!(other, &first));
    first
}

#[test]
fn shuffles_stay_in_their_segments() {
    assert_eq!(
        per_thread("shfl.sync.up.b32 r, t, 3, 0x1800, -1;", 32),
        each(32, |t| if t % 8 < 3 { t } else { t - 3 })
    );
    assert_eq!(per_thread("shfl.sync.idx.b32 r, t, 19, 0x101f, -1;", 64), each(64, |t| t / 16 * 16 + 3));
    assert_eq!(per_thread("shfl.sync.bfly.b32 r, t, 5, 31, -1;", 32), each(32, |t| t ^ 5));
    assert_eq!(per_thread("shfl.bfly.b32 r, t, 5, 31;", 32), each(32, |t| t ^ 5));
    let in_range = per_thread("shfl.sync.down.b32 r|p, t, 2, 0x181f, -1; selp.u32 r, r, 99, p;", 32);
    assert_eq!(in_range, each(32, |t| if t % 8 < 6 { t + 2 } else { 99 }));
}

#[test]
fn shuffles_take_any_clamp() {
    // A lane whose source is out of range keeps its own value, and adds 100 to it here.
    let shuffle = |mode: &str, lane: u32, clamp: u32| {
        per_lane(&format!("shfl.sync.{mode}.b32 r|p, t, {lane}, {clamp}, -1; @!p add.u32 r, r, 100;"))
    };
    assert_eq!(shuffle("down", 3, 20), each(32, |t| if t + 3 <= 20 { t + 3 } else { t + 100 }));
    assert_eq!(shuffle("up", 2, 0x1005), each(32, |t| if t % 16 >= 7 { t - 2 } else { t + 100 }));
    assert_eq!(shuffle("idx", 6, 0x1805), each(32, |t| t + 100));
    assert_eq!(shuffle("idx", 37, 0xffff_f8e5), each(32, |t| t / 8 * 8 + 5));
    // A butterfly may read an earlier segment, but not a later one.
    assert_eq!(shuffle("bfly", 8, 0x181f), each(32, |t| if t & 8 != 0 { t - 8 } else { t + 100 }));
    // A segment mask need not be a run of high bits.
    assert_eq!(shuffle("idx", 0, 0x051f), each(32, |t| t & 5));
}

#[test]
fn a_uniform_vote_asks_whether_the_members_agree() {
    let vote = |limit: u32| {
        per_lane(&format!(
            "setp.lt.u32 p, t, 16; selp.b32 r, 0xffff, 0xffff0000, p;
             setp.lt.u32 p, t, {limit}; vote.sync.uni.pred p, !p, r; selp.u32 r, 1, 0, p;"
        ))
    };
    assert_eq!(vote(16), [1; 32]);
    assert_eq!(vote(20), each(32, |t| (t < 16).into()));
}

#[test]
fn the_active_mask_has_the_lanes_that_run_together() {
    let body = "setp.ge.u32 p, t, 24; @p exit; setp.lt.u32 p, t, 8; @p bra low;
                activemask.b32 r; bra done; low: mov.b32 r, 0; setp.ne.u32 p, t, 0; @p activemask.b32 r;
                done: st.u32 [mine], r;";
    assert_eq!(under(Schedule::Together, body), [&[0][..], &[0xfe; 7], &[0xff_ff00; 16], &[0; 8]].concat());
    assert_eq!(under(Schedule::Alone, "activemask.b32 r; st.u32 [mine], r;"), each(32, |t| 1 << t));
}

#[test]
fn lanes_meet_in_different_iterations() {
    // Each lane joins once, in iteration `t % 4`, and brings that number.
    let body = "and.b32 r1, t, 3; mov.u32 r2, 0;
                again: setp.eq.u32 p, r1, r2; @p redux.sync.add.u32 r, r2, -1;
                add.u32 r2, r2, 1; setp.lt.u32 p, r2, 4; @p bra again;";
    assert_eq!(per_lane(body), [8 * (1 + 2 + 3); 32]);
}

#[test]
fn lanes_stop_waiting_for_those_that_exit_later() {
    // Lane `t` votes `t + 1` times, so the last vote is among it and those above it.
    let leaving = "mov.u32 r1, 0; again: setp.eq.u32 p, 0, 0; vote.sync.ballot.b32 r, p, -1;
                   add.u32 r1, r1, 1; setp.le.u32 p, r1, t; @p bra again;";
    assert_eq!(per_lane(leaving), each(32, |t| !0 << t));
    // The upper half passes the same instruction with a mask of its own.
    let apart = "setp.lt.u32 p, t, 16; selp.b32 r, -1, 0xffff0000, p; redux.sync.max.u32 r, t, r;";
    assert_eq!(per_lane(apart), each(32, |t| t | 15));
}

#[test]
fn a_thread_can_exit_from_a_callee() {
    let body = "call f, (t); redux.sync.add.u32 r, 1, -1; setp.eq.u32 p, 0, 0; barrier.red.popc.u32 r1, 0, p;
                mad.lo.u32 r, r1, 100, r; st.u32 [mine], r;";
    let callee = ".func f(.reg .b32 n) { .reg .pred q; setp.lt.u32 q, n, 40; @q ret; exit; }";
    let module = ptx::Module::parse(&(kernel(body) + callee)).unwrap();
    let (data, _) = launch(&module, &Launch::new("k", [1; 3], [96, 1, 1]), &[0; 96], Options::default()).unwrap();
    assert_eq!(data, [&[4032; 32][..], &[4008; 8], &[0; 56]].concat());
}

#[test]
fn spinning_lanes_do_not_starve_the_holder_of_a_lock() {
    // A spin that stores, or synchronises, looks less idle than a bare one.
    for spin in ["", "st.u32 [mine], t;", "bar.warp.sync r2;", "nanosleep.u32 20;"] {
        let body = format!(
            "mov.u32 r2, %lanemask_eq; again: {spin} atom.acquire.cas.b32 r1, [data+128], 0, 1;
             setp.ne.u32 p, r1, 0; @p bra again;
             ld.u32 r, [data+132]; add.u32 r1, r, 1; st.u32 [data+132], r1; st.release.gpu.u32 [data+128], 0;
             st.u32 [mine], r;"
        );
        for schedule in [Schedule::Together, Schedule::Apart, Schedule::Alone] {
            let mut turns = under(schedule, &body);
            turns.sort_unstable();
            assert_eq!(turns, each(32, |t| t), "{spin} under {schedule:?}");
        }
    }
}

#[test]
fn absent_and_exited_lanes_take_no_part() {
    assert_eq!(per_thread("setp.ne.u32 p, t, 33; vote.sync.ballot.b32 r, p, -1;", 36)[31..], [!0, 13, 13, 13, 13]);
    assert_eq!(per_thread("setp.lt.u32 p, t, 2; @p ret; redux.sync.add.u32 r, t, -1;", 5), [0, 0, 9, 9, 9]);
    assert_eq!(per_thread("and.b32 r, t, 1; match.any.sync.b32 r, r, 15;", 4), [5, 10, 5, 10]);
    assert_eq!(per_thread("setp.lt.u32 p, t, 40; @!p ret; bar.red.popc.u32 r, 0, p;", 96)[0], 40);
}

#[test]
fn lanes_meet_in_different_instructions() {
    let body = "setp.lt.u32 p, t, 16; @p bra low;
                shfl.sync.bfly.b32 r, 100, 16, 31, -1; bra done;
                low: shfl.sync.bfly.b32 r, t, 16, 31, -1; done:";
    assert_eq!(per_thread(body, 32), each(32, |t| if t < 16 { 100 } else { t - 16 }));
}

#[test]
fn a_wrong_member_mask_stops_or_shows() {
    let own = fault("bar.warp.sync 0xffff;", 32);
    assert_eq!((own.kind, own.thread), (FaultKind::MemberMask, Some([16, 0, 0])));
    let absent = fault("setp.lt.u32 p, t, 16;\n@p vote.sync.any.pred p, p, -1;\nbar.sync 0;", 32);
    assert!(absent.message.contains("names lane 16, which never arrives"), "{absent}");
    let other = fault("setp.lt.u32 p, t, 16; selp.b32 r, -1, -2, p; shfl.sync.idx.b32 r, t, 0, 31, r;", 32);
    assert!(other.kind == FaultKind::MemberMask && other.message.contains("gives the mask"), "{other}");
    let outside = per_thread("setp.ge.u32 p, t, 16; @p ret; shfl.sync.down.b32 r, t, 1, 31, 0xffff;", 32);
    assert_eq!(outside[14..16], [15, 0xdead_beef]);
}

#[test]
fn a_missing_warp_barrier_shows() {
    let divergent = "setp.eq.u32 p, t, 0; @!p bra join; st.u32 [data+128], 7; join: SYNC ld.u32 r, [data+128];";
    let shared = "mov.u32 r1, tile; mad.lo.u32 r2, t, 4, r1; st.shared.u32 [r2], 7; SYNC
                  xor.b32 r2, t, 1; mad.lo.u32 r2, r2, 4, r1; ld.shared.u32 r, [r2];";
    let global = "st.u32 [mine+128], 7; SYNC xor.b64 d, mine, 4; ld.u32 r, [d+128];";
    for (race, schedule) in [(divergent, Schedule::default()), (shared, Schedule::default()), (global, Schedule::Alone)]
    {
        let with = |sync| race.replace("SYNC", sync) + "st.u32 [mine], r;";
        assert_eq!(under(Schedule::Together, &with("")), [7; 32]);
        assert_ne!(under(schedule, &with("")), [7; 32]);
        assert_eq!(under(schedule, &with("bar.warp.sync -1;")), [7; 32]);
    }
    assert_eq!(per_thread(&shared.replace("SYNC", "").replace(".shared", ".volatile.shared"), 32), [7; 32]);
}

#[test]
fn a_lane_sees_its_own_stores() {
    assert_eq!(per_thread("st.shared.u32 [tile], 7; ld.shared.u32 r, [tile];", 32), [7; 32]);
    let bytes = "mov.u32 r1, tile; add.u32 r1, r1, t; st.shared.u8 [r1], t; ld.shared.u8 r, [r1];";
    assert_eq!(per_thread(bytes, 64), each(64, |t| t));
}

#[test]
fn a_missing_block_barrier_shows() {
    let body = "st.u32 [mine+256], 7; SYNC xor.b64 d, mine, 128; ld.u32 r, [d+256];";
    assert_ne!(per_thread(&body.replace("SYNC", ""), 64), [7; 64]);
    assert_eq!(per_thread(&body.replace("SYNC", "bar.sync 0;"), 64), [7; 64]);
}

#[test]
fn a_producer_arrives_without_waiting() {
    let body = "setp.lt.u32 p, t, 32; @p bra consumer;
                st.shared.u32 [tile], 5; bar.arrive 1, 64; ret;
                consumer: bar.sync 1, 64; ld.shared.u32 r, [tile];";
    assert_eq!(per_thread(body, 64)[..32], [5; 32]);
}

#[test]
fn barriers_that_do_not_match_are_named_by_line() {
    let split = |low: &str, high: &str| format!("setp.lt.u32 p, t, 32; @p bra low;\n{high}\nret; low: {low}");
    let deadlock = fault(&split("bar.sync 1, 64;", "bar.sync 2, 64;"), 64);
    assert_eq!(
        deadlock.to_string(),
        "barrier deadlock: 32 threads wait at barrier 1, which expects 64; others wait at PTX line 2 \
         [block (0, 0, 0), thread (0, 0, 0), PTX line 3]"
    );
    let divergent = fault(&split("bar.sync 0;", "bar.sync 0;"), 64);
    assert_eq!((divergent.kind, divergent.ptx_line), (FaultKind::Barrier, Some(2)));
    assert!(divergent.message.ends_with("wait at PTX line 3"), "{divergent}");
    run(&split("barrier.sync 0;", "barrier.sync 0;"), 64);
    let unreached = fault(&split("bar.sync 0;", "spin: bra spin;"), 64);
    assert_eq!((unreached.kind, unreached.ptx_line), (FaultKind::StepLimit, Some(2)));
    assert!(unreached.message.ends_with("has not reached the barrier at PTX line 3, where 32 wait"), "{unreached}");
    assert_eq!(fault("bar.sync 0, 96;", 64).kind, FaultKind::Barrier);
}

#[test]
fn unaligned_barriers_meet_from_anywhere() {
    let body = "and.b32 r, t, 1; setp.eq.u32 p, r, 0; sub.u32 r, 63, t; mad.wide.u32 d, r, 4, data; @p bra even;
                st.u32 [mine+256], 1;\n.loc 1 7 1\n barrier.sync 0; ld.u32 r, [d+256]; bra done;
                even: st.u32 [mine+256], 2;\n.loc 1 4 1\n barrier.sync 0; ld.u32 r, [d+256];
                done: st.u32 [mine], r;";
    for barriers_by_source in [false, true] {
        let mut options = Options::default();
        options.barriers_by_source = barriers_by_source;
        assert_eq!(run_with(body, 64, &[0; 128], options).unwrap().0[..64], each(64, |t| 1 + t % 2));
    }
}

#[test]
fn an_aligned_barrier_can_be_matched_by_its_place_in_the_source() {
    let outcome = |[first, second]: [u32; 2], barriers_by_source| {
        let body = format!(
            "setp.lt.u32 p, t, 32; @p bra other;\n.loc 1 {first} 1\n bar.sync 0; ret;
             other:\n.loc 1 {second} 1\n barrier.sync 0;"
        );
        let mut options = Options::default();
        options.barriers_by_source = barriers_by_source;
        run_with(&body, 64, &[], options).err().map(|fault| (fault.source.unwrap().line, fault.message))
    };
    assert_eq!([outcome([7, 4], false), outcome([7, 7], true), outcome([7, 0], true)], [None, None, None]);
    let (line, message) = outcome([7, 4], true).unwrap();
    assert!(line == 4 && message.ends_with("the one on line 7"), "{message}");
}
