//! `gpu-read-launches`: what all the launches of a kernel agree on.
//!
//! Outlining turns steps, tile sizes and bounds into parameters. Under `whole-program` their values are facts.
//! Otherwise they are guesses, which a launch plan may check and use.

use std::ops::Range;

use kopt_dialects::{Attr, Axis, Builder, Keyword, Kind, Op, PassContext, Result, Scalar, Value, Values};
use rustc_hash::FxHashMap;

use super::memrefs::Shape;

/// On a `memref` parameter: its offset, sizes and strides, with `i64::MIN` for each that is unknown.
pub(super) const KNOWN_DESCRIPTOR: &str = "gpu.known_descriptor";
/// On an integer parameter: its likely value.
pub(super) const LIKELY: &str = "plan.likely";
/// On a kernel: its likely block.
pub(super) const LIKELY_BLOCK: &str = "plan.likely_block";

/// A `gpu.launch_func`.
#[derive(Clone, Copy)]
pub struct Launch<'a>(pub Op<'a>);

impl<'a> Launch<'a> {
    /// The launches in a module's own functions, of the `gpu.module` with this name.
    pub fn all(gpu: Op<'a>) -> Vec<Self> {
        let container = gpu.parent();
        let module_of = |op: Op<'a>| op.ancestors().find(|op| op.name() == "builtin.module");
        (container.into_iter().flat_map(Op::walk))
            .filter(|&op| op.name() == "gpu.launch_func" && module_of(op) == container)
            .map(Self)
            .filter(|launch| launch.path().first() == Some(&gpu.symbol()))
            .collect()
    }

    fn path(self) -> Vec<&'a str> {
        self.0.attr("kernel").map(Attr::symbol_path).unwrap_or_default()
    }

    /// The kernel's name within its module.
    pub fn kernel(self) -> &'a str {
        self.path().last().copied().unwrap_or_default()
    }

    /// The positions of some consecutive groups of operands.
    fn positions(self, groups: Range<usize>) -> Range<usize> {
        let sizes = self.0.integers("operandSegmentSizes");
        let before = |group: usize| sizes[..group].iter().sum::<i64>() as usize;
        before(groups.start)..before(groups.end)
    }

    /// The positions of the tokens that it waits for, which come first.
    pub fn dependencies(self) -> Range<usize> {
        self.positions(0..1)
    }

    /// The positions of the grid's three sides and the block's.
    pub fn sides(self) -> Range<usize> {
        self.positions(1..7)
    }

    /// The positions of the cluster's sides, if it has any.
    pub fn cluster(self) -> Range<usize> {
        self.positions(7..10)
    }

    /// The position of the size of its dynamic shared memory, if it has any.
    pub fn shared_bytes(self) -> Option<usize> {
        self.positions(10..11).next()
    }

    /// The positions of the kernel's arguments.
    pub fn arguments(self) -> Range<usize> {
        self.positions(11..12)
    }

    fn values(self, positions: Range<usize>) -> Values<'a> {
        self.0.operands()[positions].into()
    }
}

pub(super) fn run(module: Op<'_>, cx: &PassContext<'_>) -> Result<()> {
    let are_facts = cx.option("whole-program")?.unwrap_or(false);
    for gpu in super::gpu_modules(module) {
        let mut launches = FxHashMap::<_, Vec<_>>::default();
        Launch::all(gpu).into_iter().for_each(|launch| launches.entry(launch.kernel()).or_default().push(launch));
        for kernel in gpu.body().ops().into_iter().filter(|op| op.region_count() > 0 && op.entry(0).is_some()) {
            if let Some(launches) = launches.get(kernel.symbol()) {
                read_arguments(kernel, launches, are_facts);
                read_sides(kernel, launches, are_facts);
            }
        }
    }
    Ok(())
}

fn agreed<'a, T: PartialEq>(launches: &[Launch<'a>], read: impl Fn(Launch<'a>) -> Option<T>) -> Option<T> {
    read(launches[0]).filter(|first| launches[1..].iter().all(|&other| read(other).as_ref() == Some(first)))
}

fn constant(value: Value<'_>) -> Option<Attr<'_>> {
    value.def().filter(|op| matches!(op.name(), "arith.constant" | "index.constant"))?.attr("value")
}

fn integer(value: Value<'_>) -> Option<i64> {
    Some(value.scalar().signed(constant(value)?.bits()?))
}

fn read_arguments<'a>(kernel: Op<'a>, launches: &[Launch<'a>], are_facts: bool) {
    let builder = Builder::before(kernel.body().first().expect("a block has a terminator"));
    let count = kernel.attr("function_type").and_then(Attr::as_type).map_or(0, |ty| ty.input_count());
    let old = kernel.attr("arg_attrs").map(Attr::members).unwrap_or_default();
    let mut dictionaries = Vec::new();
    for (position, parameter) in kernel.body().arguments().into_iter().take(count).enumerate() {
        let argument = |launch: Launch<'a>| {
            launch.values(launch.arguments()).get(position).copied().filter(|value| value.type_() == parameter.type_())
        };
        let mut entries = old.get(position).copied().map(Attr::entries).unwrap_or_default();
        entries.retain(|(name, _)| ![KNOWN_DESCRIPTOR, LIKELY].contains(name) || !are_facts);
        match (agreed(launches, |launch| constant(argument(launch)?)), Shape::of(parameter.type_())) {
            (Some(value), _) if are_facts => {
                parameter
                    .replace_with(builder.op(Kind::Constant, &[]).attr("value", value).typed_value(parameter.type_()));
            }
            (Some(value), _) if parameter.scalar().is_int() && Attr::among(&entries, LIKELY).is_none() => {
                let number = value.bits().map(|bits| parameter.scalar().signed(bits) as u64);
                entries.extend(number.map(|number| (LIKELY, builder.number_attr(number))));
            }
            (_, Some(shape)) if are_facts => {
                let field = |field| agreed(launches, |launch| descriptor_field(argument(launch)?, field));
                let known: Vec<_> = (0..shape.statics().count()).map(|at| field(at).unwrap_or(i64::MIN)).collect();
                entries.push((KNOWN_DESCRIPTOR, builder.i64s_attr(&known)));
            }
            _ => {}
        }
        dictionaries.push(builder.dictionary_attr(&entries));
    }
    if count > 0 {
        kernel.set_attr("arg_attrs", builder.array_attr(&dictionaries));
    }
}

/// The offset, or a size or stride, of one of the host's `memref`s, if that is constant.
fn descriptor_field(memref: Value<'_>, field: usize) -> Option<i64> {
    let shape = Shape::of(memref.type_())?;
    if let Some(known) = shape.statics().nth(field)? {
        return Some(known);
    }
    let maker = memref.def()?;
    match maker.name() {
        "memref.cast" | "memref.memory_space_cast" => descriptor_field(maker.operand(0), field),
        "memref.alloc" | "memref.alloca" | "gpu.alloc" if memref.type_().has_identity_layout() => {
            let mut dynamic = maker.operands().into_iter().filter(|value| value.scalar() == Scalar::Index);
            let sizes: Vec<_> =
                shape.memref.sizes.iter().map(|size| size.or_else(|| integer(dynamic.next()?))).collect();
            match sizes.get(field - 1) {
                Some(&size) => size,
                None => sizes[field - shape.rank()..].iter().try_fold(1i64, |stride, &size| stride.checked_mul(size?)),
            }
        }
        _ => None,
    }
}

fn read_sides<'a>(kernel: Op<'a>, launches: &[Launch<'a>], are_facts: bool) {
    let builder = Builder::before(kernel);
    // The sides of the grid, the block and any cluster follow each other.
    for (start, query, attribute) in [
        (0, "gpu.grid_dim", "known_grid_size"),
        (3, "gpu.block_dim", "known_block_size"),
        (6, "gpu.cluster_dim_blocks", "known_cluster_size"),
    ] {
        let side = |launch: Launch<'a>, axis: usize| {
            let side = integer(*launch.values(launch.sides().start..launch.cluster().end).get(start + axis)?)?;
            i32::try_from(side).ok().filter(|&side| side > 0)
        };
        let sides = [0, 1, 2].map(|axis| agreed(launches, |launch| side(launch, axis)));
        let whole = sides.into_iter().collect::<Option<Vec<_>>>().map(|sides| builder.i32s_attr(&sides));
        // A kernel that uses its cluster's size declares it, so no launch can differ unnoticed.
        if !are_facts && query != "gpu.cluster_dim_blocks" {
            whole.filter(|_| query == "gpu.block_dim").inspect(|&block| kernel.set_attr(LIKELY_BLOCK, block));
            continue;
        }
        whole
            .filter(|_| kernel.attr(attribute).is_none())
            .inspect(|&sides| kernel.set_attr(&format!("gpu.{attribute}"), sides));
        for op in kernel.walk().into_iter().filter(|op| are_facts && op.name() == query) {
            let axis = op.attr("dimension").and_then(|axis| Axis::from_word(&axis.word()));
            if let Some(side) = axis.and_then(|axis| sides[axis as usize]) {
                op.replace_with(&[Builder::before(op).int(Scalar::Index, side.into())]);
            }
        }
    }
}
