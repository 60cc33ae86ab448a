//! A kernel as a function for one instance, in the `llvm` dialect but for its `scf`, `arith` and `math`.

mod guards;
mod operations;
mod rows;

use std::collections::BTreeMap;

use kopt_dialects::{
    Attr, Axis, Builder, Function, Kind, Mapping, Op, Result, Scalar, Space, Translate, Type, Types, Value, names, ops,
};

use self::guards::AtStart;
use super::{MAX_ALIGNMENT, Symbols, intrinsic, pointer};

/// The ids that an instance is given, each along x, y and z.
pub(super) const IDS: [Kind; 4] = [Kind::SimtThreadId, Kind::SimtBlockId, Kind::SimtBlockDim, Kind::SimtGridDim];

/// The number of the parameter that gives the first thread id along x of this instance's stretch; see `guards.rs`.
const STRETCH_START: usize = 2 + 3 * IDS.len();

/// The parameters that come before the kernel's own: the thread's state, the block's shared memory, [`IDS`], and the
/// start of the stretch.
pub(super) fn context_types(builder: Builder<'_>) -> Vec<Type<'_>> {
    [vec![pointer(builder); 2], vec![builder.type_(Scalar::I32); 3 * IDS.len() + 1]].concat()
}

/// One of [`IDS`], among an instance's parameters.
pub(super) fn id<'a>(parameters: &[Value<'a>], kind: Kind, axis: Axis) -> Value<'a> {
    parameters[2 + 3 * IDS.iter().position(|&id| id == kind).expect("it is an id") + axis as usize]
}

pub(super) struct Instance {
    pub symbol: String,
    /// The function that takes the same parameters, and says how many more instances a stretch has.
    pub followers: String,
    pub has_barriers: bool,
    /// Whether neighbouring blocks along x may run as one.
    pub merges_blocks: bool,
    /// Where dynamic shared memory starts, after the named objects.
    pub shared_bytes: u64,
}

struct Lowering<'s, 'a> {
    symbols: &'s mut Symbols<'a>,
    mapping: Mapping<'a>,
    parameters: Vec<Value<'a>>,
    guards: Vec<Op<'a>>,
    /// The start of the function, where private arrays go.
    entry: Builder<'a>,
    /// The offset of each object in shared memory.
    shared: BTreeMap<&'a str, u64>,
    shared_bytes: u64,
}

pub(super) fn lower<'a>(symbols: &mut Symbols<'a>, kernel: Function<'a>) -> Result<Instance> {
    let (builder, ops) = (Builder::before(kernel.0), kernel.0.walk());
    let (mut shared, mut end) = (BTreeMap::new(), 0u64);
    let named = ops.iter().filter_map(|op| symbols.objects.get(ops::AddressOf::of(*op)?.object()).copied());
    for object in named.filter(|object| object.keyword::<Space>() == Space::Shared) {
        let start = end.next_multiple_of(alignment(object, Some(ops::Global(object).align()))?);
        shared.entry(object.symbol()).or_insert_with(|| {
            end = start.saturating_add(ops::Global(object).size()).min(1 << 60);
            start
        });
    }
    let has_barriers = ops.iter().any(|op| op.kind() == Kind::SimtBarrier);
    let instance = Instance {
        symbol: format!("__kopt_instance.{}", kernel.0.symbol()),
        followers: format!("__kopt_followers.{}", kernel.0.symbol()),
        has_barriers,
        merges_blocks: rows::can_merge(kernel),
        shared_bytes: end.next_multiple_of(MAX_ALIGNMENT),
    };

    let own = kernel.parameters();
    let mut types = context_types(builder);
    types.extend(own.iter().map(|(value, _)| host_type(builder, value.type_())));
    let guards = if has_barriers { Vec::new() } else { guards::find(kernel) };
    let (new, inside, parameters) = super::function(builder, &instance.followers, &types, "i64");
    new.set_attr("always_inline", builder.unit_attr());
    inside.named("llvm.return", &[AtStart::new(inside, &parameters).followers(&guards)]).build();

    let (new, inside, parameters) = super::function(builder, &instance.symbol, &types, "void");
    if !has_barriers {
        new.set_attr("always_inline", builder.unit_attr());
    }

    let start = inside.int(Scalar::I32, 0).def().expect("a constant is a result");
    let (entry, shared_bytes) = (Builder::before(start), instance.shared_bytes);
    let mut lowering =
        Lowering { symbols, mapping: Mapping::default(), parameters, guards, entry, shared, shared_bytes };
    for ((old, facts), number) in own.iter().zip(types.len() - own.len()..) {
        let mut value = lowering.parameters[number];
        if let Some(size) = fact(facts, names::BY_VALUE).and_then(Attr::bits) {
            let copy = lowering.alloca(size, alignment(kernel.0, fact(facts, names::ALIGN).and_then(Attr::bits))?);
            intrinsic(inside, "llvm.memcpy", &[copy, value, inside.bits(Scalar::I64, size), inside.zero(Scalar::BOOL)])
                .build();
            value = copy;
        }
        lowering.mapping.set(*old, value);
    }
    lowering.translate_all(inside, &kernel.body().ops())?;
    start.erase();
    Ok(instance)
}

fn fact<'a>(facts: &[(&str, Attr<'a>)], name: &str) -> Option<Attr<'a>> {
    Attr::among(facts, &names::in_simt(name))
}

fn alignment(op: Op<'_>, wanted: Option<u64>) -> Result<u64> {
    let refusal = || op.error(format!("on the host, an alignment is at most {MAX_ALIGNMENT}"));
    Some(wanted.unwrap_or(1)).filter(|&align| align <= MAX_ALIGNMENT).ok_or_else(refusal)
}

pub(super) fn host_type<'a>(builder: Builder<'a>, ty: Type<'a>) -> Type<'a> {
    if ty.ty().scalar.space().is_some() { pointer(builder) } else { ty }
}

impl<'a> Translate<'a> for Lowering<'_, 'a> {
    fn mapping(&mut self) -> &mut Mapping<'a> {
        &mut self.mapping
    }

    fn part_types(&self, builder: Builder<'a>, ty: Type<'a>) -> Option<Types<'a>> {
        (ty.ty().scalar != Scalar::Other).then(|| [host_type(builder, ty)].into_iter().collect())
    }

    fn translate(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        if self.guards.contains(&op) {
            self.mapping.set(op.result(), AtStart::new(builder, &self.parameters).result(op));
            return Ok(());
        }
        let operands = self.mapping.all(&op.operands());
        if let Some(results) = self.procedure(builder, op, &operands)? {
            return self.bind(builder, &op.results(), &results);
        }
        match self.function(builder, op, &operands)? {
            Some(value) => self.bind(builder, &op.results(), &[value]),
            None => self.copy(builder, op).map(drop),
        }
    }
}
