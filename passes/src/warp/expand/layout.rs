//! AoS to SoA and back: between an array of structs in memory and a struct in each lane.
//!
//! A whole gang treats the array as rows of 32 elements, reads or writes a row at a time, and sorts the elements
//! out by shuffles. Element `e` is in row `e / 32` at lane `e % 32`, and is field `e % n` of struct `e / n`. There is
//! one shuffle a field, so in each, every lane must give one element and take one.

use kopt_dialects::{
    Access, Builder, Kind, Op, Predicate, Scalar, Space, Value, Values, WARP_SIZE, names, ops, target::MAX_ACCESS_BYTES,
};

use super::{gang_barrier, lanes::from_lane, query};

struct Structs<'a> {
    base: Value<'a>,
    field: Scalar,
    count: i64,
    align: u64,
    /// Nothing, for a load.
    stored: Values<'a>,
    lane: Value<'a>,
}

pub(super) fn expand<'a>(builder: Builder<'a>, op: Op<'a>, gang_size: i64) -> Values<'a> {
    let stored: Values<'a> = op.operands()[1..].into();
    let fields = if stored.is_empty() { op.results() } else { stored.clone() };
    let (field, count) = (fields[0].scalar(), fields.len() as i64);
    let align = ops::Transpose(op).align().unwrap_or(Access::natural_align(field));
    let structs = Structs { base: op.operand(0), field, count, align, stored, lane: query(builder, Kind::LaneId) };

    let size = field.bytes() * count as u64;
    // A struct that merges into one wide access is already coalesced, and needs no shuffles.
    let is_one_access = size.is_power_of_two() && size <= align.min(MAX_ACCESS_BYTES);
    let may_be_private = matches!(structs.base.scalar().space(), Some(Space::Private | Space::Generic));
    if gang_size == 1 || is_one_access || may_be_private {
        return structs.directly(builder);
    }
    let is_whole = builder.compare_with(Predicate::Eq, query(builder, Kind::ActiveMask), -1);
    let types: Vec<_> = op.results().iter().map(|result| result.type_()).collect();
    let arm = |inside, is_whole| Ok(if is_whole { structs.by_rows(inside) } else { structs.directly(inside) });
    let branch = builder.branch(is_whole, &types, arm).expect("neither arm fails");
    for inner in branch.body().ops().into_iter().filter(|inner| inner.kind().is_convergent()) {
        inner.set_attr(names::WHOLE_GANG, builder.unit_attr());
    }
    branch.results()
}

impl<'a> Structs<'a> {
    /// Loads, or stores `values` to, the elements `lane * stride + n * step`.
    fn access(&self, builder: Builder<'a>, stride: i64, step: i64, values: &[Value<'a>]) -> Values<'a> {
        let (stride, step) = (stride as u64 * self.field.bytes(), step as u64 * self.field.bytes());
        let first = builder.indexed(self.base, self.lane, stride);
        let align = Access::align_at(self.align, stride);
        // The optimiser widens accesses by what it knows of a pointer.
        let first =
            builder.op(Kind::Assume, &[first]).number(ops::Assume::MULTIPLE_OF, align).typed_value(first.type_());
        let element = |number: u64| {
            let (address, align) =
                (builder.offset(first, (number * step) as i64), Access::align_at(align, number * step));
            match values.get(number as usize) {
                Some(&value) => builder.store(address, value, align, false),
                None => return Some(builder.load(address, self.field.into(), align, false)),
            }
            None
        };
        (0..self.count as u64).filter_map(element).collect()
    }

    fn directly(&self, builder: Builder<'a>) -> Values<'a> {
        self.access(builder, self.count, 1, &self.stored)
    }

    /// Lanes access each other's structs, so gang barriers order this against earlier and later accesses.
    fn by_rows(&self, builder: Builder<'a>) -> Values<'a> {
        let (rows, fields) = (self.row_side(builder), self.struct_side(builder));
        let to_store =
            if self.stored.is_empty() { Values::new() } else { exchange(builder, &self.stored, &fields, &rows) };
        gang_barrier(builder);
        let loaded = self.access(builder, 1, WARP_SIZE.into(), &to_store);
        gang_barrier(builder);
        if loaded.is_empty() { loaded } else { exchange(builder, &loaded, &rows, &fields) }
    }

    /// The shuffle that moves a field of a struct. With 3 fields, the lanes that hold any one field all differ. With
    /// 2 or 4, structs in different rows take turns.
    fn turn(&self, builder: Builder<'a>, owner: Value<'a>, field: Value<'a>) -> Value<'a> {
        if self.count == 3 {
            return field;
        }
        builder
            .apply(Kind::XOrI, &[field, builder.with_constant(Kind::DivUI, owner, i64::from(WARP_SIZE) / self.count)])
    }

    /// This lane's element of each row.
    fn row_side(&self, builder: Builder<'a>) -> Vec<Slot<'a>> {
        let slot = |row| {
            let element = builder.with_constant(Kind::AddI, self.lane, i64::from(WARP_SIZE) * row);
            let [owner, field] =
                [Kind::DivUI, Kind::RemUI].map(|kind| builder.with_constant(kind, element, self.count));
            Slot { turn: self.turn(builder, owner, field), partner: owner }
        };
        (0..self.count).map(slot).collect()
    }

    /// Each field of this lane's struct.
    fn struct_side(&self, builder: Builder<'a>) -> Vec<Slot<'a>> {
        let first = builder.with_constant(Kind::MulI, self.lane, self.count);
        let slot = |field| Slot {
            turn: self.turn(builder, self.lane, builder.int(Scalar::I32, field)),
            partner: builder.with_constant(Kind::AddI, first, field),
        };
        (0..self.count).map(slot).collect()
    }
}

/// One of the values that a lane holds on one side of the exchange.
struct Slot<'a> {
    /// The shuffle that moves it.
    turn: Value<'a>,
    /// The lane, modulo 32, that holds it on the other side.
    partner: Value<'a>,
}

fn exchange<'a>(builder: Builder<'a>, values: &[Value<'a>], from: &[Slot<'a>], to: &[Slot<'a>]) -> Values<'a> {
    let is_turn = |slot: &Slot<'a>, turn: usize| builder.compare_with(Predicate::Eq, slot.turn, turn as i64);
    let pick = |choices: Vec<(Value<'a>, Value<'a>)>| {
        choices[1..].iter().fold(choices[0].1, |other, &(is_it, value)| builder.select(is_it, value, other))
    };
    let shuffle = |turn| {
        let given = pick(from.iter().zip(values).map(|(slot, &value)| (is_turn(slot, turn), value)).collect());
        from_lane(builder, given, pick(to.iter().map(|slot| (is_turn(slot, turn), slot.partner)).collect()))
    };
    let moved: Values<'a> = (0..values.len()).map(shuffle).collect();
    let taken = |slot| pick(moved.iter().enumerate().map(|(turn, &value)| (is_turn(slot, turn), value)).collect());
    to.iter().map(taken).collect()
}
