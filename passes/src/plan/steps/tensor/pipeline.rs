//! The main loop, which is software-pipelined: while the warps multiply one stage, later ones are on their way.
//!
//! An iteration has one barrier. After it, the oldest stage has landed, and no warp still reads the one before, which is
//! refilled.

use kopt_dialects::{Builder, Chip, Cloner, Kind, Predicate, Result, Scalar, Scope, Types, Value, Values, ops};

use super::{
    Place, barrier,
    factor::{Factor, Fetched, Window},
    over, plus,
    product::{DEPTH_BYTES, Product},
    repeat,
    tile::{BAND, STEP_BYTES},
};
use crate::{analysis::ranges::Ranges, warp::expand::Matrices};

/// Copies need no registers, so they can run further ahead than loads.
const STAGES_OF_COPIES: i64 = 3;
const STAGES_OF_LOADS: i64 = 2;

/// The sums of one `mma` that a lane holds.
pub(super) const FRAGMENT: usize = 4;

pub(super) struct Pipeline<'a, 'p> {
    product: &'p Product<'a>,
    /// The columns' and the rows'.
    factors: [Factor<'a, 'p>; 2],
    chip: Chip,
}

/// A warp's words of one step, for each band of its columns and then of its rows.
type Fragments<'a> = [Vec<[[Value<'a>; 2]; 2]>; 2];

impl<'a, 'p> Pipeline<'a, 'p> {
    pub fn new(product: &'p Product<'a>, side: i64, ranges: &Ranges<'a>, chip: Chip) -> Self {
        Self {
            product,
            factors: [0, 1].map(|axis| Factor::new(product, &product.matrices[axis], side, ranges, chip)),
            chip,
        }
    }

    fn has_copies(&self) -> bool {
        self.factors.iter().any(Factor::is_asynchronous)
    }

    /// Whether a factor is fetched element by element.
    pub fn is_ragged(&self) -> bool {
        self.factors.iter().any(Factor::is_ragged)
    }

    fn stages(&self) -> i64 {
        if self.has_copies() { STAGES_OF_COPIES } else { STAGES_OF_LOADS }
    }

    fn stage_bytes(&self) -> i64 {
        self.factors.iter().map(|factor| factor.tile.bytes()).sum()
    }

    /// The shared memory that it needs.
    pub fn bytes(&self) -> i64 {
        self.stages() * self.stage_bytes()
    }

    /// Whether the bands along x and along y are interleaved.
    pub fn interleaving(&self) -> [bool; 2] {
        [0, 1].map(|axis| self.factors[axis].tile.is_interleaved())
    }

    /// The source's iterations in one stage.
    fn iterations(&self) -> i64 {
        DEPTH_BYTES / self.factors[0].tile.size / self.product.depth
    }

    fn matrices(&self, builder: Builder<'a>) -> Matrices<'a> {
        Matrices { builder, chip: Some(self.chip) }
    }

    /// Returns the lane's sums: for each band of rows, a fragment for each half of each band of columns. Shared memory is
    /// then free.
    pub fn build(&self, builder: Builder<'a>, place: &Place<'a>) -> Result<Values<'a>> {
        let (product, mut cloner) = (self.product, Cloner::default());
        product.bounds.build(builder, [None; 3], &mut cloner)?;
        let [lower, upper] = [product.counted.lower, product.counted.upper].map(|bound| cloner.0.get(bound));
        // Any instance of the block runs the loop only if the first does.
        let passes = product.guard.build(builder, [Some(place.origin[0]), Some(place.origin[1]), None])?;
        let is_reached =
            builder.select(passes, product.has_iterations(builder, [lower, upper]), builder.zero(Scalar::BOOL));
        let bands = (place.side / 2 / BAND) as usize;
        let zeros = Values::from_elem(builder.zero(product.format.sum()), bands * bands * 2 * FRAGMENT);
        let types: Types<'a> = zeros.iter().map(|zero| zero.type_()).collect();
        let arm = |inside, is_reached| {
            if is_reached { self.run(inside, place, [lower, upper], &zeros) } else { Ok(zeros.clone()) }
        };
        Ok(builder.branch(is_reached, &types, arm)?.results())
    }

    fn run(
        &self,
        builder: Builder<'a>,
        place: &Place<'a>,
        [lower, upper]: [Value<'a>; 2],
        zeros: &[Value<'a>],
    ) -> Result<Values<'a>> {
        let (stages, stage_bytes, iterations) = (self.stages(), self.stage_bytes(), self.iterations());
        let span = builder.with_constant(Kind::SubI, builder.apply(Kind::SubI, &[upper, lower]), 1);
        let last =
            if self.product.step == 1 { span } else { builder.with_constant(Kind::DivUI, span, self.product.step) };
        let total = builder.with_constant(Kind::AddI, last, 1);
        let stage = |number: i64| builder.int(Scalar::I32, number * stage_bytes);
        for number in 0..stages - 1 {
            let window = Window { lower, done: builder.zero(total.ty()), left: total, ahead: number * iterations };
            self.fetch(builder, place, stage(number), window)?.iter().for_each(|chunk| chunk.store(builder));
        }

        let initial = [&[stage(0), stage(stages - 1)], zeros].concat();
        let count = plus(builder, over(builder, last, iterations), 1);
        let main = repeat(builder, count, &initial, |inside, number, carried| {
            let (current, free) = (carried[0], carried[1]);
            self.wait(inside, stages - 2);
            // These start first, since the copies would hold them back.
            let fragments = self.read(inside, place, current, 0);
            let done = inside.with_constant(Kind::MulI, number, iterations);
            let window = Window {
                lower,
                done,
                left: inside.apply(Kind::SubI, &[total, done]),
                ahead: (stages - 1) * iterations,
            };
            let fetched = self.fetch(inside, place, free, window)?;
            let mut sums = self.multiply(inside, &fragments, &carried[2..]);
            for step in 1..DEPTH_BYTES / STEP_BYTES {
                sums = self.multiply(inside, &self.read(inside, place, current, step), &sums);
            }
            fetched.iter().for_each(|chunk| chunk.store(inside));
            let is_last = inside.compare_with(Predicate::Eq, current, (stages - 1) * stage_bytes);
            let next = inside.select(is_last, inside.zero(Scalar::I32), plus(inside, current, stage_bytes));
            Ok([next, current].into_iter().chain(sums).collect())
        })?;
        self.wait(builder, 0);
        Ok(main.results()[2..].into())
    }

    fn fetch(
        &self,
        builder: Builder<'a>,
        place: &Place<'a>,
        stage: Value<'a>,
        window: Window<'a>,
    ) -> Result<Vec<Fetched<'a>>> {
        let mut fetched = Vec::new();
        for factor in &self.factors {
            fetched.extend(factor.fetch(self.matrices(builder), place, stage, window)?);
        }
        if self.has_copies() {
            builder.op(Kind::CommitCopies, &[]).build();
        }
        Ok(fetched)
    }

    /// Waits until the whole block has all but the latest `pending` stages.
    fn wait(&self, builder: Builder<'a>, pending: i64) {
        if self.has_copies() {
            builder.op(Kind::WaitCopies, &[]).number(ops::WaitCopies::PENDING, pending as u64).build();
        }
        barrier(builder, Scope::Block);
    }

    fn read(&self, builder: Builder<'a>, place: &Place<'a>, stage: Value<'a>, step: i64) -> Fragments<'a> {
        let bands = 0..place.side / 2 / BAND;
        [0, 1].map(|axis| {
            bands
                .clone()
                .map(|band| self.factors[axis].tile.read(self.matrices(builder), place, stage, [band, step]))
                .collect()
        })
    }

    fn multiply(&self, builder: Builder<'a>, [columns, rows]: &Fragments<'a>, sums: &[Value<'a>]) -> Values<'a> {
        let pairs = rows.iter().flat_map(|left| columns.iter().flatten().map(move |right| (left, right)));
        let products = pairs.zip(sums.chunks(FRAGMENT)).flat_map(|(([upper, lower], right), sums)| {
            self.matrices(builder).multiply(self.product.format, &[upper[0], lower[0], upper[1], lower[1]], right, sums)
        });
        products.collect()
    }
}
