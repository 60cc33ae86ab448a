//! A `vector.contract` that all of a warp's lanes compute alike, from memory to memory, as `spmd.matmul`s. A loop
//! may carry its sums.
//!
//! The lanes then share the work. A test at run time keeps the scalar code for a warp that is not whole, or whose lanes
//! have matrices of their own.

use kopt_dialects::{
    Attr, Builder, Chip, Factors, Fragment, Function, Kind, Loop, Op, Predicate, Result, Scalar, Scope, Translate, Ty,
    Value, Values, WARP_SIZE, ops,
};

use crate::gpu::translation::Importer;

/// The rows of `spmd.matmul`'s result, and the columns that are loaded at once.
const SIDE: usize = 16;

/// A lane's sums of a square of that side.
const SQUARE: usize = SIDE * SIDE / WARP_SIZE as usize;

/// What the flags allow of a product of floats.
#[derive(Clone, Copy)]
pub(in crate::gpu) struct Permissions {
    pub regroups: bool,
    pub has_tf32: bool,
}

/// A transfer of a matrix.
#[derive(Clone)]
struct Transfer<'a> {
    memref: Value<'a>,
    indices: Values<'a>,
    /// The `memref`'s dimensions along which its rows and its columns are numbered.
    dimensions: [usize; 2],
}

#[derive(Clone)]
pub(in crate::gpu) struct Contraction<'a> {
    /// From the first read to the write. Nothing else uses their results.
    pub ops: Vec<Op<'a>>,
    /// The loop among them that carries the sums, and the operations of its body that find the factors.
    carrier: Option<(Op<'a>, Vec<Op<'a>>)>,
    format: Factors,
    /// M, N and K.
    sides: [usize; 3],
    factors: [Transfer<'a>; 2],
    /// Absent if the sums start from zero.
    start: Option<Transfer<'a>>,
    target: Transfer<'a>,
    sum: Scalar,
}

/// The contractions of a kernel whose warps probably compute them as a whole.
pub(in crate::gpu) fn find(kernel: Function<'_>, chip: Chip, permissions: Permissions) -> Vec<Contraction<'_>> {
    let all = kernel.0.walk();
    let contractions = all.iter().filter(|op| op.name() == "vector.contract").filter_map(|&op| Contraction::of(op));
    let is_allowed = |it: &Contraction<'_>| {
        let has_flags = it.sum.is_int() || permissions.regroups && (permissions.has_tf32 || it.format != Factors::TF32);
        has_flags && chip.has(it.format.feature()) && works_by_warps(kernel, &all)
    };
    contractions.filter(is_allowed).collect()
}

/// Whether no lane reads its own id. A kernel that reads only its block's may have blocks of one thread, which a plan
/// serves better.
fn works_by_warps<'a>(kernel: Function<'a>, ops: &[Op<'a>]) -> bool {
    let is_along_x = |op: Op<'a>| op.attr("dimension").is_some_and(|axis| axis.word() == "x");
    let only_divides = |op: Op<'a>| {
        op.result()
            .uses()
            .iter()
            .all(|(user, _)| matches!(user.kind(), Kind::DivUI | Kind::DivSI | Kind::ShRUI | Kind::ShRSI))
    };
    let reads_lane = |&op: &Op<'a>| match op.name() {
        "gpu.thread_id" | "gpu.global_id" => is_along_x(op) && !only_divides(op),
        name => name == "gpu.lane_id",
    };
    let reads = |names: &[&str]| ops.iter().any(|op| names.contains(&op.name()));
    let has_warps = match kernel.0.integers("gpu.known_block_size").first() {
        Some(width) => width % i64::from(WARP_SIZE) == 0,
        None => reads(&["gpu.thread_id", "gpu.global_id", "gpu.subgroup_id"]) || !reads(&["gpu.block_id"]),
    };
    has_warps && !ops.iter().any(reads_lane)
}

impl<'a> Transfer<'a> {
    /// `order` says which of the vector's dimensions number the matrix's rows and columns.
    fn of(op: Op<'a>, order: [usize; 2]) -> Option<Self> {
        let operands = op.operands();
        let operands = match op.name() {
            "vector.transfer_read" => operands.split_last()?.1,
            "vector.transfer_write" => &operands[1..],
            _ => return None,
        };
        let (memref, dimensions) = (operands[0].type_().memref()?, op.attr("permutation_map")?.map_dimensions());
        let dimensions = [(*dimensions.get(order[0])?)?, (*dimensions.get(order[1])?)?];
        let is_inside = op.attr("in_bounds")?.members().into_iter().all(|flag| flag.bits() == Some(1));
        let is_plain = operands.len() == 1 + memref.sizes.len() && memref.element.ty().length.is_none();
        let is_dense = dimensions.iter().any(|&dimension| memref.strides[dimension] == Some(1));
        (is_inside && is_plain && is_dense).then(|| Self {
            memref: operands[0],
            indices: operands[1..].into(),
            dimensions,
        })
    }

    /// Whether its stride can be tested before a loop.
    fn has_known_stride(&self, around: Op<'a>) -> bool {
        let is_short = |stride: &Option<i64>| stride.is_some_and(|it| i32::try_from(it).is_ok());
        !around.defines_inside(self.memref)
            || self.memref.type_().memref().is_some_and(|it| it.strides.iter().all(is_short))
    }
}

impl<'a> Contraction<'a> {
    fn of(op: Op<'a>) -> Option<Self> {
        let maps: Vec<Vec<_>> = op
            .attr("indexing_maps")?
            .members()
            .into_iter()
            .map(|map| map.map_dimensions().into_iter().collect())
            .collect::<Option<_>>()?;
        (maps.iter().all(|map| map.len() == 2) && op.attr("kind").is_none_or(|kind| Attr::word(kind) == "add"))
            .then_some(())?;
        let common =
            |one: usize, other: usize| maps[one].iter().copied().find(|dimension| maps[other].contains(dimension));
        let [m, n, k] = [common(0, 2)?, common(1, 2)?, common(0, 1)?];
        (m != n && m != k && n != k).then_some(())?;
        let order = |operand: usize, rows| if maps[operand][0] == rows { [0, 1] } else { [1, 0] };
        let orders = [order(0, m), order(1, k), order(2, m)];

        let mut ops = vec![op];
        let mut factor = |operand: usize| {
            let extension = op.operand(operand).def().filter(|it| matches!(it.kind(), Kind::ExtF | Kind::ExtSI));
            let read = extension.map_or(op.operand(operand), |it| it.operand(0)).def()?;
            ops.extend(extension.into_iter().chain([read]));
            Some((Transfer::of(read, orders[operand])?, read.result().type_().vector_sides()?))
        };
        let ((left, (element, left_sides)), (right, (other, right_sides))) = (factor(0)?, factor(1)?);
        let sum = op.result().type_().vector_sides()?.0;
        let format = match (element, sum) {
            _ if element != other => return None,
            (Scalar::F16, Scalar::F16 | Scalar::F32) => Factors::F16,
            (Scalar::BF16, Scalar::BF16 | Scalar::F32) => Factors::BF16,
            (Scalar::F32, Scalar::F32) => Factors::TF32,
            (Scalar::I8, Scalar::I32) => Factors::S8,
            _ => return None,
        };
        let sides = [left_sides[orders[0][0]], right_sides[orders[1][1]], left_sides[orders[0][1]]];
        (sides[0] % SIDE == 0 && sides[1] % SIDE == 0 && sides[2] % depth(format) == 0).then_some(())?;

        let is_carried =
            |it: &Loop<'a>| it.carried[..] == [op.operand(2)] && it.body.terminator().operand(0) == op.result();
        let (carrier, initial) = match op.parent().and_then(Loop::of).filter(is_carried) {
            Some(counted) => {
                let others: Vec<_> = counted.body.body().into_iter().filter(|inner| !ops.contains(inner)).collect();
                let is_plain = |inner: &Op<'a>| {
                    let reads_members = inner
                        .operands()
                        .iter()
                        .any(|it| *it == op.operand(2) || it.def().is_some_and(|it| ops.contains(&it)));
                    inner.is_pure()
                        && inner.region_count() == 0
                        && !inner.name().starts_with("gpu.")
                        && !inner.name().starts_with("nvvm.")
                        && !reads_members
                };
                let are_inside = ops.iter().all(|member| member.block() == Some(counted.body));
                (are_inside
                    && others.iter().all(is_plain)
                    && left.has_known_stride(op.parent()?)
                    && right.has_known_stride(op.parent()?))
                .then_some(())?;
                ops = vec![op.parent()?];
                (Some((ops[0], others)), counted.initial[0])
            }
            None => (None, op.operand(2)),
        };
        let write = ops[0].result().only_use().filter(|&(_, position)| position == 0)?.0;
        let read = Some(initial.def()?).filter(|&it| !is_zeros(it, sides[0] * sides[1]));
        let start = read.map_or(Some(None), |read| Transfer::of(read, orders[2]).map(Some))?;
        ops.extend(read.into_iter().chain([write]));
        Some(Self {
            ops: in_order(&ops)?,
            carrier,
            format,
            sides,
            factors: [left, right],
            start,
            target: Transfer::of(write, orders[2])?,
            sum,
        })
    }

    /// The first row and column of each square of the result.
    fn corners(&self) -> impl Iterator<Item = [usize; 2]> {
        (0..self.sides[0])
            .step_by(SIDE)
            .flat_map(|row| (0..self.sides[1]).step_by(SIDE).map(move |column| [row, column]))
    }

    /// The operation where it is built.
    pub fn write(&self) -> Op<'a> {
        self.ops[self.ops.len() - 1]
    }
}

/// The K of `spmd.matmul`.
fn depth(format: Factors) -> usize {
    32 / format.element().bytes() as usize
}

fn is_zeros(op: Op<'_>, count: usize) -> bool {
    ops::Constant::of(op)
        .is_some_and(|it| (0..count).all(|lane| it.value().element(lane).and_then(Attr::bits) == Some(0)))
}

/// The operations in their block's order, if they can all move to the last.
fn in_order<'a>(members: &[Op<'a>]) -> Option<Vec<Op<'a>>> {
    let is_private =
        |op: &Op<'a>| op.results().iter().flat_map(|result| result.uses()).all(|(user, _)| members.contains(&user));
    members.iter().all(|op| op.block() == members[0].block() && is_private(op)).then_some(())?;
    let block = members[0].block()?.ops();
    let span = &block
        [block.iter().position(|op| members.contains(op))?..=block.iter().rposition(|op| members.contains(op))?];
    span.iter()
        .all(|op| members.contains(op) || op.is_effect_free())
        .then(|| span.iter().copied().filter(|op| members.contains(op)).collect())
}

/// A matrix in memory, once translated.
#[derive(Clone, Copy)]
struct Matrix<'a> {
    address: Value<'a>,
    stride: Value<'a>,
    is_transposed: bool,
}

impl<'a> Matrix<'a> {
    /// Loads or stores the fragment at this row and column.
    fn access(
        self,
        builder: Builder<'a>,
        fragment: Fragment,
        ty: Ty,
        [row, column]: [usize; 2],
        stored: Option<Value<'a>>,
    ) -> Values<'a> {
        let (line, place) = if self.is_transposed { (column, row) } else { (row, column) };
        let offset = builder.with_constant(
            Kind::AddI,
            builder.with_constant(Kind::MulI, self.stride, line as i64),
            place as i64,
        );
        let place =
            [builder.indexed(self.address, offset, ty.scalar.bytes()), builder.resize(self.stride, Scalar::I32, true)];
        let new = match stored {
            Some(value) => builder.op(Kind::MatrixStore, &[place[0], place[1], value]),
            None => builder.op(Kind::MatrixLoad, &place).result_types(&[builder.type_(ty)]),
        };
        new.keyword(fragment).marked(ops::MatrixAccess::TRANSPOSED, self.is_transposed).build().results()
    }

    fn load(self, builder: Builder<'a>, fragment: Fragment, ty: Ty, corner: [usize; 2]) -> Value<'a> {
        self.access(builder, fragment, ty, corner, None)[0]
    }

    /// The lane's sums of a square. Sums of 16 bits lie as a left factor's elements do.
    fn load_square(self, builder: Builder<'a>, sum: Scalar, [row, column]: [usize; 2]) -> Values<'a> {
        if sum.is_half() {
            let halves = self.load(builder, Fragment::Left, sum.vector(SQUARE), [row, column]);
            return builder.elements(builder.convert(Kind::ExtF, halves, Scalar::F32.vector(SQUARE)));
        }
        [0, SIDE / 2]
            .into_iter()
            .flat_map(|right| {
                builder.elements(self.load(builder, Fragment::Sum, sum.vector(SQUARE / 2), [row, column + right]))
            })
            .collect()
    }

    fn store_square(self, builder: Builder<'a>, sum: Scalar, [row, column]: [usize; 2], sums: &[Value<'a>]) {
        let (fragment, count) = if sum.is_half() { (Fragment::Left, SQUARE) } else { (Fragment::Sum, SQUARE / 2) };
        for (right, sums) in [0, SIDE / 2].into_iter().zip(sums.chunks(count)) {
            let value = builder.convert(Kind::TruncF, builder.vector(sums), sum.vector(count));
            self.access(builder, fragment, value.ty(), [row, column + right], Some(value));
        }
    }
}

impl<'a> Importer<'a> {
    pub(in crate::gpu) fn contraction(&mut self, builder: Builder<'a>, contraction: &Contraction<'a>) -> Result<()> {
        let is_shared = self.is_shared(builder, contraction);
        let arm = |inside, is_shared| {
            if is_shared {
                self.share(inside, contraction)?
            } else {
                self.translate_all(inside, &contraction.ops)?
            };
            Ok(Values::new())
        };
        builder.branch(is_shared, &[], arm).map(drop)
    }

    /// Tests that the warp is whole, that its lanes agree on all that the contraction takes from outside, and that the
    /// strides fit in 32 bits.
    fn is_shared(&self, builder: Builder<'a>, contraction: &Contraction<'a>) -> Value<'a> {
        let is_inside =
            |value: &Value<'a>| contraction.ops.iter().any(|&op| value.def() == Some(op) || op.defines_inside(*value));
        let all = contraction.ops.iter().flat_map(|&op| op.walk().into_iter().chain([op]));
        let is_fixed =
            |value: &Value<'a>| value.def().is_some_and(|op| matches!(op.kind(), Kind::Constant | Kind::Poison));
        let inputs: Vec<_> = all.flat_map(Op::operands).filter(|it| !is_inside(it) && !is_fixed(it)).collect();
        let parts = self.mapping.all(&inputs).into_iter().filter(|part| !is_fixed(part));
        let mut tests: Vec<_> = parts.map(|part| builder.op(Kind::AllEqual, &[part]).value(Scalar::BOOL)).collect();
        let transfers = contraction.factors.iter().chain(&contraction.start).chain([&contraction.target]);
        for (view, transfer) in
            transfers.filter(|it| !is_inside(&it.memref)).filter_map(|it| Some((self.view(it.memref)?, it)))
        {
            tests.extend(
                transfer.dimensions.map(|it| builder.compare_with(Predicate::Ule, view.stride(it), i32::MAX.into())),
            );
        }
        let is_whole = builder.compare_with(Predicate::Eq, builder.op(Kind::ActiveMask, &[]).value(Scalar::I32), -1);
        tests.into_iter().fold(is_whole, |all, test| builder.apply(Kind::AndI, &[all, test]))
    }

    fn matrix(&self, builder: Builder<'a>, transfer: &Transfer<'a>) -> Result<Matrix<'a>> {
        let view = self.view(transfer.memref).ok_or_else(|| self.kernel.error("unsupported type of memref"))?;
        let is_transposed = view.shape.memref.strides[transfer.dimensions[1]] != Some(1);
        let stride = builder.resize(view.stride(transfer.dimensions[usize::from(is_transposed)]), Scalar::I64, true);
        Ok(Matrix { address: view.address(builder, &self.mapping.all(&transfer.indices)), stride, is_transposed })
    }

    /// The contraction, with a part of each matrix in each lane.
    fn share(&mut self, builder: Builder<'a>, contraction: &Contraction<'a>) -> Result<()> {
        let start = contraction.start.as_ref().map(|it| self.matrix(builder, it)).transpose()?;
        let zeros = || Values::from_elem(builder.zero(contraction.format.sum()), SQUARE);
        let load = |corner| start.map_or_else(zeros, |it| it.load_square(builder, contraction.sum, corner));
        let initial: Values<'a> = contraction.corners().flat_map(load).collect();
        let sums = match &contraction.carrier {
            Some((old, others)) => {
                let types: Vec<_> = initial.iter().map(|sum| sum.type_()).collect();
                let operands = [&self.mapping.all(&old.operands()[..3])[..], &initial].concat();
                let new = builder.op(Kind::For, &operands).attrs(old.attrs()).result_types(&types).regions(1).build();
                let inside = builder.within(new.add_block(0));
                let arguments: Values<'a> =
                    operands[2..].iter().map(|it| new.body().add_argument(it.type_(), old.location())).collect();
                self.mapping.set(old.body().argument(0), arguments[0]);
                self.translate_all(inside, others)?;
                inside.op(Kind::Yield, &self.multiply(inside, contraction, &arguments[1..])?).build();
                new.results()
            }
            None => self.multiply(builder, contraction, &initial)?,
        };
        // The result may overwrite what another lane reads, and each lane goes on as if it had written all of it.
        let (target, barrier) = (self.matrix(builder, &contraction.target)?, || {
            builder.op(Kind::Barrier, &[]).keyword(Scope::Gang).build()
        });
        barrier();
        contraction
            .corners()
            .zip(sums.chunks(SQUARE))
            .for_each(|(corner, sums)| target.store_square(builder, contraction.sum, corner, sums));
        barrier();
        Ok(())
    }

    fn multiply(&self, builder: Builder<'a>, contraction: &Contraction<'a>, sums: &[Value<'a>]) -> Result<Values<'a>> {
        let (format, [left, right]) = (contraction.format, &contraction.factors);
        let (left, right, depth) = (self.matrix(builder, left)?, self.matrix(builder, right)?, depth(format));
        let square = |([row, column], sums): ([usize; 2], &[Value<'a>])| {
            let mut halves = [0, SQUARE / 2].map(|first| builder.vector(&sums[first..][..SQUARE / 2]));
            for first in (0..contraction.sides[2]).step_by(depth) {
                let rows = left.load(builder, Fragment::Left, format.element().vector(depth / 2), [row, first]);
                for (half, column) in halves.iter_mut().zip([column, column + SIDE / 2]) {
                    let columns =
                        right.load(builder, Fragment::Right, format.element().vector(depth / 4), [first, column]);
                    *half = builder.op(Kind::Matmul, &[rows, columns, *half]).keyword(format).value(half.ty());
                }
            }
            halves.into_iter().flat_map(move |half| builder.elements(half))
        };
        Ok(contraction.corners().zip(sums.chunks(SQUARE)).flat_map(square).collect())
    }
}
