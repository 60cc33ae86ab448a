//! The facts about arguments that a plan could require, and a copy of a kernel that takes them for granted.

use kopt_dialects::{Attr, Builder, Cloner, Function, Kind, Op, Result, Scalar, Space, Translate, Value, names};
use kopt_runtime::plan::{Entry, Requirement};

use crate::analysis::{address::Addresses, writes::Writes};

/// On an integer parameter: a value that it probably has.
const LIKELY: &str = "plan.likely";

pub(super) const WIDEST_BYTES: u64 = 16;

/// Enough for the most instances of a thread, and for the most rounds of a widened loop.
const LARGEST_MULTIPLE: u64 = 8;

fn is_buffer(parameter: Value<'_>) -> bool {
    parameter.is_used() && matches!(parameter.scalar().space(), Some(Space::Global | Space::Constant | Space::Generic))
}

/// Every fact that might pay.
pub(super) fn candidates<'a>(kernel: Function<'a>, addresses: &Addresses<'a, '_>) -> Vec<Requirement> {
    let parameters = kernel.parameters();
    let last_stride = |start: usize| {
        let facts = &parameters[start].1;
        let memref = Attr::among(facts, names::MEMREF).filter(|_| Attr::among(facts, names::BARE).is_none())?;
        Some(memref.as_type()?.memref()?.sizes.len()).filter(|&rank| rank > 0).map(|rank| start + 2 + 2 * rank)
    };
    let last_strides: Vec<_> = (0..parameters.len()).filter_map(last_stride).collect();
    let mut found = Vec::new();
    for (parameter, (value, facts)) in parameters.iter().enumerate() {
        let (ty, zeros) = (value.ty(), addresses.known.of(*value).zeros);
        if is_buffer(*value) && zeros < WIDEST_BYTES.ilog2() {
            found.push(Requirement::Aligned { parameter, bytes: WIDEST_BYTES });
        }
        if value.is_used() && ty.lanes.is_none() && matches!(ty.scalar, Scalar::Int(16 | 32 | 64)) {
            let likely = Attr::among(facts, LIKELY).and_then(Attr::bits).map(|bits| ty.scalar.signed(bits));
            let likely = likely.or(last_strides.contains(&parameter).then_some(1));
            found.extend(likely.map(|value| Requirement::Equal { parameter, value }));
            let of = likely.map_or(LARGEST_MULTIPLE, |value| LARGEST_MULTIPLE.min(1 << value.trailing_zeros().min(63)));
            found.extend((of.ilog2() > zeros).then_some(Requirement::Multiple { parameter, of }));
        }
    }
    found.extend(separations(kernel, addresses));
    found
}

/// The pairs of buffers that must not overlap for all of them to be `restrict`.
fn separations<'a>(kernel: Function<'a>, addresses: &Addresses<'a, '_>) -> Vec<Requirement> {
    use Kind::*;
    let ops = kernel.0.walk();
    // Such a pointer could reach a buffer by another way than its parameter.
    let is_foreign = |op: &Op<'a>| {
        let is_global = |value: &Value<'a>| matches!(value.scalar().space(), Some(Space::Global | Space::Generic));
        let passes_on = matches!(op.kind(), PtrAdd | Cast | Select | Assume | Freeze | Poison | If | For | While);
        op.kind() == Call || !passes_on && op.results().iter().any(is_global)
    };
    // Past such a fence, another kernel or the host may have written a buffer.
    if ops.iter().any(|op| is_foreign(op) || op.is_device_fence()) {
        return Vec::new();
    }
    let writes = Writes::new(kernel, addresses);
    let is_plain = |(value, facts): &(Value<'a>, Vec<(&str, Attr<'a>)>)| {
        is_buffer(*value)
            && value.scalar().space() != Some(Space::Constant)
            && Attr::among(facts, names::NOALIAS).is_none()
    };
    let buffers: Vec<_> = kernel
        .parameters()
        .into_iter()
        .filter(is_plain)
        .map(|(value, _)| (value.position(), writes.may_go_through(value)))
        .collect();
    let pairs =
        buffers.iter().enumerate().flat_map(|(index, one)| buffers[index + 1..].iter().map(move |other| (one, other)));
    pairs
        .filter(|(one, other)| one.1 || other.1)
        .map(|(one, other)| Requirement::Disjoint { parameters: [one.0, other.0] })
        .collect()
}

/// The block that an entry requires.
pub(super) fn block(entry: &Entry) -> Option<[u32; 3]> {
    entry.requires.iter().find_map(|requirement| match *requirement {
        Requirement::Block { sides } => Some(sides),
        _ => None,
    })
}

/// Copies `kernel` to just after it. The entry requires all the separations of [`candidates`], or none.
pub(super) fn copy<'a>(kernel: Function<'a>, entry: &Entry) -> Result<Function<'a>> {
    let module = kernel.0.block().expect("a kernel is in a module");
    let builder =
        kernel.0.next().map_or(Builder::at_end(module, kernel.0.location()), Builder::before).at(kernel.0.location());
    let mut parameters = kernel.parameters();
    let mut state = |parameter: usize, name: &'static str, fact| {
        let facts = &mut parameters[parameter].1;
        facts.retain(|&(other, _)| other != name);
        facts.push((name, fact));
    };
    for &requirement in &entry.requires {
        match requirement {
            Requirement::Aligned { parameter, bytes } => state(parameter, names::ALIGN, builder.number_attr(bytes)),
            Requirement::Multiple { parameter, of } => state(parameter, names::MULTIPLE_OF, builder.number_attr(of)),
            Requirement::Disjoint { parameters } => {
                parameters.into_iter().for_each(|parameter| state(parameter, names::NOALIAS, builder.unit_attr()));
            }
            _ => {}
        }
    }
    let typed: Vec<_> =
        parameters.iter().map(|(value, facts)| (value.type_(), builder.dictionary_attr(facts))).collect();
    let function = Function::build(builder, &entry.name, &typed, &[]);
    // Whatever else the kernel declares may describe the launch, which changes.
    let kept = kernel
        .dialect_attrs()
        .into_iter()
        .filter(|(name, _)| [names::KERNEL, names::FLUSH_SUBNORMALS, names::MAX_REGISTERS].contains(name));
    kept.for_each(|(name, value)| function.0.set_attr(name, value));
    if let Some(sides) = block(entry) {
        function.0.set_attr(names::BLOCK_SIZE, builder.i32s_attr(&sides.map(|side| side as i32)));
    }

    let (inside, mut cloner, old) = (builder.within(function.body()), Cloner::default(), kernel.body().arguments());
    cloner.0.set_each(&old, &function.body().arguments());
    for &requirement in &entry.requires {
        if let Requirement::Equal { parameter, value } = requirement {
            cloner.0.set(old[parameter], inside.int(old[parameter].ty(), value));
        }
    }
    cloner.translate_all(inside, &kernel.body().ops())?;
    Ok(function)
}
