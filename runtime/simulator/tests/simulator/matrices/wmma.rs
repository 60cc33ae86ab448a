//! `wmma`, from matrices in memory to a matrix in memory.

use kopt_simulator::sim::{FaultKind, Options};

use super::support::{Case, Image, Matrix, THREAD_BYTES, Vector};
use super::support::{assert_valid, bits, check, multiplication, product, random};
use crate::support::{fault, run_with};

type Shape = (usize, usize, usize);

const SIXTEENS: &[Shape] = &[(16, 16, 16), (32, 8, 16), (8, 32, 16)];
/// The type of A and B, the types of C and D, and the shapes.
const FORMS: [(&str, [&str; 2], &[Shape]); 10] = [
    ("f16", ["f32", "f32"], SIXTEENS),
    ("f16", ["f16", "f16"], SIXTEENS),
    ("f16", ["f16", "f32"], SIXTEENS),
    ("bf16", ["f32", "f32"], SIXTEENS),
    ("s8", ["s32", "s32"], SIXTEENS),
    ("u8", ["s32", "s32"], SIXTEENS),
    ("tf32", ["f32", "f32"], &[(16, 16, 8)]),
    ("f64", ["f64", "f64"], &[(8, 8, 4)]),
    ("s4", ["s32", "s32"], &[(8, 8, 32)]),
    ("b1", ["s32", "s32"], &[(8, 8, 128)]),
];
/// The room for one matrix.
const ROOM: usize = 4096;

/// Writes a matrix in `row` or `col` order, with some bytes after each line, and gives the operand for its stride.
fn put(image: &mut Image, start: usize, (ty, matrix): (&str, &Matrix), order: &str, padding: usize) -> String {
    let stride = if order == "row" { matrix[0].len() } else { matrix.len() } + 8 * padding / bits(ty);
    for (i, row) in matrix.iter().enumerate() {
        for (j, &value) in row.iter().enumerate() {
            image.put(start, ty, if order == "row" { i * stride + j } else { j * stride + i }, value);
        }
    }
    if padding == 0 { String::new() } else { format!(", {stride}") }
}

fn case(ty: &str, [c_type, d_type]: [&str; 2], (m, n, k): Shape, orders: [&str; 4], rng: &mut fastrand::Rng) -> Case {
    let (shape, padding) = (format!("m{m}n{n}k{k}"), 32 * rng.usize(0..2));
    let (operation, types) = match ty {
        "f16" => ("mma", format!("{d_type}.{c_type}")),
        _ => (if ty == "b1" { "mma.xor.popc" } else { "mma" }, format!("{d_type}.{ty}.{ty}.{c_type}")),
    };
    let matrices = [random(rng, ty, m, k), random(rng, ty, k, n), random(rng, c_type, m, n)];
    let factor = |name, elements: usize| Vector::new(name, ty, if ty == "f16" { 16 } else { elements / 32 });
    let vectors = [factor("a", m * k), factor("b", k * n), Vector::new("c", c_type, m * n / 32)];
    let (mut before, mut body) = (Image(vec![0; ROOM]), String::new());
    for (index, (role, ty)) in [("a", ty), ("b", ty), ("c", c_type)].into_iter().enumerate() {
        let (start, order, vector) = (index * ROOM, orders[index], &vectors[index]);
        let stride = put(&mut before, start, (ty, &matrices[index]), order, padding);
        body += &vector.declare();
        body += &format!("wmma.load.{role}.sync.aligned.{order}.{shape}.{ty} {vector}, [data+{start}]{stride};");
    }
    let ([a, b, c], mut after) = (&matrices, before.clone());
    let stride = put(&mut after, 3 * ROOM, (d_type, &product(a, b, c, multiplication(operation))), orders[3], padding);
    let ([a, b, c], d) = (&vectors, Vector::new("sum", d_type, m * n / 32));
    body += &d.declare();
    body += &format!("wmma.{operation}.sync.aligned.{}.{}.{shape}.{types} {d}, {a}, {b}, {c};", orders[0], orders[1]);
    body +=
        &format!("wmma.store.d.sync.aligned.{}.{shape}.global.{d_type} [data+{}], {d}{stride};", orders[3], 3 * ROOM);
    Case { body, before, after }
}

#[test]
fn every_form_gives_the_exact_product() {
    let (mut rng, mut cases) = (fastrand::Rng::with_seed(1), Vec::new());
    for (ty, accumulators, shapes) in FORMS {
        for &shape in shapes {
            cases.push(case(ty, accumulators, shape, ["row", "col", "row", "col"], &mut rng));
            let [a, b] = if bits(ty) < 8 { ["row", "col"] } else { ["col", "row"] };
            cases.push(case(ty, accumulators, shape, [a, b, "col", "row"], &mut rng));
        }
    }
    check(&cases, 32);
    assert_valid(&cases);
}

/// A load, the matrix's rows and columns, the position of the first element of each of lane 0's registers, and the
/// position of lane 5's first. They are the addresses that ptxas's code for sm_90 reads.
type Loaded = (&'static str, [usize; 2], &'static [[usize; 2]], [usize; 2]);

const LOADED: [Loaded; 8] = [
    ("a.m16n16k16.f16", [16, 16], &[[0, 0], [8, 0], [0, 8], [8, 8], [0, 0], [8, 0], [0, 8], [8, 8]], [1, 2]),
    ("b.m16n16k16.bf16", [16, 16], &[[0, 0], [8, 0], [0, 8], [8, 8]], [2, 1]),
    ("c.m16n16k16.f32", [16, 16], &[[0, 0], [0, 1], [8, 0], [8, 1], [0, 8], [0, 9], [8, 8], [8, 9]], [1, 2]),
    ("a.m32n8k16.f16", [32, 16], &[[0, 0], [8, 0], [0, 8], [8, 8], [16, 0], [24, 0], [16, 8], [24, 8]], [1, 2]),
    ("c.m32n8k16.f16", [32, 8], &[[0, 0], [8, 0], [16, 0], [24, 0]], [1, 2]),
    ("b.m8n32k16.f16", [16, 32], &[[0, 0], [0, 8], [8, 0], [8, 8], [0, 16], [0, 24], [8, 16], [8, 24]], [2, 1]),
    ("c.m8n32k16.f32", [8, 32], &[[0, 0], [1, 0], [0, 8], [1, 8], [0, 16], [1, 16], [0, 24], [1, 24]], [2, 1]),
    ("b.m16n16k8.tf32", [8, 16], &[[0, 0], [4, 0], [0, 8], [4, 8]], [1, 1]),
];

#[test]
fn fragments_are_laid_out_as_by_ptxas() {
    for (load, [rows, columns], of_lane_0, of_lane_5) in LOADED {
        let (role, form) = load.split_once('.').unwrap();
        let width = bits(form.split_once('.').unwrap().1);
        let mut image = Image(vec![0; ROOM]);
        (0..rows * columns).for_each(|index| image.put(0, &format!("u{width}"), index, index as i32));
        let v = Vector::new("v", "u32", of_lane_0.len());
        let body = format!("{} wmma.load.{role}.sync.aligned.row.{form} {v}, [data]; {}", v.declare(), v.store(ROOM));
        let (words, _) = run_with(&body, 32, &image.0, Options::default()).unwrap();
        let position = |lane: usize, register: usize| {
            let index = words[(ROOM + THREAD_BYTES * lane) / 4 + register] as usize & 0xffff;
            [index / columns, index % columns]
        };
        assert_eq!(Vec::from_iter((0..of_lane_0.len()).map(|register| position(0, register))), of_lane_0, "{load}");
        assert_eq!(position(5, 0), of_lane_5, "{load}");
    }
}

#[test]
fn addresses_are_checked() {
    for (operands, kind) in [
        ("[data], 1024", FaultKind::OutOfBounds),
        ("[data+1]", FaultKind::Misaligned),
        ("[mine]", FaultKind::MemberMask),
        ("[data], t", FaultKind::MemberMask),
    ] {
        assert_eq!(fault(&format!("wmma.load.a.sync.aligned.row.m16n16k16.s8 {{r, r1}}, {operands};"), 32).kind, kind);
    }
}
