//! Matrices that a whole gang holds: their products, loads and stores.

use std::slice::from_ref;

use kopt_dialects::{Factors, Flags, Fragment, Kind, Op, Result, Scalar, WARP_SIZE, ops};

use crate::{
    datum::{Datum, signed, truncate},
    floats::Arithmetic,
    pairs,
    program::{Instruction, Slot},
    step::{Data, Execution, Lanes},
};

/// No matrix has more rows or columns.
const MAX_SIDE: usize = 32;

/// The bits of an `f32` that `tf32` lacks.
pub(crate) const BELOW_TF32: u128 = (1 << 13) - 1;

/// A row of one of `ldmatrix`'s tiles.
const ROW_BYTES: u64 = 16;

/// The end of the name of an intrinsic that is `ldmatrix`.
fn ldmatrix_suffix(op: Op<'_>) -> Option<&str> {
    str::from_utf8(ops::AnyOpaque::of(op)?.code()).ok()?.strip_prefix("llvm.nvvm.ldmatrix.sync.aligned.m8n8.")
}

fn per_word(element: Scalar) -> usize {
    32 / element.bits() as usize
}

impl<'a> Execution<'_, '_, 'a, '_> {
    /// Executes an operation on the gang's matrices.
    pub fn on_matrices(&mut self) -> Option<Result<()>> {
        use Kind::*;
        let execute = match self.instruction.kind {
            Matmul | Mma | SimtMma => Self::multiply,
            MatrixLoad | MatrixStore => Self::transfer_matrix,
            Ldmatrix | SimtLdmatrix => Self::load_tiles,
            Opaque | SimtOpaque if ldmatrix_suffix(self.instruction.op).is_some() => Self::load_tiles,
            _ => return None,
        };
        let Some(absent) = Lanes::first(WARP_SIZE).without(self.active).next() else { return Some(execute(self)) };
        let message = format!("'{}' needs all 32 lanes, but lane {absent} is not active", self.instruction.op.name());
        Some(Err(self.fault(self.active.0.trailing_zeros(), message)))
    }

    /// A factor's elements in the type of the sum, row by row. Its slots hold them, or words of them.
    fn factor(&self, fragment: Fragment, slots: &[Slot], factors: Factors) -> Vec<Datum<'a>> {
        let (element, is_signed) = (factors.element(), factors.are_signed()[fragment as usize]);
        let unpack = |value: Datum<'a>| match element {
            _ if slots[0].ty.scalar == element => Data::from_elem(value, 1),
            Scalar::F32 => Data::from_elem(value, 1),
            Scalar::I8 => (0..4).map(|byte| Datum { bits: value.bits >> (8 * byte) & 0xff, ..value }).collect(),
            _ => pairs::split(value, element, self.instruction.op).into_iter().collect(),
        };
        let widen = |value: Datum<'a>| match element {
            Scalar::I8 if is_signed => Datum { bits: signed(element, value.bits) as u128, ..value },
            Scalar::I8 => value,
            Scalar::F32 if value.uncertainty.has_fixed_bits() => Datum::new(value.bits & !BELOW_TF32),
            Scalar::F32 => value,
            _ => self.arithmetic(element).giving(Scalar::F32).apply(Kind::ExtF, &[value]).expect("floats widen"),
        };
        let mut matrix = vec![Datum::default(); MAX_SIDE * MAX_SIDE];
        for lane in self.active {
            for (index, value) in self.elements(slots, lane).into_iter().flat_map(unpack).enumerate() {
                let [row, column] = fragment.position(per_word(element), lane as usize, index);
                matrix[row * MAX_SIDE + column] = widen(value);
            }
        }
        matrix
    }

    fn multiply(&mut self) -> Result<()> {
        let Instruction { op, kind, operands, .. } = self.instruction;
        let factors: Factors = op.keyword();
        let [right_start, sum_start] = if *kind == Kind::Matmul { [1, 2] } else { [4, 6] };
        let left = self.factor(Fragment::Left, &operands[..right_start], factors);
        let right = self.factor(Fragment::Right, &operands[right_start..sum_start], factors);
        let mut arithmetic = self.arithmetic(Scalar::F32);
        arithmetic.flags = Flags::REASSOC | Flags::CONTRACT;
        arithmetic.may_use_tf32 = factors == Factors::TF32;
        for lane in self.active {
            let add_products = |(index, sum): (usize, Datum<'a>)| {
                let [row, column] = Fragment::Sum.position(1, lane as usize, index);
                (0..8 * per_word(factors.element())).fold(sum, |sum, k| {
                    multiply_add(arithmetic, factors, [left[row * MAX_SIDE + k], right[k * MAX_SIDE + column], sum])
                })
            };
            let sums = self.elements(&operands[sum_start..], lane);
            self.give(lane, sums.into_iter().enumerate().map(add_products));
        }
        Ok(())
    }

    fn transfer_matrix(&mut self) -> Result<()> {
        let Instruction { op, kind, operands, results, .. } = self.instruction;
        let (view, whole) = (ops::MatrixAccess(*op), *results.first().unwrap_or_else(|| &operands[2]));
        let start = self.agreed(operands[0], "a matrix's address")? as u64;
        let stride = signed(Scalar::I32, self.agreed(operands[1], "a matrix's stride")?) as u64;
        let (element, size) = (whole.ty.scalar, whole.ty.scalar.bytes());
        if let Some(align) = view.align().filter(|&align| !(start | stride.wrapping_mul(size)).is_multiple_of(align)) {
            return Err(self.fault(0, format!("this matrix is misaligned: its rows need an alignment of {align}")));
        }
        self.each(|step, lane| {
            (0..whole.ty.count()).try_for_each(|index| {
                let [row, column] = view.fragment().position(per_word(element), lane as usize, index);
                let (line, place) = if view.transposed() { (column, row) } else { (row, column) };
                let offset = stride.wrapping_mul(line as u64).wrapping_add(place as u64).wrapping_mul(size);
                let (address, slot) =
                    (start.wrapping_add(offset), Slot { start: whole.start + index, ty: element.into() });
                let transfer = if *kind == Kind::MatrixLoad { Self::read } else { Self::write };
                transfer(step, lane, Datum::new(address), from_ref(&slot), size)
            })
        })
    }

    /// `ldmatrix`.
    fn load_tiles(&mut self) -> Result<()> {
        let Instruction { op, results, .. } = self.instruction;
        let is_transposed =
            ldmatrix_suffix(*op).map_or_else(|| ops::Ldmatrix(*op).transposed(), |it| it.contains("trans"));
        for (tile, &result) in results.iter().enumerate() {
            let mut rows = Vec::new();
            for lane in (8 * tile as u32..).take(8) {
                let address = (0, self.operand(0, lane));
                rows.push(self.within(lane, address, (ROW_BYTES, ROW_BYTES), "load", |object, start| {
                    [2, 4].map(|size| {
                        let places = (start..start + ROW_BYTES).step_by(size);
                        places.map(|place| object.read(place, size as u64, *op)).collect::<Vec<_>>()
                    })
                })?);
            }
            for lane in self.active {
                let (group, member) = (lane as usize / 4, lane as usize % 4);
                *self.gang.cell(result, 0, lane) = if is_transposed {
                    let [low, high] = [0, 1].map(|side| rows[2 * member + side][0][group]);
                    Datum::new(low.bits | high.bits << 16).after(&[low, high])
                } else {
                    rows[group][1][member]
                };
            }
        }
        Ok(())
    }
}

fn multiply_add<'a>(arithmetic: Arithmetic<'a>, factors: Factors, operands: [Datum<'a>; 3]) -> Datum<'a> {
    if factors.sum().is_float() {
        return arithmetic.apply(Kind::Fma, &operands).expect("floats fuse");
    }
    let [left, right, sum] = operands.map(|operand| operand.bits);
    Datum::new(truncate(Scalar::I32, left.wrapping_mul(right).wrapping_add(sum))).after(&operands)
}
