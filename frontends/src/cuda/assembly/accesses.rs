//! `ld` and `st` in inline PTX, with a predicate and cache hints. Those that order memory, or bypass a cache to see
//! another thread's stores, are not raised.

use kopt_dialects::{Builder, CachePolicy, Hints, Kind, Scalar, Space, Ty, Value, Values};
use rustc_hash::FxHashSet;

use super::{Registers, code, instructions::type_named, members};
use crate::{
    cuda::Instruction,
    llvm::atomics::{self, Atomicity},
    objects,
};

/// What the words of an access say.
struct Form {
    space: Space,
    hints: Hints,
    ty: Ty,
    is_signed: bool,
}

impl Form {
    fn of(words: &[&str]) -> Option<Self> {
        use CachePolicy::*;
        let (&last, qualifiers) = words[1..].split_last()?;
        let (mut space, mut hints, mut ty) = (Space::Generic, Hints::default(), type_named(last)?);
        (ty.length.is_none() && ty.scalar != Scalar::BOOL).then_some(())?;
        for &word in qualifiers {
            match word {
                "global" => space = Space::Global,
                "shared" | "shared::cta" => space = Space::Shared,
                "nc" => hints.read_only = true,
                "cs" => hints.cache = Some(Streaming),
                "lu" => hints.cache = Some(LastUse),
                "L1::evict_first" => hints.cache = Some(EvictFirst),
                "L1::evict_last" => hints.cache = Some(EvictLast),
                "L1::no_allocate" => hints.cache = Some(NoAllocate),
                "v2" | "v4" | "v8" => ty.length = word[1..].parse().ok(),
                "weak" | "ca" | "wb" | "L1::evict_normal" => {}
                _ => return None,
            }
        }
        (words[0] == "ld" || !hints.read_only).then_some(Self { space, hints, ty, is_signed: last.starts_with('s') })
    }
}

/// Whether volatile assembly may read one address again and again, as if to wait for another thread: some loop around
/// it carries no value that the address is computed from.
pub(super) fn may_poll(instruction: Instruction<'_, '_>) -> bool {
    let op = instruction.op;
    let mut loops: Vec<_> = op.ancestors().filter(|outer| outer.kind() == Kind::While).collect();
    if op.attr("has_side_effects").is_none() || instruction.results.is_empty() || code(instruction).contains(".nc") {
        return false;
    }
    let is_address = |value: &Value<'_>| value.type_().llvm_pointer().is_some() || value.scalar() == Scalar::I64;
    let (mut pending, mut seen): (Vec<_>, _) =
        (op.operands().into_iter().filter(is_address).collect(), FxHashSet::default());
    while let Some(value) = pending.pop().filter(|_| !loops.is_empty()) {
        let around = value.block().and_then(|block| block.parent()).filter(|it| it.kind() == Kind::While);
        match (value.def(), around) {
            _ if !seen.insert(value) => {}
            (Some(source), _) if source.is_effect_free() => pending.extend(source.operands()),
            (None, Some(around)) => {
                loops.retain(|&other| other != around);
                pending.extend(around.operands().get(value.position()));
            }
            _ => {}
        }
    }
    !loops.is_empty()
}

impl<'a> Registers<'a> {
    pub(super) fn access(&mut self, words: &[&str], [first, second]: [&str; 2], guard: Option<&str>) -> Option<()> {
        let (form, is_load) = (Form::of(words)?, words[0] == "ld");
        let (place, data) = if is_load { (second, first) } else { (first, second) };
        let (address, names) = (self.address(place, form.space)?, members(data).unwrap_or_else(|| vec![data]));
        let guard = match guard {
            Some(name) => Some(self.read(name, Scalar::BOOL.into())?).filter(|it| it.constant() != Some(1)),
            None => None,
        };
        (names.len() == form.ty.count()).then_some(())?;
        let (Form { ty, hints, is_signed, .. }, builder) = (form, self.builder);
        if !is_load {
            let values: Values<'a> =
                names.iter().map(|name| self.read(name, ty.scalar.into())).collect::<Option<_>>()?;
            let store = |inside: Builder<'a>| {
                inside
                    .start_store(address, inside.assemble(&values, ty), ty.bytes(), false)
                    .hints(hints)
                    .build()
                    .results()
            };
            return guarded(builder, guard, Values::new(), store).map(drop);
        }
        // A register may be wider than an integer that is loaded into it.
        let register = |name: &&str| match *self.widths.get(*name)? {
            width if width == ty.scalar.bits() => Some(ty.scalar),
            width => (width > ty.scalar.bits() && ty.scalar.is_int()).then_some(Scalar::Int(width)),
        };
        let types: Vec<_> = names.iter().map(register).collect::<Option<_>>()?;
        let old =
            names.iter().zip(&types).map(|(name, &ty)| self.read(name, ty.into()).unwrap_or_else(|| builder.zero(ty)));
        let load = |inside: Builder<'a>| {
            let loaded = inside.elements(inside.start_load(address, ty, ty.bytes(), false).hints(hints).value(ty));
            loaded.into_iter().zip(&types).map(|(value, &to)| inside.resize(value, to, is_signed)).collect()
        };
        let values = guarded(builder, guard, old.collect(), load)?;
        names.into_iter().zip(values).try_for_each(|(name, value)| self.write(name, value))
    }

    /// The `atom.add` of one 16-bit float, which CUDA's headers have no intrinsic for.
    pub(super) fn atomic_sum(&self, qualifiers: &[&str], place: &str, operand: &str) -> Option<Value<'a>> {
        let ["add", "noftz", ty @ ("f16" | "bf16")] = qualifiers else { return None };
        let (address, value) = (self.address(place, Space::Generic)?, self.read(operand, type_named(ty)?)?);
        atomics::update(self.builder, "fadd", Atomicity { is_system: false, flushes: false }, address, value)
    }

    /// The pointer in `[$1 + 16]`.
    fn address(&self, text: &str, space: Space) -> Option<Value<'a>> {
        let inside = text.strip_prefix('[')?.strip_suffix(']')?;
        let (base, offset) = inside.split_once('+').unwrap_or((inside, "0"));
        let (builder, base) = (self.builder, *self.values.get(base.trim())?);
        let pointer = match (base.scalar(), space) {
            (Scalar::Ptr(own), _) if own == space => base,
            // A generic address of global memory is the same number.
            (Scalar::Ptr(Space::Generic | Space::Global), Space::Generic | Space::Global) => {
                objects::cast(builder, base, space)
            }
            (Scalar::I64, Space::Generic | Space::Global) => builder.convert(Kind::IntToPtr, base, Scalar::Ptr(space)),
            _ => return None,
        };
        Some(builder.offset(pointer, self.read(offset.trim(), Scalar::I64.into())?.signed_constant()?))
    }
}

/// The results of `access` where `guard` holds, and `otherwise` elsewhere.
fn guarded<'a>(
    builder: Builder<'a>,
    guard: Option<Value<'a>>,
    otherwise: Values<'a>,
    access: impl Fn(Builder<'a>) -> Values<'a>,
) -> Option<Values<'a>> {
    let Some(guard) = guard else { return Some(access(builder)) };
    let types: Vec<_> = otherwise.iter().map(|value| value.type_()).collect();
    let arm = |inside, taken| Ok(if taken { access(inside) } else { otherwise.clone() });
    Some(builder.branch(guard, &types, arm).ok()?.results())
}
