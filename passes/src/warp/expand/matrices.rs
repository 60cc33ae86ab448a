//! Expands the gang's matrices into the tensor cores' instructions, and those into plain code where a chip lacks them.

use kopt_dialects::{
    Builder, Chip, Factors, Fragment, Kind, Op, Predicate, Scalar, ShuffleMode, Space, Ty, Value, Values, names, ops,
    target::Feature,
};

use super::{one, query, single::needs_warps, when};

/// A row of one of `ldmatrix`'s tiles.
const ROW_BYTES: i64 = 16;

/// Builds operations on fragments in the best form that the target has. The host is no chip.
#[derive(Clone, Copy)]
pub(crate) struct Matrices<'a> {
    pub builder: Builder<'a>,
    pub chip: Option<Chip>,
}

impl<'a> Matrices<'a> {
    fn has(self, feature: Feature) -> bool {
        self.chip.is_some_and(|chip| chip.has(feature))
    }

    /// The results of `op`, unless it stays as it is.
    pub(super) fn expand(self, op: Op<'a>) -> Option<Values<'a>> {
        use Kind::*;
        let (builder, operands) = (self.builder, op.operands());
        Some(match op.kind() {
            CopyAsync | CommitCopies | WaitCopies if self.has(Feature::ASYNC_COPIES) => return None,
            CopyAsync => {
                self.copy(operands[0], operands[1], operands[2], ops::CopyAsync(op).size());
                Values::new()
            }
            CommitCopies | WaitCopies => Values::new(),
            _ if self.chip.is_none() => needs_warps(op, "a gang's matrices need gangs of 32"),
            Mma if self.has(op.keyword::<Factors>().feature()) => return None,
            Mma => self.multiply(op.keyword(), &operands[..4], &operands[4..6], &operands[6..]),
            Ldmatrix if self.has(Feature::MMA) => return None,
            Ldmatrix => self.load_tiles(operands[0], op.results().len(), ops::Ldmatrix(op).transposed()),
            Matmul => {
                let [left, right] = [0, 1].map(|position| self.words(operands[position]));
                one(builder.vector(&self.multiply(op.keyword(), &left, &right, &builder.elements(operands[2]))))
            }
            MatrixLoad => one(self.load(ops::MatrixAccess(op), op.result().ty())),
            _ => {
                let addresses = self.addresses(ops::MatrixAccess(op), operands[2].ty());
                for ((address, align), element) in addresses.into_iter().zip(builder.elements(operands[2])) {
                    builder.store(address, element, align, false);
                }
                Values::new()
            }
        })
    }

    fn words(self, fragment: Value<'a>) -> Values<'a> {
        let ty = Scalar::I32.vector(fragment.ty().bytes() as usize / 4);
        self.builder.elements(self.builder.convert(Kind::VectorBitcast, fragment, ty))
    }

    /// The lane's number divided by `step`, modulo `count`. Both are powers of two.
    fn lane_field(self, step: i64, count: i64) -> Value<'a> {
        let shifted = self.builder.with_constant(Kind::ShRUI, query(self.builder, Kind::LaneId), step.ilog2().into());
        self.builder.with_constant(Kind::AndI, shifted, count - 1)
    }

    /// `value * factor + addend`.
    fn scaled(self, value: Value<'a>, factor: i64, addend: i64) -> Value<'a> {
        self.builder.with_constant(Kind::AddI, self.builder.with_constant(Kind::MulI, value, factor), addend)
    }

    fn of_lane(self, value: Value<'a>, source: Value<'a>) -> Value<'a> {
        let shuffle = self.builder.op(Kind::Shuffle, &[value, source]).keyword(ShuffleMode::Index);
        shuffle.marked(names::WHOLE_GANG, true).typed_value(value.type_())
    }

    /// `spmd.mma`.
    pub fn multiply(self, factors: Factors, left: &[Value<'a>], right: &[Value<'a>], sums: &[Value<'a>]) -> Values<'a> {
        let builder = self.builder;
        if self.has(factors.feature()) {
            let new = builder.op(Kind::Mma, &[left, right, sums].concat()).keyword(factors);
            return new.result_types(&[sums[0].type_(); 4]).build().results();
        }
        let (group, member, mut sums) = (self.lane_field(4, 8), self.lane_field(1, 4), Values::from_slice(sums));
        // Four lanes hold a row of the left factor, and four a column of the right, in two words each.
        for (word, holder) in (0..2).flat_map(|word| (0..4).map(move |holder| (word, holder))) {
            let [left_is_signed, right_is_signed] = factors.are_signed();
            let fetch = |word, source, is_signed| self.widen(factors, self.of_lane(word, source), is_signed);
            let rows = [0, 1].map(|row| fetch(left[2 * word + row], self.scaled(group, 4, holder), left_is_signed));
            let columns =
                [0, 1].map(|column| fetch(right[word], self.scaled(member, 8, 4 * column + holder), right_is_signed));
            for (index, sum) in sums.iter_mut().enumerate() {
                for (&x, &y) in rows[index / 2].iter().zip(&columns[index % 2]) {
                    *sum = match factors.sum() {
                        Scalar::F32 => builder.apply(Kind::Fma, &[x, y, *sum]),
                        _ => builder.apply(Kind::AddI, &[builder.apply(Kind::MulI, &[x, y]), *sum]),
                    };
                }
            }
        }
        sums
    }

    /// The elements of a factor's word, in the type of the sum.
    fn widen(self, factors: Factors, word: Value<'a>, is_signed: bool) -> Values<'a> {
        let (builder, element) = (self.builder, factors.element());
        if factors == Factors::TF32 {
            return one(builder.convert(Kind::Bitcast, builder.with_constant(Kind::AndI, word, -1 << 13), element));
        }
        let ty = element.vector(4 / element.bytes() as usize);
        let elements = builder.elements(builder.convert(Kind::VectorBitcast, builder.vector(&[word]), ty));
        let widen = |narrow| match factors.sum() {
            Scalar::F32 => builder.convert(Kind::ExtF, narrow, Scalar::F32),
            sum => builder.resize(narrow, sum, is_signed),
        };
        elements.into_iter().map(widen).collect()
    }

    /// `spmd.ldmatrix`.
    pub fn load_tiles(self, row: Value<'a>, count: usize, is_transposed: bool) -> Values<'a> {
        let builder = self.builder;
        if self.has(Feature::MMA) {
            let new = builder.op(Kind::Ldmatrix, &[row]).marked(ops::Ldmatrix::TRANSPOSED, is_transposed);
            return new.result_types(&vec![builder.type_(Scalar::I32); count]).build().results();
        }
        let (group, member) = (self.lane_field(4, 8), self.lane_field(1, 4));
        let load = |source, place, ty: Scalar| {
            builder.load(builder.indexed(self.of_lane(row, source), place, ty.bytes()), ty.into(), ty.bytes(), false)
        };
        let tile = |tile: i64| match is_transposed {
            true => {
                let halves = [0, 1].map(|side| load(self.scaled(member, 2, 8 * tile + side), group, Scalar::Int(16)));
                self.words(builder.vector(&halves))[0]
            }
            false => load(self.scaled(group, 1, 8 * tile), member, Scalar::I32),
        };
        (0..count as i64).map(tile).collect()
    }

    /// `spmd.copy_async`, or a copy that is complete at once.
    pub fn copy(self, target: Value<'a>, source: Value<'a>, available: Value<'a>, size: u64) {
        let builder = self.builder;
        if self.has(Feature::ASYNC_COPIES) {
            builder.op(Kind::CopyAsync, &[target, source, available]).number(ops::CopyAsync::SIZE, size).build();
            return;
        }
        let ty = Scalar::I32.vector(size as usize / 4);
        let by_bytes = |inside: Builder<'a>| {
            inside.store(target, inside.zero(ty), size, false);
            let bounds = [inside.zero(Scalar::I32), available, inside.int(Scalar::I32, 1)];
            let each = inside.op(Kind::For, &bounds).regions(1).number(names::UNROLL, 1).build();
            let index = each.add_block(0).add_argument(available.type_(), inside.location());
            let inside = inside.within(each.body());
            let byte = inside.load(inside.indexed(source, index, 1), Scalar::I8.into(), 1, false);
            inside.store(inside.indexed(target, index, 1), byte, 1, false);
            inside.op(Kind::Yield, &[]).build();
            Values::new()
        };
        let whole = |inside: Builder<'a>| {
            inside.store(target, inside.load(source, ty, size, false), size, false);
            Values::new()
        };
        let [is_whole, is_short] =
            [Predicate::Eq, Predicate::Ne].map(|predicate| builder.compare_with(predicate, available, size as i64));
        when(builder, Some(is_whole), &[], whole);
        when(builder, Some(is_short), &[], by_bytes);
    }

    /// The address of an element, given its row and column.
    fn address(self, access: ops::MatrixAccess<'a>, element: Scalar, [row, column]: [Value<'a>; 2]) -> Value<'a> {
        let builder = self.builder;
        let (line, place) = if access.transposed() { (column, row) } else { (row, column) };
        let [line, stride] = [line, access.stride()].map(|value| builder.resize(value, Scalar::I64, true));
        let start = builder.indexed(access.address(), builder.apply(Kind::MulI, &[line, stride]), element.bytes());
        builder.indexed(start, place, element.bytes())
    }

    /// The address and alignment of each element of the lane's fragment.
    fn addresses(self, access: ops::MatrixAccess<'a>, ty: Ty) -> Vec<(Value<'a>, u64)> {
        let (builder, size) = (self.builder, ty.scalar.bytes());
        let position = |lane, index| access.fragment().position(4 / size as usize, lane, index).map(|it| it as i64);
        let (group, member) = (self.lane_field(4, 8), self.lane_field(1, 4));
        let element = |index: usize| {
            let ([by_group, by_member], offset) = ([4, 1].map(|lane| position(lane, 0)), position(0, index));
            let coordinate = |axis: usize| {
                let terms = [self.scaled(group, by_group[axis], 0), self.scaled(member, by_member[axis], offset[axis])];
                builder.apply(Kind::AddI, &terms)
            };
            let along = usize::from(!access.transposed());
            let steps = (by_group[along] | by_member[along] | offset[along]) as u64 * size;
            let align = 1 << (access.align().unwrap_or(size) | steps).trailing_zeros();
            (self.address(access, ty.scalar, [0, 1].map(coordinate)), align)
        };
        (0..ty.count()).map(element).collect()
    }

    fn load(self, access: ops::MatrixAccess<'a>, ty: Ty) -> Value<'a> {
        let (builder, fragment) = (self.builder, access.fragment());
        let runs_along_k = access.transposed() == (fragment == Fragment::Right);
        let fits_ldmatrix = self.has(Feature::MMA)
            && fragment != Fragment::Sum
            && access.address().scalar().space() == Some(Space::Shared)
            && access.align() >= Some(ROW_BYTES as u64)
            && (runs_along_k || ty.scalar.bits() == 16);
        if !fits_ldmatrix {
            let load = |(address, align)| builder.load(address, ty.scalar.into(), align, false);
            return builder.vector(&self.addresses(access, ty).into_iter().map(load).collect::<Vec<_>>());
        }
        // Each word is a tile. Lane `8t + r` points at row `r` of tile `t`.
        let (row, tile_depth) = (self.lane_field(1, 8), ROW_BYTES / ty.scalar.bytes() as i64);
        let (outer, depth) = match fragment {
            Fragment::Left => (self.scaled(self.lane_field(8, 2), 8, 0), self.lane_field(16, 2)),
            _ => (builder.zero(Scalar::I32), self.lane_field(8, 2)),
        };
        let mut corner = [outer, self.scaled(depth, tile_depth, 0)];
        corner[usize::from(!runs_along_k)] = builder.apply(Kind::AddI, &[corner[usize::from(!runs_along_k)], row]);
        if fragment == Fragment::Right {
            corner.reverse();
        }
        let words = self.load_tiles(self.address(access, ty.scalar, corner), ty.bytes() as usize / 4, !runs_along_k);
        builder.convert(Kind::VectorBitcast, builder.vector(&words), ty)
    }
}
