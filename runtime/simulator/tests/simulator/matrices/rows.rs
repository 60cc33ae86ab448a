//! `ldmatrix`, `stmatrix` and `movmatrix`.

use kopt_simulator::sim::{FaultKind, Options};

use super::support::{Case, Image, THREAD_BYTES, Vector, assert_valid, check};
use crate::support::{fault, run, run_with};

/// Where the buffer has the fragments. Before them is a copy of the first 512 bytes of `tile`.
const FRAGMENTS: usize = 512;
/// Lane `t` gives row `5 * t % 32` of `tile`, in `r`.
const ADDRESS: &str = "mul.lo.u32 r1, t, 5; and.b32 r1, r1, 31; mov.u32 r, tile; mad.lo.u32 r, r1, 16, r;";
/// Each lane copies 16 bytes, between `[d1]` in the buffer and `[r2]` in `tile`.
const OWN_ROW: &str = ".reg .v4 .b32 v; mad.wide.u32 d1, t, 16, data; mov.u32 r2, tile; mad.lo.u32 r2, t, 16, r2;";

/// The cases that load and store these matrices.
fn cases(count: usize, transposes: bool) -> [Case; 2] {
    let empty = Image(vec![0; (FRAGMENTS + 32 * THREAD_BYTES) / 4]);
    let (mut rows, mut fragments, mut both) = (empty.clone(), empty.clone(), empty);
    for (matrix, lane, half) in (0..64 * count).map(|n| (n / 64, n / 2 % 32, n % 2)) {
        let (row, column) = (lane / 4, 2 * (lane % 4) + half);
        let (row, column) = if transposes { (column, row) } else { (row, column) };
        let index = 5 * (8 * matrix + row) % 32 * 8 + column;
        for image in [&mut rows, &mut both] {
            image.put(0, "u16", index, 1000 + index as i32);
        }
        for image in [&mut fragments, &mut both] {
            image.put(FRAGMENTS + THREAD_BYTES * lane, "u16", 2 * matrix + half, 1000 + index as i32);
        }
    }
    let modifiers = format!("sync.aligned.m8n8.x{count}{}.shared.b16", if transposes { ".trans" } else { "" });
    let m = Vector::new("m", "u16", 2 * count);
    let stage = format!("{ADDRESS} {OWN_ROW} ld.v4.b32 v, [d1]; st.shared.v4.b32 [r2], v; bar.sync 0;");
    let load = format!("{stage} {} ldmatrix.{modifiers} {m}, [r]; {}", m.declare(), m.store(FRAGMENTS));
    let unstage = "bar.sync 0; ld.shared.v4.b32 v, [r2]; st.v4.b32 [d1], v;";
    let store = format!("{stage} {} stmatrix.{modifiers} [r], {m}; {unstage}", m.load(FRAGMENTS));
    [Case { body: load, before: rows, after: both.clone() }, Case { body: store, before: fragments, after: both }]
}

#[test]
fn each_lane_gives_a_row_and_holds_two_neighbours() {
    let cases = Vec::from_iter([1, 2, 4].into_iter().flat_map(|count| [cases(count, false), cases(count, true)]));
    check(cases.as_flattened(), 32);
    assert_valid(cases.as_flattened());
}

#[test]
fn movmatrix_transposes() {
    let body = "mad.lo.u32 r, t, 0x20002, 0x10000; movmatrix.sync.aligned.m8n8.trans.b16 r, r; st.u32 [mine], r;";
    let element = |row: u32, column: u32| 8 * column + row;
    let want = (0..32).map(|lane| element(lane / 4, lane % 4 * 2) | element(lane / 4, lane % 4 * 2 + 1) << 16);
    assert_eq!(run(body, 32), Vec::from_iter(want));
}

fn load_at_stride(stride: usize) -> String {
    format!("mov.u32 r, tile; mad.lo.u32 r, t, {stride}, r; ldmatrix.sync.aligned.m8n8.x2.shared.b16 {{r1, r2}}, [r];")
}

#[test]
fn only_the_rows_in_use_are_checked() {
    run(&load_at_stride(256), 32);
    let outside = fault(&load_at_stride(512), 32);
    assert_eq!((outside.kind, outside.thread), (FaultKind::OutOfBounds, Some([8, 0, 0])));
    assert_eq!(fault(&load_at_stride(8), 32).kind, FaultKind::Misaligned);
    assert_eq!(fault("ldmatrix.sync.aligned.m8n8.x1.b16 {r}, [data];", 32).kind, FaultKind::OutOfBounds);
}

#[test]
fn the_rows_of_one_matrix_conflict_in_banks() {
    for (stride, conflicts) in [(16, 0), (32, 2), (128, 14), (144, 0)] {
        let mut options = Options::default();
        options.counts = true;
        let (_, stats) = run_with(&load_at_stride(stride), 32, &[], options).unwrap();
        assert_eq!((stats.shared_accesses, stats.bank_conflicts), (1, conflicts), "{stride}");
    }
}
