//! A kernel that holds every operation of a table, and the inputs that steer its lanes.

use std::fmt::Write;

use kopt_runtime::host::Element;

use crate::table::{Operation, Type};

/// The bytes that one lane's results may take.
const SLOT: usize = 32;

/// The bytes for one operation in one round of one gang: its results, then the room that it may write.
pub const ROW: usize = 2 * 32 * SLOT;

/// What the output holds at first. As a float of any width it is an ordinary number.
pub const BLANK: u8 = 0x3d;

pub const ROUNDS: usize = 3;

/// Each gang has one of this many kinds of mask.
pub const MASKS: u32 = 6;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Whether the operations follow an early return, in a branch, in a loop. If not, the block is declared as 96.
    pub diverges: bool,
    /// Whether a block's lanes provably share their values.
    pub is_uniform: bool,
}

const P: &str = "!spmd.ptr<global>";

/// Without the promise, the optimiser would make two copies of the kernel.
const ALIGNED: &str = "!spmd.ptr<global> {spmd.align = 32}";

pub fn text(ty: Type, operations: &[Operation], shape: Shape) -> String {
    let mut body = String::new();
    for (n, Operation { text, results }) in operations.iter().enumerate() {
        let at = |name: &str, base, bytes: usize| {
            format!("%{name}_at = arith.constant {bytes} : i64\n%{name} = spmd.ptradd %{base}, %{name}_at : {P}\n")
        };
        body += &at(&format!("room{n}"), "rows", n * ROUNDS * ROW + ROW / 2);
        body += &at(&format!("own_room{n}"), "slots", n * ROUNDS * ROW + ROW / 2);
        let text = text.replace("room", &format!("room{n}"));
        _ = if results.is_empty() {
            writeln!(body, "{text}")
        } else {
            writeln!(body, "%r{n}:{} = {text}", results.len())
        };
        for (k, result) in results.iter().enumerate() {
            body +=
                &at(&format!("slot{n}_{k}"), "slots", n * ROUNDS * ROW + k * SLOT / results.len().next_power_of_two());
            _ = writeln!(body, "spmd.masked_store %slot{n}_{k}, %r{n}#{k} if %true : {P}, {result}");
        }
    }
    let round = format!(
        "%rows = func.call @moved(%out, %round, %row_bytes) : ({P}, i32, i64) -> {P}
         %slots = func.call @moved(%rows, %lane, %slot_bytes) : ({P}, i32, i64) -> {P}
         {body}"
    );
    let (block, rounds) = match shape.diverges {
        false => (", spmd.block_size = array<i32: 96, 1, 1>", format!("%round = arith.constant 0 : i32\n{round}")),
        true => ("", DIVERGENCE.replace("ROUND", &round)),
    };
    let (load, id) =
        (if ty.is_vector() { "vload" } else { "load" }, if shape.is_uniform { "block_id" } else { "global_id" });
    let (name, gang_bytes) = (ty.name, operations.len() * ROUNDS * ROW);
    format!(
        "func.func private @moved(%base: {P}, %count: i32, %size: i64) -> {P} {{
           %wide = arith.extui %count : i32 to i64
           %bytes = arith.muli %wide, %size : i64
           %moved = spmd.ptradd %base, %bytes : {P}
           return %moved : {P}
         }}
         func.func @all(%outs: {ALIGNED}, %in: {ALIGNED}, %controls: {ALIGNED}, %votes: {P})
             attributes {{spmd.kernel{block}}} {{
           %true = arith.constant true
           %u = arith.constant -3 : i32
           %c5 = arith.constant 5 : i32
           %half_slot = arith.constant {} : i64
           %slot_bytes = arith.constant {SLOT} : i64
           %row_bytes = arith.constant {ROW} : i64
           %gang_bytes = arith.constant {gang_bytes} : i64
           %gang = spmd.task_index : i32
           %out = func.call @moved(%outs, %gang, %gang_bytes) : ({P}, i32, i64) -> {P}
           %lane = spmd.lane_id
           %k = arith.xori %lane, %c5 : i32
           %id = spmd.{id} x : i32
           %x_at = func.call @moved(%in, %id, %slot_bytes) : ({P}, i32, i64) -> {P}
           %y_at = spmd.ptradd %x_at, %half_slot : {P}
           %x = spmd.{load} %x_at read_only : {P} -> {name}
           %y = spmd.{load} %y_at read_only : {P} -> {name}
           %own = spmd.global_id x : i32
           %controls_at = func.call @moved(%controls, %id, %half_slot) : ({P}, i32, i64) -> {P}
           %control = spmd.vload %controls_at read_only : {P} -> vector<4xi32>
           %s = vector.extract %control[1] : i32 from vector<4xi32>
           %word = vector.extract %control[2] : i32 from vector<4xi32>
           %c = arith.trunci %word : i32 to i1
           {rounds}
           %met = spmd.ballot %c
           spmd.scatter %votes[%own], %met : {P}, i32, i32
           return
         }}",
        SLOT / 2
    )
}

/// A lane returns at once if bit 0 of its path is set. Bits 1 and 2 count its rounds, and bit 3 + r picks round r.
const DIVERGENCE: &str = "
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %c3 = arith.constant 3 : i32
    %path_at = func.call @moved(%controls, %own, %half_slot) : (!spmd.ptr<global>, i32, i64) -> !spmd.ptr<global>
    %path = spmd.load %path_at : !spmd.ptr<global> -> i32
    %returns = arith.trunci %path : i32 to i1
    scf.if %returns {
    } else {
      %high = arith.shrui %path, %c1 : i32
      %count = arith.andi %high, %c3 : i32
      %picks = arith.shrui %path, %c3 : i32
      scf.for %round = %c0 to %count step %c1 : i32 {
        %pick = arith.shrui %picks, %round : i32
        %is_picked = arith.trunci %pick : i32 to i1
        scf.if %is_picked {
          ROUND
        }
      }
    }";

/// SplitMix64.
fn random(seed: u64) -> u64 {
    let mix = |word: u64, shift: u32, factor: u64| (word ^ word >> shift).wrapping_mul(factor);
    let start = (seed + 1).wrapping_mul(0x9e3779b97f4a7c15);
    mix(mix(mix(start, 30, 0xbf58476d1ce4e5b9), 27, 0x94d049bb133111eb), 31, 1)
}

/// Four words for each instance: its path, its selector, its condition, and padding.
pub fn controls(grid: u32, block: u32) -> Vec<u8> {
    const EVERY_ROUND: u32 = 0b111110;
    let words = |id: u32| {
        let (number, thread, [path, selector, condition]) =
            (id / block, id % block, [0, 1, 2].map(|word| random((4 * id + word).into()) as u32));
        let (path, condition) = match (number + thread / 32) % MASKS {
            0 => (EVERY_ROUND, condition),
            1 => (1, condition),
            2 => (EVERY_ROUND | u32::from(thread % 32 != (number * 11 + 1) % 13), condition),
            // All start, and leave at different times.
            3 => (path & 6 | 0b111010, number),
            4 => (path, condition),
            _ => (path & !1 | 2, !number),
        };
        [path, (selector % 141).wrapping_sub(70), condition, 0]
    };
    (0..grid * block).flat_map(words).flat_map(u32::to_le_bytes).collect()
}

/// Among them are a subnormal of each type, and ties.
const EXTREMES: [f64; 13] =
    [f64::NAN, f64::INFINITY, -f64::INFINITY, -0.0, 0.0, 1e30, 1e-6, -1e-39, 1e-310, 2.5, -0.5, 0.49999997, 8388609.0];

/// A slot for each instance, and for each lane of one more gang. In some blocks most values are alike, and in some a
/// few are extreme.
pub fn values(element: Element, grid: u32, block: u32) -> Vec<u8> {
    let (size, per_block) = (element.size(), block as usize * SLOT / element.size());
    let value = |index: usize| {
        let (word, kind) = (random(index as u64 + (1 << 32)), index / per_block % 3);
        let (word, is_extreme) = (if kind == 2 && word % 32 > 0 { 0x4d4d } else { word }, kind == 1 && word >> 61 == 0);
        let (top, pick) = (1 << (8 * size - 1), word as usize >> 8);
        match element.is_float() {
            _ if element == Element::Bool => word >> 8 & 1,
            // Compare-and-swap finds what it expects here.
            _ if kind == 0 && index * size % (2 * SLOT) >= 3 * SLOT / 2 => u64::from_le_bytes([BLANK; 8]),
            true if is_extreme => element.encode(EXTREMES[pick % EXTREMES.len()]),
            true => element.encode((word % 40_001) as f64 / 9973.0 - 2.0),
            false if is_extreme => [0, u64::MAX, top, top - 1][pick % 4],
            false => word,
        }
    };
    let count = (grid * block + 32) as usize * SLOT / size;
    (0..count).flat_map(|index| value(index).to_le_bytes().into_iter().take(size)).collect()
}
