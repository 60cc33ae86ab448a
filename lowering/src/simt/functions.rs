//! The functions that stay calls. A vector parameter or result becomes its elements.

use kopt_dialects::{Builder, Function, Kind, Op, Result, Scalar, Translate, Type, Types, names, ops};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lowering, in_simt, simt_types};

/// The kernels, the external definitions, and all that they call.
pub(super) fn needed<'a>(module: Op<'a>) -> FxHashSet<Op<'a>> {
    let by_name: FxHashMap<_, _> = module.body().ops().into_iter().map(|op| (op.symbol(), op)).collect();
    let roots = Function::all_spmd(module).into_iter().filter(|it| it.is_kernel() || it.is_external());
    let (mut pending, mut found): (Vec<_>, _) = (roots.map(|it| it.0).collect(), FxHashSet::default());
    while let Some(function) = pending.pop() {
        if found.insert(function) {
            pending.extend(function.walk().into_iter().filter_map(ops::Call::of).map(|call| by_name[call.callee()]));
        }
    }
    found
}

/// The function of `simt` that `old` becomes, with no body.
pub(super) fn declare<'a>(old: Function<'a>) -> Result<Function<'a>> {
    let builder = Builder::before(old.0);
    let parts = |ty: Type<'a>| {
        let whole = if ty.ty().scalar == Scalar::Index { builder.type_(ty.ty().of(Scalar::I64)) } else { ty };
        let parts = simt_types(builder, whole).filter(|parts| parts.len() == 1 || !old.is_external());
        parts.ok_or_else(|| old.0.error(format!("'{}' cannot take or return '{ty}'", old.0.symbol())))
    };
    let (mut parameters, mut results) = (Vec::new(), Types::new());
    for (ty, facts) in old.signature() {
        let facts = builder.dictionary_attr(&in_simt(facts));
        parameters.extend(parts(ty)?.into_iter().map(|part| (part, facts)));
    }
    for ty in old.results() {
        results.extend(parts(ty)?);
    }
    let new = Function::declare(builder, old.0.symbol(), &parameters, &results);
    in_simt(old.dialect_attrs()).into_iter().for_each(|(name, value)| new.0.set_attr(&name, value));
    new.0.set_attr(names::DEVICE, builder.unit_attr());
    if old.0.entry(0).is_none() {
        new.make_private();
    }
    Ok(new)
}

impl Lowering<'_> {
    pub(super) fn device_function(&mut self) -> Result<()> {
        let old = self.kernel;
        let needs_mask = |op: &Op<'_>| op.kind().joins_active_lanes() && !op.is_block_barrier();
        if let Some(op) = old.0.walk().into_iter().find(|op| needs_mask(op) || op.kind() == Kind::Launch) {
            let name = old.0.symbol();
            return Err(op.error(format!("this needs the caller's active lanes, so '{name}' must be inlined")));
        }
        let (builder, body) = (Builder::before(old.0), declare(old)?.0.add_block(0));
        self.bind_arguments(builder, old.body(), body)?;
        self.translate_all(builder.within(body), &old.body().ops())
    }
}
