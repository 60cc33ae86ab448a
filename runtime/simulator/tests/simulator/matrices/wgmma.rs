//! `wgmma`, on each layout of shared memory that a descriptor can name.

use kopt_simulator::sim::FaultKind;

use super::mma::position_in_a;
use super::support::{Case, Image, Matrix, THREAD_BYTES, Vector, assert_valid, bits, check, product, random};
use crate::support::fault;

const THREADS: usize = 128;
const N: usize = 32;
/// The room for A or B in shared memory, and for any fragment in the buffer.
const ROOM: usize = THREADS * THREAD_BYTES;

/// How a matrix lies in shared memory.
#[derive(Clone, Copy)]
struct Placement {
    /// The 16-byte chunks of a swizzled row, or 1 for no swizzle.
    chunks: usize,
    is_transposed: bool,
}

impl Placement {
    /// The offsets that keep blocks of 8 rows from overlapping, for 64 rows of A.
    fn leading_and_stride_offsets(self) -> (usize, usize) {
        (2048, if self.chunks == 1 { 256 } else { 1024 })
    }

    /// The offset of an element, by the canonical layouts: a stride for each digit of `mn` and of `k`.
    fn offset(self, size: usize, mn: usize, k: usize) -> usize {
        let ((leading, stride), t, w) = (self.leading_and_stride_offsets(), 16 / size, self.chunks);
        let plain = match (w, self.is_transposed) {
            (1, false) => mn % 8 * 16 + mn / 8 * stride + k % t * size + k / t * leading,
            (_, false) => mn % 8 * 16 * w + mn / 8 * stride + k * size,
            (1, true) => mn % t * size + mn / t * stride + k % 8 * 16 + k / 8 * leading,
            (_, true) => mn % (t * w) * size + mn / (t * w) * leading + k % 8 * 16 * w + k / 8 * stride,
        };
        plain ^ (plain >> 7 & (w - 1)) << 4
    }

    fn put(self, image: &mut Image, start: usize, ty: &str, rows: &Matrix) {
        for (mn, row) in rows.iter().enumerate() {
            for (k, &value) in row.iter().enumerate() {
                image.put(start + self.offset(bits(ty) / 8, mn, k), ty, 0, value);
            }
        }
    }

    /// Copies the matrix to a new shared variable, and makes its descriptor in `register`.
    fn stage(self, start: usize, register: &str) -> String {
        let (leading, stride) = self.leading_and_stride_offsets();
        let swizzle = [1, 8, 4, 2].iter().position(|&chunks| chunks == self.chunks).unwrap();
        let fields = swizzle << 62 | stride >> 4 << 32 | leading >> 4 << 16;
        let copy = |at| format!("cp.async.cg.shared.global [r+{at}], [d+{}], 16;", start + at);
        format!(
            "{{ .shared .align 1024 .b8 matrix[{ROOM}]; mov.u32 r1, matrix; }}
             mad.lo.u32 r, t, {THREAD_BYTES}, r1; mad.wide.u32 d, t, {THREAD_BYTES}, data; {}
             bfe.u32 r1, r1, 4, 14; cvt.u64.u32 {register}, r1; or.b64 {register}, {register}, {fields:#x};",
            String::from_iter((0..THREAD_BYTES).step_by(16).map(copy))
        )
    }
}

fn position_in_d(thread: usize, i: usize) -> (usize, usize) {
    (thread / 32 * 16 + thread % 32 / 4 + 8 * (i >> 1 & 1), 8 * (i >> 2) + 2 * (thread % 4) + (i & 1))
}

/// A is in registers if it has no placement. The scales are random.
fn case([sum, ty]: [&str; 2], of_a: Option<Placement>, of_b: Placement, rng: &mut fastrand::Rng) -> Case {
    let k = 256 / bits(ty);
    let [a_start, b_start, c_start, d_start, end] = std::array::from_fn(|n| n * ROOM);
    let (a, b, c) = (random(rng, ty, 64, k), random(rng, ty, k, N), random(rng, sum, 64, N));
    let mut before = Image(vec![0; end / 4]);
    before.put_fragments(c_start, (sum, &c), THREADS, position_in_d);
    of_b.put(&mut before, b_start, ty, &(0..N).map(|n| b.iter().map(|row| row[n]).collect()).collect());
    let (d, in_registers) = (Vector::new("c", sum, N / 2), Vector::new("a", ty, k / 2));
    let (setup, mut operands) = if let Some(placement) = of_a {
        placement.put(&mut before, a_start, ty, &a);
        (placement.stage(a_start, "d1"), format!("{d}, d1, d2, p"))
    } else {
        before.put_fragments(a_start, (ty, &a), THREADS, |thread, i| {
            let (row, column) = position_in_a(ty, thread % 32, i);
            (thread / 32 * 16 + row, column)
        });
        (in_registers.load(a_start), format!("{d}, {in_registers}, d2, p"))
    };
    let (adds_c, mut sign) = (rng.u8(0..4) > 0, 1);
    if sum != "s32" {
        let [scale_a, scale_b] = [(); 2].map(|()| if rng.bool() { 1 } else { -1 });
        operands += &format!(", {scale_a}, {scale_b}");
        sign = scale_a * scale_b;
    }
    if bits(ty) == 16 {
        operands.extend(of_a.iter().chain([&of_b]).map(|it| format!(", {}", u8::from(it.is_transposed))));
    }
    let (mut after, c) = (before.clone(), if adds_c { c } else { vec![vec![0; N]; 64] });
    after.put_fragments(d_start, (sum, &product(&a, &b, &c, |a, b| sign * a * b)), THREADS, position_in_d);
    let body = format!(
        "{setup} {} {} cp.async.wait_all; fence.proxy.async; bar.sync 0; setp.ne.u32 p, {}, 0;
         wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n{N}k{k}.{sum}.{ty}.{ty} {operands};
         wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; {}",
        of_b.stage(b_start, "d2"),
        d.load(c_start),
        u8::from(adds_c),
        d.store(d_start)
    );
    Case { body, before, after }
}

#[test]
fn every_type_and_layout_gives_the_exact_product() {
    let mut rng = fastrand::Rng::with_seed(1);
    for types in [["f32", "f16"], ["f16", "f16"], ["f32", "bf16"], ["f32", "tf32"], ["f32", "e4m3"], ["s32", "s8"]] {
        let orders = if bits(types[1]) == 16 { &[false, true][..] } else { &[false] };
        let placements =
            orders.iter().flat_map(|&is_transposed| [1, 2, 4, 8].map(|chunks| Placement { chunks, is_transposed }));
        let placements = Vec::from_iter(placements);
        let mut cases = vec![case(types, None, placements[0], &mut rng)];
        cases.extend(placements.iter().zip(placements.iter().rev()).map(|(&a, &b)| case(types, Some(a), b, &mut rng)));
        check(&cases, THREADS as u32);
        assert_valid(&cases[..2]);
    }
}

#[test]
fn descriptors_and_warpgroups_are_checked() {
    for (fields, threads, kind) in [
        ("0", 96, FaultKind::MemberMask),
        ("mine", 128, FaultKind::MemberMask),
        ("0x0000010000000000", 128, FaultKind::OutOfBounds),
        ("0x4002000000000000", 128, FaultKind::Unsupported),
    ] {
        let body = format!(
            "mov.u64 d, tile; bfe.u64 d, d, 4, 14; or.b64 d, d, {fields};
             wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {{r0, r1, r2, r3}}, d, d, 1;"
        );
        assert_eq!(fault(&body, threads).kind, kind, "{fields}");
    }
}
