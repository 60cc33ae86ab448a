//! Brings a factor's elements from global memory to its tile, a chunk at a time.
//!
//! A row or column that no instance has repeats the block's first, and its sums are dropped. A term past the loop's end
//! is zero. So only what the kernel itself computes is computed, and nothing needs a branch.

use kopt_dialects::{
    Builder, Chip, Cloner, Flags, Kind, Predicate, Result, Scalar, Space, Value, Values, target::Feature,
};

use super::{
    CHUNK_BYTES, Place, add, field, over, plus,
    product::{Matrix, Product, Source},
    runs::{Runs, Stride},
    tile::{Major, Split, Tile},
    times,
};
use crate::{analysis::ranges::Ranges, plan::estimate::STAGED, warp::expand::Matrices};

/// How a chunk is fetched.
#[derive(Clone, Copy, PartialEq)]
enum Transfer {
    /// By one asynchronous copy.
    Copy,
    /// By one load.
    Load,
    /// Element by element, though all are there if the first is. Their loads may merge.
    Run,
    /// Element by element, each with its own test.
    Ragged,
}

pub(super) struct Factor<'a, 'p> {
    product: &'p Product<'a>,
    matrix: &'p Matrix<'a>,
    pub tile: Tile,
    transfer: Transfer,
}

/// The iterations that a stage holds.
#[derive(Clone, Copy)]
pub(super) struct Window<'a> {
    /// The loop's first index.
    pub lower: Value<'a>,
    /// The iterations before some earlier one, which is in range.
    pub done: Value<'a>,
    /// The iterations from that one on.
    pub left: Value<'a>,
    /// How far the stage's first iteration lies after that one.
    pub ahead: i64,
}

/// A chunk that is in registers, and where it goes.
pub(super) struct Fetched<'a> {
    target: Value<'a>,
    words: Values<'a>,
}

impl<'a> Fetched<'a> {
    pub fn store(&self, builder: Builder<'a>) {
        builder
            .start_store(self.target, builder.vector(&self.words), CHUNK_BYTES as u64, false)
            .marked(STAGED, true)
            .build();
    }
}

/// Where an element comes from.
struct Origin<'a> {
    id: Value<'a>,
    index: Value<'a>,
    /// Its row or column within the instance, and its term within the iteration.
    within: [Value<'a>; 2],
    is_in_range: Value<'a>,
}

impl<'a, 'p> Factor<'a, 'p> {
    pub fn new(product: &'p Product<'a>, matrix: &'p Matrix<'a>, side: i64, ranges: &Ranges<'a>, chip: Chip) -> Self {
        let size = product.format.element().bytes() as i64;
        // Along the side and along the depth: the elements of an instance or iteration, and how many of those fill a chunk.
        let counts = [matrix.count, product.depth];
        let lengths = counts.map(|count| (CHUNK_BYTES / size / count).max(1));
        let steps = |address| {
            let mut runs = [
                Runs::along(matrix.axis, lengths[0], ranges),
                Runs::over(&product.counted, product.step, lengths[1], ranges),
            ];
            [0, 1].map(|direction| runs[direction].of(address))
        };
        let runs_along_side = match matrix.source {
            Source::Memory { strides, .. } if strides.contains(&size) => strides[0] == size,
            Source::Memory { address, .. } => is_nearer_along_side(steps(address)),
            Source::Computed(_) => matrix
                .slice
                .loads()
                .map(|load| steps(load.address))
                .filter(|[side, _]| side.is_none_or(|it| it.size != 0))
                .any(|[side, depth]| depth.is_none_or(|it| it.size != 0) && is_nearer_along_side([side, depth])),
        };
        let (major, along) = if runs_along_side { (Major::Side, 0) } else { (Major::Depth, 1) };

        let has_zeros = |value, zeros| ranges.of(value).zeros >= zeros;
        let is_whole = lengths[along] == 1
            || match major {
                Major::Side => product.guard.limits(matrix.axis).all(|limit| has_zeros(limit, lengths[0].ilog2())),
                Major::Depth => {
                    let zeros = lengths[1].ilog2() + product.step.ilog2();
                    product.step.count_ones() == 1
                        && has_zeros(product.counted.lower, zeros)
                        && has_zeros(product.counted.upper, zeros)
                }
            };
        let transfer = match matrix.source {
            _ if !is_whole => Transfer::Ragged,
            Source::Computed(_) => Transfer::Run,
            Source::Memory { address, offset, strides, is_global } => {
                let is_dense = |step: Stride| {
                    let is_aligned =
                        step.zeros >= CHUNK_BYTES.ilog2() && (offset | strides[1 - along]) % CHUNK_BYTES == 0;
                    let fills = (counts[along] == 1 || strides[along] == size)
                        && (lengths[along] == 1 || step.size == counts[along] * size);
                    step.is_exact && is_aligned && fills
                };
                match steps(address)[along].is_some_and(is_dense) {
                    true if is_global && chip.has(Feature::ASYNC_COPIES) && matrix.slice.is_speculatable() => {
                        Transfer::Copy
                    }
                    true => Transfer::Load,
                    false => Transfer::Ragged,
                }
            }
        };
        Self { product, matrix, tile: Tile { axis: matrix.axis, major, size, side }, transfer }
    }

    pub fn is_asynchronous(&self) -> bool {
        self.transfer == Transfer::Copy
    }

    pub fn is_ragged(&self) -> bool {
        self.transfer == Transfer::Ragged
    }

    /// Starts to fill the tile of the stage at `stage`. What is returned must still be stored.
    pub fn fetch(
        &self,
        matrices: Matrices<'a>,
        place: &Place<'a>,
        stage: Value<'a>,
        window: Window<'a>,
    ) -> Result<Vec<Fetched<'a>>> {
        let (builder, tile, mut fetched) = (matrices.builder, self.tile, Vec::new());
        for position @ [Split(row, first_row), Split(chunk, _)] in tile.chunks(builder, place.thread) {
            let (row, start) = (plus(builder, row, first_row), times(builder, chunk, CHUNK_BYTES / tile.size));
            let origin = |element: i64| match tile.major {
                Major::Depth => self.origin(builder, place, window, [row, plus(builder, start, element)]),
                Major::Side => {
                    self.origin(builder, place, window, [plus(builder, start, element), tile.term_of(builder, row)])
                }
            };
            let (first, target) = (origin(0)?, tile.address(builder, place, stage, position));
            let or_zero = |is_in_range, value: Value<'a>| builder.select(is_in_range, value, builder.zero(value.ty()));
            let elements = 0..CHUNK_BYTES / tile.size;
            let words = match self.transfer {
                Transfer::Copy => {
                    let source = builder.convert(Kind::Cast, self.build(builder, &first)?, Scalar::Ptr(Space::Global));
                    let available = or_zero(first.is_in_range, builder.int(Scalar::I32, CHUNK_BYTES));
                    matrices.copy(target, source, available, CHUNK_BYTES as u64);
                    continue;
                }
                Transfer::Load => {
                    let ty = Scalar::I32.vector(CHUNK_BYTES as usize / 4);
                    builder.elements(
                        builder
                            .start_load(self.build(builder, &first)?, ty, CHUNK_BYTES as u64, false)
                            .marked(STAGED, true)
                            .value(ty),
                    )
                }
                Transfer::Run => {
                    let run = elements.map(|element| self.element(builder, &self.advanced(builder, &first, element)));
                    pack(builder, &run.collect::<Result<Vec<_>>>()?)
                }
                Transfer::Ragged => {
                    let tested = |element| {
                        let origin = origin(element)?;
                        let value = self.element(builder, &origin)?;
                        Ok(if tile.major == Major::Depth && element > 0 {
                            or_zero(origin.is_in_range, value)
                        } else {
                            value
                        })
                    };
                    pack(builder, &elements.map(tested).collect::<Result<Vec<_>>>()?)
                }
            };
            fetched.push(Fetched {
                target,
                words: words.into_iter().map(|word| or_zero(first.is_in_range, word)).collect(),
            });
        }
        Ok(fetched)
    }

    /// The origin of the element at this place along the tile's side and depth.
    fn origin(
        &self,
        builder: Builder<'a>,
        place: &Place<'a>,
        window: Window<'a>,
        [side, depth]: [Value<'a>; 2],
    ) -> Result<Origin<'a>> {
        let (product, axis, ty) = (self.product, self.matrix.axis as usize, window.done.scalar());
        let mut ids = place.origin;
        ids[axis] = add(builder, ids[axis], over(builder, side, self.matrix.count));
        let exists = product.guard.build(builder, [Some(ids[0]), Some(ids[1]), None])?;

        let ahead = builder.resize(plus(builder, over(builder, depth, product.depth), window.ahead), ty, false);
        let is_in_range = builder.compare(Predicate::Ult, ahead, window.left);
        // A copy that is out of range reads nothing, so its address may be anything.
        let ahead = if self.is_asynchronous() { ahead } else { builder.select(is_in_range, ahead, builder.zero(ty)) };
        let distance =
            builder.with_constant(Kind::MulI, builder.apply(Kind::AddI, &[window.done, ahead]), product.step);
        Ok(Origin {
            id: builder.select(exists, ids[axis], place.origin[axis]),
            index: builder.apply(Kind::AddI, &[window.lower, distance]),
            within: [field(builder, side, 1, self.matrix.count), field(builder, depth, 1, product.depth)],
            is_in_range,
        })
    }

    /// The origin of a later element of a run.
    fn advanced(&self, builder: Builder<'a>, first: &Origin<'a>, element: i64) -> Origin<'a> {
        let (flags, distance) =
            (if self.product.counted.unsigned { Flags::NUW } else { Flags::NSW }, element * self.product.step);
        match self.tile.major {
            Major::Side => Origin { id: plus(builder, first.id, element), ..*first },
            Major::Depth => Origin {
                index: builder.flagged(Kind::AddI, &[first.index, builder.int(first.index.ty(), distance)], flags),
                ..*first
            },
        }
    }

    /// The source's address or value.
    fn build(&self, builder: Builder<'a>, origin: &Origin<'a>) -> Result<Value<'a>> {
        let mut cloner = Cloner::default();
        cloner.0.set(self.product.counted.index, origin.index);
        self.matrix.slice.build(builder, [Some(origin.id), Some(origin.id), None], &mut cloner)?;
        for load in self.matrix.slice.loads().filter_map(|load| cloner.0.get(load.op.result()).def()) {
            load.set_attr(STAGED, builder.unit_attr());
        }
        Ok(match self.matrix.source {
            Source::Computed(value) => cloner.0.get(value),
            Source::Memory { address, offset, strides, .. } => {
                let moves = origin.within.into_iter().zip(strides).filter(|&(_, stride)| stride != 0);
                builder.offset(
                    moves.fold(cloner.0.get(address), |at, (count, stride)| builder.indexed(at, count, stride as u64)),
                    offset,
                )
            }
        })
    }

    fn element(&self, builder: Builder<'a>, origin: &Origin<'a>) -> Result<Value<'a>> {
        let (source, ty) = (self.build(builder, origin)?, self.product.format.element());
        Ok(match self.matrix.source {
            Source::Computed(_) => source,
            Source::Memory { .. } => {
                builder.start_load(source, ty.into(), ty.bytes(), false).marked(STAGED, true).value(ty)
            }
        })
    }
}

fn is_nearer_along_side([side, depth]: [Option<Stride>; 2]) -> bool {
    side.is_some_and(Stride::is_near) && !depth.is_some_and(Stride::is_near)
}

/// The words that hold `elements`.
fn pack<'a>(builder: Builder<'a>, elements: &[Value<'a>]) -> Values<'a> {
    let word = |members: &[Value<'a>]| match members {
        [single] => builder.convert(Kind::Bitcast, *single, Scalar::I32),
        [_, _] => builder.op(Kind::Pack, members).value(Scalar::I32),
        bytes => {
            let moved = (0..).zip(bytes).map(|(place, &byte)| {
                builder.with_constant(Kind::ShLI, builder.resize(byte, Scalar::I32, false), 8 * place)
            });
            moved.reduce(|low, high| builder.apply(Kind::OrI, &[low, high])).expect("a word has bytes")
        }
    };
    elements.chunks(4 / elements[0].ty().bytes() as usize).map(word).collect()
}
