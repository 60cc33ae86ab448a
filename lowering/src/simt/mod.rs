//! `spmd-to-simt`.

mod floats;
mod fullness;
mod ids;
mod keys;
mod masks;
mod trees;
mod warp;

use kopt_dialects::{
    Access, Attr, Builder, Chip, Function, Kind, Mapping, Op, PassOptions, Result, Scalar, Scope, Space, Translate,
    Type, Types, Value, Values, names,
};
use kopt_passes::analysis::{Spread, Uniformity};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::masks::linear_thread;
use self::warp::Warp;

pub(crate) fn run(module: Op<'_>, _: &PassOptions<'_>) -> Result<()> {
    let chip = Chip::of(module)?;
    for op in module.body().ops() {
        let builder = Builder::before(op);
        match op.kind() {
            Kind::Func if Function(op).is_kernel() => Lowering::new(Function(op), chip).kernel()?,
            Kind::Func if Function(op).is_simt_kernel() => continue,
            Kind::SimtGlobal => continue,
            // Its callers have their own copies.
            Kind::Func => {}
            Kind::Global => _ = builder.op(Kind::SimtGlobal, &[]).attrs(op.attrs()).build(),
            _ => return Err(op.unsupported()),
        }
        op.erase();
    }
    Ok(())
}

struct Lowering<'a> {
    kernel: Function<'a>,
    chip: Chip,
    mapping: Mapping<'a>,
    uniformity: Uniformity<'a>,
    /// The operations that hold one with a member mask. Only these pay for masks.
    needs_mask: FxHashSet<Op<'a>>,
    /// The active lanes here, if they are needed.
    mask: Option<Value<'a>>,
    /// A mask that a test has found not to be full here.
    partial_mask: Option<Value<'a>>,
    /// What each operation adds to a run, unless it ends one.
    weights: FxHashMap<Op<'a>, fullness::Weight>,
}

fn simt_scalar(scalar: Scalar) -> Option<Scalar> {
    match scalar {
        Scalar::Ptr(space) => Some(Scalar::SimtPtr(space)),
        Scalar::Index | Scalar::Other => None,
        _ => Some(scalar),
    }
}

pub(crate) fn is_block_barrier(op: Op<'_>) -> bool {
    op.kind() == Kind::Barrier && op.keyword::<Scope>() == Scope::Block
}

fn in_simt<'a>(attributes: Vec<(&str, Attr<'a>)>) -> Vec<(String, Attr<'a>)> {
    let ours = attributes
        .into_iter()
        .filter(|(name, _)| ["spmd.", "plan.", "nvvm.cluster_dim"].iter().any(|it| name.starts_with(it)));
    ours.map(|(name, value)| (names::in_simt(name), value)).collect()
}

impl<'a> Lowering<'a> {
    fn new(kernel: Function<'a>, chip: Chip) -> Self {
        let warp_ops = kernel.0.walk().into_iter().filter(|&op| op.kind().is_convergent() && !is_block_barrier(op));
        let mut needs_mask = FxHashSet::default();
        for op in warp_ops.filter(|op| op.attr(names::WHOLE_GANG).is_none()) {
            _ = op.ancestors().all(|holder| needs_mask.insert(holder));
        }
        Self {
            kernel,
            chip,
            mapping: Mapping::default(),
            uniformity: Uniformity::new(kernel),
            needs_mask,
            mask: None,
            partial_mask: None,
            weights: FxHashMap::default(),
        }
    }

    fn kernel(&mut self) -> Result<()> {
        let (old, builder) = (self.kernel, Builder::before(self.kernel.0));
        let mut parameters = Vec::new();
        for (value, mut facts) in old.parameters() {
            let (mut ty, size) = (self.types_of(builder, &[value])?[0], value.ty().bytes().next_power_of_two());
            let is_whole_bytes = [8, 16, 32, 64].contains(&value.scalar().bits());
            if !is_whole_bytes && value.ty() != Scalar::BOOL.into() {
                return Err(old.0.error(format!("unsupported parameter type '{}'", value.type_())));
            }
            if value.scalar().space() == Some(Space::Private) && Attr::among(&facts, names::BY_VALUE).is_none() {
                return Err(old
                    .0
                    .error(format!("a private pointer parameter needs the attribute {}", names::BY_VALUE)));
            }
            // A vector is passed as its bytes.
            if value.ty().lanes.is_some() {
                ty = builder.type_(Scalar::SimtPtr(Space::Private));
                facts = [names::BY_VALUE, names::ALIGN].map(|name| (name, builder.number_attr(size))).into();
            }
            parameters.push((ty, builder.dictionary_attr(&in_simt(facts))));
        }
        let new = Function::build(builder, old.0.symbol(), &parameters, &[]);
        in_simt(old.dialect_attrs()).into_iter().for_each(|(name, value)| new.0.set_attr(&name, value));

        let inside = builder.within(new.body());
        for (&old, new) in old.body().arguments().iter().zip(new.body().arguments()) {
            let element = |lane| {
                let address = inside.apply(
                    Kind::SimtPtrAdd,
                    &[new, inside.int(Scalar::I64, (lane as u64 * old.scalar().bytes()) as i64)],
                );
                inside.op(Kind::SimtLoad, &[address]).value(old.scalar())
            };
            match old.ty().lanes {
                Some(lanes) => self.mapping.set_parts(old, (0..lanes).map(element)),
                None => self.mapping.set(old, new),
            }
        }
        self.mask = self.needs_mask.contains(&old.0).then(|| masks::existing_lanes(inside, old.block_size()));
        if self.mask.is_some() {
            self.weigh();
        }
        self.translate_all(inside, &old.body().ops())
    }

    fn barrier(&self, builder: Builder<'a>, op: Op<'a>) {
        if op.keyword::<Scope>() == Scope::Gang {
            builder.op(Kind::WarpSync, &[self.mask()]).build();
            return;
        }
        let mut holders = op.ancestors().skip(1).take_while(|&holder| holder != self.kernel.0);
        let is_aligned = holders.all(|holder| self.uniformity.of_control(holder) == Spread::BlockUniform);
        builder.op(Kind::SimtBarrier, &[]).marked("aligned", is_aligned).build();
    }

    fn warp(&self, builder: Builder<'a>) -> Warp<'a> {
        Warp { builder, mask: self.mask(), is_partial: self.mask == self.partial_mask, chip: self.chip }
    }

    fn mask(&self) -> Value<'a> {
        self.mask.expect("what holds a warp operation has a mask")
    }

    /// The results of an operation that has no regions, or nothing if it stays as it is.
    fn lower(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Option<Values<'a>>> {
        use Kind::*;
        let (operands, types) = (self.mapping.all(&op.operands()), self.types_of(builder, &op.results())?);
        let one = |value| Some([value].into_iter().collect());
        let not_scalarized =
            || op.error(format!("'{}' must go through spmd-scalarize before it is lowered", op.name()));
        let not_expanded = || op.error(format!("'{}' must go through spmd-expand before it is lowered", op.name()));
        if let Some(access) = Access::of(op) {
            let kind = if access.stored.is_some() { SimtStore } else { SimtLoad };
            return Ok(Some(builder.op(kind, &operands).attrs(op.attrs()).result_types(&types).build().results()));
        }
        Ok(match op.kind() {
            Other => return Err(op.unsupported()),
            IndexSwitch => return Err(not_scalarized()),
            Call => return Err(op.error("this call could not be inlined")),
            FromElements | Assume => Some(operands),
            Extract => {
                let lane = op
                    .integers("static_position")
                    .first()
                    .and_then(|&lane| operands.get(usize::try_from(lane).ok()?).copied());
                one(lane.ok_or_else(not_scalarized)?)
            }
            // Folding makes these of the values of wide stores.
            Constant | Poison | Broadcast if op.result().ty().lanes.is_some() => {
                Some(self.repeat(builder, op, &operands, &types))
            }
            _ if op.operands().iter().chain(&op.results()).any(|value| value.ty().lanes.is_some()) => {
                return Err(not_scalarized());
            }
            ThreadId | BlockId | BlockDim | GridDim | GlobalId | GlobalSize => {
                one(ids::lower(builder, op.kind(), op.keyword(), op.result().scalar()))
            }
            GangSize => one(builder.int(Scalar::I32, 32)),
            Barrier => {
                self.barrier(builder, op);
                Some(Values::new())
            }
            GangId => {
                let thread = linear_thread(|kind, axis| ids::lower(builder, kind, axis, Scalar::I32), builder);
                one(builder.with_constant(ShRUI, thread, 5))
            }
            kind if kind.is_convergent() => one(self.warp(builder).lower(op, &operands).ok_or_else(not_expanded)?),
            kind if kind.dialect() == "spmd"
                && Kind::from_name(&names::in_simt(kind.name())) == Other
                && kind != Mad =>
            {
                return Err(not_expanded());
            }
            _ => floats::settle(builder, op, &operands, self.chip)?,
        })
    }

    /// The lanes of a vector constant, poison or broadcast.
    fn repeat(&self, builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>], types: &[Type<'a>]) -> Values<'a> {
        let lane = |(lane, &ty): (usize, &Type<'a>)| match op.attr("value").and_then(|value| value.element(lane)) {
            Some(number) => builder.constant_of(ty.ty(), number),
            None if operands.is_empty() => builder.op(Kind::Poison, &[]).typed_value(ty),
            None => operands[lane % operands.len()],
        };
        types.iter().enumerate().map(lane).collect()
    }
}

impl<'a> Translate<'a> for Lowering<'a> {
    fn mapping(&mut self) -> &mut Mapping<'a> {
        &mut self.mapping
    }

    fn part_types(&self, builder: Builder<'a>, ty: Type<'a>) -> Option<Types<'a>> {
        Some(Types::from_elem(builder.type_(simt_scalar(ty.ty().scalar)?), ty.ty().count()))
    }

    fn translate_all(&mut self, builder: Builder<'a>, ops: &[Op<'a>]) -> Result<()> {
        self.translate_runs(builder, ops)
    }

    fn translate(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        let is_structure = matches!(op.kind(), Kind::If | Kind::For | Kind::While | Kind::Yield | Kind::Condition);
        let parts = match is_structure {
            true if self.needs_mask.contains(&op) && self.uniformity.of_control(op) == Spread::Varying => {
                Some(self.diverge(builder, op)?)
            }
            true => None,
            false if op.attr(names::WHOLE_GANG).is_some() => {
                let outer = self.mask.replace(builder.int(Scalar::I32, -1));
                let parts = self.lower(builder, op)?;
                self.mask = outer;
                parts
            }
            false => self.lower(builder, op)?,
        };
        if let Some(parts) = parts {
            return self.bind(builder, &op.results(), &parts);
        }
        let new = self.copy_as(builder, op, &names::in_simt(op.name()))?;
        if new.flags().intersects(floats::FAST_MATH) {
            new.set_flags(kopt_dialects::Flags::empty());
        }
        Ok(())
    }
}
