//! Divergence, warp operations and barriers.

use kopt_runtime::sim::{FaultKind, Options, Schedule};

use crate::support::{fault, run, run_with};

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
    let other = fault("setp.lt.u32 p, t, 16; selp.b32 r, -1, 0xffff0000, p; shfl.sync.idx.b32 r, t, 0, 31, r;", 32);
    assert_eq!(other.kind, FaultKind::MemberMask);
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
fn barriers_can_be_matched_by_their_place_in_the_source() {
    let outcome = |lines: [u32; 2], barriers_by_source| {
        let [first, second] = lines.map(|line| format!(".loc 1 {line} 1\n barrier.sync 0;"));
        let body = format!("setp.lt.u32 p, t, 40; @p bra other;\n{first} ret; other:\n{second}");
        let mut options = Options::default();
        options.barriers_by_source = barriers_by_source;
        run_with(&body, 64, &[], options).err().map(|fault| (fault.source.unwrap().line, fault.message))
    };
    assert_eq!([outcome([7, 4], false), outcome([7, 7], true), outcome([7, 0], true)], [None, None, None]);
    let (line, message) = outcome([7, 4], true).unwrap();
    assert!(line == 4 && message.ends_with("the one on line 7"), "{message}");
}
