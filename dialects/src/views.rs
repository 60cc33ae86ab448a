//! Views that add meaning to those of [`ops`]: functions, accesses and counted loops.

use crate::{
    Attr, Block, Builder, CachePolicy, Chip, Diagnostic, Kind, Op, Result, Scalar, Scope, Sign, Space, Ty, Type, Value,
    Values, ops,
};

/// The names of the attributes that state facts. In `simt` they have the prefix `simt.` instead.
pub mod names {
    /// On a module: the chip to compile for.
    pub const CHIP: &str = "spmd.chip";
    /// On a function: it can be launched.
    pub const KERNEL: &str = "spmd.kernel";
    /// On a module: the oldest PTX version that has its opaque instructions, times ten.
    pub const PTX_VERSION: &str = "spmd.ptx_version";
    /// On a function: it keeps its symbol, and other modules may call or define it.
    pub const EXTERNAL: &str = "spmd.external";
    /// The value of [`EXTERNAL`] on a definition that gives way to any other.
    pub const WEAK: &str = "weak";
    /// On a function of `simt` that is no kernel.
    pub const DEVICE: &str = "simt.device";
    /// Beside [`BY_VALUE`]: nothing writes the object, so it needs no copy.
    pub const GRID_CONSTANT: &str = "spmd.grid_constant";
    /// On a function: `spmd.launch` can run it.
    pub const TASK: &str = "spmd.task";
    /// On a cross-lane operation: all 32 lanes exist and are active there.
    pub const WHOLE_GANG: &str = "spmd.whole_gang";
    /// On a kernel: the most instances that a block has.
    pub const MAX_BLOCK_SIZE: &str = "spmd.max_block_size";
    /// On a cross-lane operation: each lane that has not finished joins it, from whichever iteration.
    pub const ALL_JOIN: &str = "spmd.all_join";
    /// On a kernel: the most registers that an instance gets.
    pub const MAX_REGISTERS: &str = "spmd.max_registers";
    /// On a kernel: how many blocks must fit one multiprocessor together.
    pub const MIN_BLOCKS: &str = "spmd.min_blocks";
    /// On a kernel: the most blocks that a cluster has.
    pub const MAX_CLUSTER_SIZE: &str = "spmd.max_cluster_size";
    /// On a kernel: the cluster of every launch.
    pub const CLUSTER_SIZE: &str = "nvvm.cluster_dim";
    /// On a loop: how many times to unroll it, with 0 for fully.
    pub const UNROLL: &str = "spmd.unroll";
    /// On a kernel: the block of every launch.
    pub const BLOCK_SIZE: &str = "spmd.block_size";
    /// On a kernel: subnormal `f32` values may become zero.
    pub const FLUSH_SUBNORMALS: &str = "spmd.flush_subnormals";
    /// On a kernel: the factors of an `f32` product that may be regrouped may lose their low 13 bits.
    pub const TF32: &str = "spmd.tf32";
    /// On a pointer parameter: its alignment.
    pub const ALIGN: &str = "spmd.align";
    /// On a pointer parameter: it is `restrict`.
    pub const NOALIAS: &str = "spmd.noalias";
    /// On a pointer parameter: the size of the object that is passed by value.
    pub const BY_VALUE: &str = "spmd.by_value";
    /// On an integer parameter: a number that divides it.
    pub const MULTIPLE_OF: &str = "spmd.multiple_of";
    /// On a parameter: its name in the source.
    pub const NAME: &str = "spmd.name";
    /// On a pointer parameter: the type that the source says it points to.
    pub const POINTEE: &str = "spmd.pointee";
    /// On a pointer parameter: the `memref` type whose descriptor it starts.
    pub const MEMREF: &str = "spmd.memref";
    /// Beside [`MEMREF`]: the pointer stands alone for the descriptor.
    pub const BARE: &str = "spmd.bare";

    /// The name that an attribute has in `simt`.
    pub fn in_simt(name: &str) -> String {
        name.strip_prefix("spmd.").map_or_else(|| name.to_owned(), |rest| format!("simt.{rest}"))
    }
}

impl<'a> Op<'a> {
    /// The chip that a module names, or the default.
    pub fn chip(self) -> Result<Chip> {
        let name = self.attr(names::CHIP).and_then(Attr::text);
        name.map_or(Ok(Chip::default()), |name| {
            name.parse().map_err(|error: String| Diagnostic::at(self.location(), error))
        })
    }

    /// The branches and loops around it, outward as far as its function.
    pub fn enclosing(self) -> impl Iterator<Item = Self> {
        self.ancestors().skip(1).take_while(|ancestor| ancestor.kind() != Kind::Func)
    }

    /// Whether an average, a saturating operation or a conversion takes its integers as signed.
    pub fn is_signed(self) -> bool {
        self.keyword::<Sign>() == Sign::Signed
    }

    /// Whether it is a barrier for the whole block, in either dialect.
    pub fn is_block_barrier(self) -> bool {
        let kind = self.kind();
        kind == Kind::SimtBarrier || kind == Kind::Barrier && self.keyword::<Scope>() == Scope::Block
    }

    /// Notes that its module needs at least this PTX version, times ten.
    pub fn require_ptx(self, version: u64) {
        let module = self.ancestors().last().unwrap_or(self);
        if module.number(names::PTX_VERSION) < Some(version) {
            module.set_attr(names::PTX_VERSION, Builder::before(self).number_attr(version));
        }
    }

    /// Whether it runs code that kopt does not see, which may access any memory and wait for other instances.
    pub fn runs_unseen_code(self) -> bool {
        matches!(self.kind(), Kind::Call | Kind::Opaque | Kind::SimtOpaque)
    }

    /// Whether it may write memory that none of its operands points to.
    pub fn may_write_anything(self) -> bool {
        self.runs_unseen_code() && !ops::AnyOpaque::of(self).is_some_and(ops::AnyOpaque::writes_nothing)
    }

    /// Whether it may be a fence that makes visible what another block, kernel or device wrote.
    pub fn is_device_fence(self) -> bool {
        self.may_write_anything()
            || matches!(self.kind(), Kind::Fence | Kind::SimtFence) && self.keyword::<Scope>() >= Scope::Grid
    }

    /// The offsets in a named object's initial value that hold an address, each with the object that it points to.
    pub fn initial_addresses(self) -> Vec<(u64, &'a str)> {
        let entry = |pair: Attr<'a>| Some((pair.members().first()?.bits()?, pair.members().get(1)?.text()?));
        ops::Global(self).addresses().map(Attr::members).unwrap_or_default().into_iter().filter_map(entry).collect()
    }
}

/// The bytes that these named objects or private arrays take together, laid out from the most aligned down.
pub fn padded_size(objects: &[Op<'_>]) -> u64 {
    let mut layouts: Vec<_> =
        objects.iter().filter_map(|&op| ops::Storage::of(op)).map(|it| (it.align(), it.size())).collect();
    layouts.sort_by_key(|&(align, _)| std::cmp::Reverse(align));
    let place = |end: u64, (align, size)| end.checked_next_multiple_of(align)?.checked_add(size);
    layouts.into_iter().try_fold(0, place).unwrap_or(u64::MAX)
}

/// A `func.func`.
#[derive(Clone, Copy, PartialEq)]
pub struct Function<'a>(pub Op<'a>);

impl<'a> Function<'a> {
    /// The functions directly in a module.
    pub fn all(module: Op<'a>) -> Vec<Self> {
        module
            .body()
            .ops()
            .into_iter()
            .filter(|op| op.kind() == Kind::Func && op.entry(0).is_some())
            .map(Self)
            .collect()
    }

    /// The functions of a module that are not yet `simt`.
    pub fn all_spmd(module: Op<'a>) -> Vec<Self> {
        Self::all(module).into_iter().filter(|function| !function.is_simt()).collect()
    }

    /// Makes a function with an empty entry block. Each parameter is a type and a dictionary of attributes.
    pub fn build(builder: Builder<'a>, name: &str, parameters: &[(Type<'a>, Attr<'a>)], results: &[Type<'a>]) -> Self {
        let function = Self::declare(builder, name, parameters, results);
        let entry = function.0.add_block(0);
        parameters.iter().for_each(|&(ty, _)| _ = entry.add_argument(ty, builder.location()));
        function
    }

    /// Makes a function with no body.
    pub fn declare(
        builder: Builder<'a>,
        name: &str,
        parameters: &[(Type<'a>, Attr<'a>)],
        results: &[Type<'a>],
    ) -> Self {
        let (types, attributes): (Vec<_>, Vec<_>) = parameters.iter().copied().unzip();
        let has_attributes = attributes.iter().any(|dictionary| !dictionary.entries().is_empty());
        let op = (builder.op(Kind::Func, &[]).regions(1))
            .attr(ops::Func::SYM_NAME, builder.string_attr(name))
            .attr(ops::Func::FUNCTION_TYPE, builder.type_attr(builder.function_type(&types, results)))
            .attrs(has_attributes.then(|| (ops::Func::ARG_ATTRS, builder.array_attr(&attributes))))
            .build();
        Self(op)
    }

    /// Hides it from other modules, or marks a declaration as MLIR needs it.
    pub fn make_private(self) {
        self.0.set_attr(ops::Func::SYM_VISIBILITY, Builder::before(self.0).string_attr("private"));
    }

    /// Its entry block.
    pub fn body(self) -> Block<'a> {
        self.0.body()
    }

    /// All its blocks, in pre-order.
    pub fn blocks(self) -> Vec<Block<'a>> {
        [self.0].into_iter().chain(self.0.walk()).flat_map(Op::blocks).collect()
    }

    /// Dead-code elimination: erases what is unused and has no effect.
    pub fn eliminate_dead_code(self) {
        self.blocks().into_iter().rev().for_each(Block::erase_dead_ops);
    }

    /// The operations that read a position or a size of the launch.
    pub fn launch_ids(self) -> impl Iterator<Item = Op<'a>> {
        self.0.walk().into_iter().filter(|op| op.kind().is_launch_id())
    }

    /// Its result types.
    pub fn results(self) -> Vec<Type<'a>> {
        self.0.attr(ops::Func::FUNCTION_TYPE).and_then(Attr::as_type).map(Type::results).unwrap_or_default()
    }

    /// Whether it is an `spmd` kernel.
    pub fn is_kernel(self) -> bool {
        self.0.attr(names::KERNEL).is_some()
    }

    /// Whether it is a `simt` kernel.
    pub fn is_simt_kernel(self) -> bool {
        self.0.attr(&names::in_simt(names::KERNEL)).is_some()
    }

    /// Whether it is a `simt` kernel, or a function that one may call.
    pub fn is_simt(self) -> bool {
        self.is_simt_kernel() || self.0.attr(names::DEVICE).is_some()
    }

    /// Whether other modules may call or define it.
    pub fn is_external(self) -> bool {
        self.0.attr(names::EXTERNAL).or(self.0.attr(&names::in_simt(names::EXTERNAL))).is_some()
    }

    /// Whether other modules may define it too.
    pub fn is_weak(self) -> bool {
        self.0.attr(names::EXTERNAL).or(self.0.attr(&names::in_simt(names::EXTERNAL))).and_then(Attr::text)
            == Some(names::WEAK)
    }

    /// Its parameters' types and attributes, even if it has no body.
    pub fn signature(self) -> Vec<(Type<'a>, Vec<(&'a str, Attr<'a>)>)> {
        let types = ops::Func(self.0).function_type().as_type().map(Type::inputs).unwrap_or_default();
        let dictionaries = ops::Func(self.0).arg_attrs().map(Attr::members).unwrap_or_default();
        let attributes = |index| dictionaries.get(index).copied().map(Attr::entries).unwrap_or_default();
        types.into_iter().enumerate().map(|(index, ty)| (ty, attributes(index))).collect()
    }

    /// The block of every launch, if it is declared.
    pub fn block_size(self) -> Option<[i64; 3]> {
        self.0.integers(names::BLOCK_SIZE).try_into().ok()
    }

    /// Declares the block of every launch.
    pub fn set_block_size(self, sides: [i64; 3]) {
        self.0.set_attr(names::BLOCK_SIZE, Builder::before(self.0).i32s_attr(&sides.map(|side| side as i32)));
    }

    /// Each parameter, with its attributes.
    pub fn parameters(self) -> Vec<(Value<'a>, Vec<(&'a str, Attr<'a>)>)> {
        let dictionaries = self.0.attr(ops::Func::ARG_ATTRS).map(Attr::members).unwrap_or_default();
        let attributes = |index| dictionaries.get(index).copied().map(Attr::entries).unwrap_or_default();
        self.body().arguments().into_iter().enumerate().map(|(index, value)| (value, attributes(index))).collect()
    }

    /// Its attributes that belong to a dialect.
    pub fn dialect_attrs(self) -> Vec<(&'a str, Attr<'a>)> {
        self.0.attrs().into_iter().filter(|(name, _)| name.contains('.')).collect()
    }
}

/// An `spmd` load or store, of a scalar or a vector.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    /// The operation.
    pub op: Op<'a>,
    /// The address.
    pub address: Value<'a>,
    /// What a store writes.
    pub stored: Option<Value<'a>>,
    /// What is read or written.
    pub ty: Ty,
    /// The promised alignment.
    pub align: u64,
    /// Whether it must stay exactly as it is.
    pub volatile: bool,
    /// What it tells the caches.
    pub hints: Hints,
}

/// What an access tells the caches. An access may lose them and stay right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hints {
    /// Nothing writes the bytes while the kernel runs.
    pub read_only: bool,
    /// How long to keep the line.
    pub cache: Option<CachePolicy>,
}

impl Hints {
    /// Those of a load or store in either dialect.
    pub fn of(op: Op<'_>) -> Self {
        Self { read_only: ops::LoadOrStore(op).is_read_only(), cache: ops::LoadOrStore(op).cache() }
    }

    /// Those that two accesses have in common.
    pub fn meet(self, other: Self) -> Self {
        Self { read_only: self.read_only && other.read_only, cache: self.cache.filter(|_| self.cache == other.cache) }
    }
}

impl<'a> Access<'a> {
    /// The access that `op` is.
    pub fn of(op: Op<'a>) -> Option<Self> {
        let stored = match op.kind() {
            Kind::Load | Kind::VLoad => None,
            Kind::Store => Some(ops::Store(op).value()),
            Kind::VStore => Some(ops::VStore(op).value()),
            _ => return None,
        };
        let (view, ty) = (ops::LoadOrStore(op), stored.unwrap_or_else(|| op.result()).ty());
        let align = view.align().unwrap_or(Self::natural_align(ty.scalar));
        Some(Self {
            op,
            address: view.address(),
            stored,
            ty,
            align,
            volatile: view.is_volatile(),
            hints: Hints::of(op),
        })
    }

    /// The alignment of an access that states none.
    pub fn natural_align(element: Scalar) -> u64 {
        element.bytes().next_power_of_two()
    }

    /// The alignment that is left `offset` bytes past an address with alignment `align`.
    pub fn align_at(align: u64, offset: u64) -> u64 {
        1 << (align | offset).trailing_zeros()
    }

    /// The address space.
    pub fn space(&self) -> Space {
        self.address.scalar().space().expect("an address is a pointer")
    }
}

/// An `scf.for`.
#[derive(Clone)]
pub struct Loop<'a> {
    /// The first index.
    pub lower: Value<'a>,
    /// The bound that the index stays below.
    pub upper: Value<'a>,
    /// What each iteration adds to the index.
    pub step: Value<'a>,
    /// Whether the index and the bound compare as unsigned.
    pub unsigned: bool,
    /// The first iteration's carried values.
    pub initial: Values<'a>,
    /// The index, inside the body.
    pub index: Value<'a>,
    /// The carried values, inside the body.
    pub carried: Values<'a>,
    /// The body.
    pub body: Block<'a>,
}

impl<'a> Loop<'a> {
    /// The loop that `op` is.
    pub fn of(op: Op<'a>) -> Option<Self> {
        let (view, arguments) = ops::For::of(op).map(|view| (view, op.body().arguments()))?;
        Some(Self {
            lower: view.lower_bound(),
            upper: view.upper_bound(),
            step: view.step(),
            unsigned: view.unsigned_cmp(),
            initial: view.init_args(),
            index: arguments[0],
            carried: arguments[1..].into(),
            body: op.body(),
        })
    }
}
