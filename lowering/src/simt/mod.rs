//! `spmd-to-simt`.

mod exits;
mod floats;
mod fullness;
mod functions;
mod ids;
mod keys;
mod masks;
mod sources;
mod trees;
mod warp;

use std::rc::Rc;

use kopt_dialects::{
    Access, Attr, Builder, Chip, Function, Kind, Mapping, Op, PassContext, Result, Scalar, Scope, Space, Translate,
    Type, Types, Value, Values, WARP_SIZE, names, ops,
};
use kopt_passes::analysis::{Uniformity, UniformityAnalysis};
use kopt_passes::warp::linear_thread;
use rustc_hash::FxHashMap;

use self::{
    exits::Exits,
    sources::{MaskSource, MaskSources},
    warp::Warp,
};

pub(crate) fn run<'a>(module: Op<'a>, cx: &PassContext<'a>) -> Result<()> {
    let chip = module.chip()?;
    let needed = functions::needed(module);
    for op in module.body().ops() {
        let builder = Builder::before(op);
        match op.kind() {
            Kind::Func if Function(op).is_simt() => continue,
            Kind::SimtGlobal => continue,
            // Its callers have their own copies.
            Kind::Func if !needed.contains(&op) => {}
            Kind::Func if op.entry(0).is_none() => _ = functions::declare(Function(op))?,
            Kind::Func if Function(op).is_kernel() => Lowering::new(Function(op), chip, cx).kernel()?,
            Kind::Func => Lowering::new(Function(op), chip, cx).device_function()?,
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
    uniformity: Rc<UniformityAnalysis<'a>>,
    masks: MaskSources<'a>,
    exits: Exits<'a>,
    /// Whether lanes may exit in inline PTX or in a callee, where no branch of the kernel's shows it.
    loses_lanes: bool,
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

fn simt_types<'a>(builder: Builder<'a>, ty: Type<'a>) -> Option<Types<'a>> {
    Some(Types::from_elem(builder.type_(simt_scalar(ty.ty().scalar)?), ty.ty().count()))
}

fn in_simt<'a>(attributes: Vec<(&str, Attr<'a>)>) -> Vec<(String, Attr<'a>)> {
    let ours = attributes
        .into_iter()
        .filter(|(name, _)| ["spmd.", "plan.", names::CLUSTER_SIZE].iter().any(|it| name.starts_with(it)));
    ours.map(|(name, value)| (names::in_simt(name), value)).collect()
}

impl<'a> Lowering<'a> {
    fn new(kernel: Function<'a>, chip: Chip, cx: &PassContext<'a>) -> Self {
        let uniformity = cx.analysis::<UniformityAnalysis>(kernel);
        let masks = MaskSources::new(kernel, &uniformity);
        Self {
            kernel,
            chip,
            mapping: Mapping::default(),
            exits: exits::find(kernel, &uniformity, &masks),
            loses_lanes: masks.is_computed(kernel.0) && exits::may_exit_unseen(kernel),
            uniformity,
            masks,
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
            if value.ty().length.is_some() {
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
            match old.ty().length {
                Some(lanes) => self.mapping.set_parts(old, (0..lanes).map(element)),
                None => self.mapping.set(old, new),
            }
        }
        self.mask = self.masks.is_computed(old.0).then(|| masks::existing_lanes(inside, old.block_size()));
        if self.mask.is_some() {
            self.weigh();
        }
        self.translate_all(inside, &old.body().ops())
    }

    fn barrier(&self, builder: Builder<'a>, op: Op<'a>) {
        if op.keyword::<Scope>() == Scope::Gang {
            builder.op(Kind::SimtWarpSync, &[self.mask()]).build();
            return;
        }
        // A callee cannot tell whether a warp's lanes came to it together.
        let is_uniform = self.kernel.is_kernel() && self.uniformity.of_reaching(op) == Uniformity::Block;
        let is_aligned = is_uniform && !ops::Barrier(op).unaligned();
        builder.op(Kind::SimtBarrier, &[]).marked(ops::SimtBarrier::ALIGNED, is_aligned).build();
    }

    fn warp(&self, builder: Builder<'a>) -> Warp<'a> {
        // A ballot leaves out the lanes that have exited.
        let running =
            || builder.op(Kind::SimtWarpBallot, &[self.mask(), builder.int(Scalar::BOOL, 1)]).value(Scalar::I32);
        let mask = if self.loses_lanes { running() } else { self.mask() };
        Warp { builder, mask, is_partial: self.mask == self.partial_mask, chip: self.chip }
    }

    fn mask(&self) -> Value<'a> {
        self.mask.expect("what holds a warp operation has a mask")
    }

    fn mask_from(&self, builder: Builder<'a>, source: MaskSource) -> Value<'a> {
        match source {
            MaskSource::Full => builder.int(Scalar::I32, -1),
            MaskSource::Running => {
                let existing = masks::existing_lanes(builder, self.kernel.block_size());
                builder.op(Kind::SimtWarpBallot, &[existing, builder.int(Scalar::BOOL, 1)]).value(Scalar::I32)
            }
            MaskSource::Converged => builder.op(Kind::SimtWarpConvergedMask, &[]).value(Scalar::I32),
        }
    }

    /// The results of an operation that has no regions, or nothing if it stays as it is.
    fn lower(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Option<Values<'a>>> {
        use Kind::*;
        let (operands, types) = (self.mapping.all(&op.operands()), self.types_of(builder, &op.results())?);
        let one = |value| Some([value].into_iter().collect());
        let not_scalarized =
            || op.error(format!("'{}' must go through spmd-scalarize before it is lowered", op.name()));
        let not_expanded = || op.error(format!("'{}' must go through spmd-expand before it is lowered", op.name()));
        let as_access = Access::of(op).map(|access| if access.stored.is_some() { SimtStore } else { SimtLoad });
        if let Some(kind) = as_access.or(op.kind().warp_instruction()) {
            return Ok(Some(builder.op(kind, &operands).attrs(op.attrs()).result_types(&types).build().results()));
        }
        Ok(match op.kind() {
            Other => return Err(op.unsupported()),
            IndexSwitch => return Err(not_scalarized()),
            Call | Return => None,
            FromElements | Assume => Some(operands),
            Extract => {
                let lane = ops::Extract(op)
                    .static_position()
                    .first()
                    .and_then(|&lane| operands.get(usize::try_from(lane).ok()?).copied());
                one(lane.ok_or_else(not_scalarized)?)
            }
            // Folding can turn the value of a wide store into one of these.
            Constant | Poison | Broadcast if op.result().ty().length.is_some() => {
                Some(self.repeat(builder, op, &operands, &types))
            }
            _ if op.operands().iter().chain(&op.results()).any(|value| value.ty().length.is_some()) => {
                return Err(not_scalarized());
            }
            ThreadId | BlockId | BlockDim | GridDim | GlobalId | GlobalSize => {
                one(ids::lower(builder, op.kind(), op.keyword(), op.result().scalar()))
            }
            GangSize => one(builder.int(Scalar::I32, WARP_SIZE.into())),
            Barrier => {
                self.barrier(builder, op);
                Some(Values::new())
            }
            GangId => {
                let thread = linear_thread(|kind, axis| ids::lower(builder, kind, axis, Scalar::I32), builder);
                one(builder.with_constant(ShRUI, thread, WARP_SIZE.ilog2().into()))
            }
            kind if kind.joins_active_lanes() => {
                one(self.warp(builder).lower(op, &operands).ok_or_else(not_expanded)?)
            }
            kind if kind.dialect() == "spmd"
                && Kind::from_name(&names::in_simt(kind.name())) == Other
                && kind != Mad =>
            {
                return Err(not_expanded());
            }
            _ => floats::settle(builder, op, &operands, self.chip)?,
        })
    }

    /// The elements of a vector constant, poison or broadcast.
    fn repeat(&self, builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>], types: &[Type<'a>]) -> Values<'a> {
        let lane =
            |(lane, &ty): (usize, &Type<'a>)| match op.attr(ops::Constant::VALUE).and_then(|value| value.element(lane))
            {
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
        simt_types(builder, ty)
    }

    fn translate_all(&mut self, builder: Builder<'a>, ops: &[Op<'a>]) -> Result<()> {
        self.translate_runs(builder, ops)
    }

    fn translate(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        let is_structure = matches!(op.kind(), Kind::If | Kind::For | Kind::While | Kind::Yield | Kind::Condition);
        let has_exit = || [true, false].into_iter().any(|taken| self.exits.contains_key(&(op, taken)));
        let parts = match (is_structure, self.masks.other(op)) {
            (true, _)
                if (self.masks.is_computed(op) || has_exit())
                    && self.uniformity.of_control(op) == Uniformity::Varying =>
            {
                Some(self.diverge(builder, op)?)
            }
            (true, _) => None,
            (false, Some(source)) => {
                let outer = self.mask.replace(self.mask_from(builder, source));
                let parts = self.lower(builder, op)?;
                self.mask = outer;
                parts
            }
            (false, None) => self.lower(builder, op)?,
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
