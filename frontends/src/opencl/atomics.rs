//! The atomic functions of OpenCL C 1.2, and those of 2.0, which may also order other accesses.

use kopt_dialects::{Builder, Combiner, Keyword, Predicate, Scalar, Scope, Ty, Value, Values};

use super::{Call, scopes};
use crate::llvm::atomics::{self, Atomicity};

const MEMORY_ORDER_RELAXED: u64 = 0;

pub(super) fn call<'a>(call: &Call<'a>, result: Option<Ty>) -> Option<Values<'a>> {
    let name = call.name.strip_prefix("atomic_").or_else(|| call.name.strip_prefix("atom_"))?;
    let (builder, &address) = (call.builder, call.arguments.first()?);
    if let Some(value) = result.and_then(|ty| update(call, name, Scope::Grid, address, &call.arguments[1..], ty)) {
        return Some([value].into_iter().collect());
    }

    let name = name.trim_end_matches("_explicit");
    let count = match name {
        "load" | "flag_test_and_set" | "flag_clear" => 1,
        "init" | "store" | "exchange" => 2,
        "compare_exchange_strong" | "compare_exchange_weak" => 3,
        _ => name.strip_prefix("fetch_").map(|_| 2)?,
    };
    let (operands, rest) = call.arguments.split_at_checked(count)?;
    let (orders, scope) = rest.split_at(rest.len().min(if count == 3 { 2 } else { 1 }));
    let is_relaxed = |order: &Value<'a>| order.constant() == Some(MEMORY_ORDER_RELAXED);
    let is_ordered = name != "init" && (orders.is_empty() || !orders.iter().all(is_relaxed));
    let scope = scope.first().map_or(Scope::Grid, |&scope| scopes::of(scope));
    let fence = || atomics::fence(builder, is_ordered.then_some(scope));
    let update = |name, operands: &[Value<'a>], ty| update(call, name, scope, address, operands, ty);
    let store = |value: Value<'a>| {
        builder.store(address, value, value.ty().bytes(), true);
        None
    };
    fence();
    let value = match (name, &operands[1..]) {
        ("load", []) => Some(builder.load(address, result?, result?.bytes(), true)),
        ("init" | "store", &[value]) => store(value),
        ("flag_clear", []) => store(builder.zero(Scalar::I32)),
        ("flag_test_and_set", []) => {
            let old = update("xchg", &[builder.int(Scalar::I32, 1)], Scalar::I32.into())?;
            Some(builder.compare_with(Predicate::Ne, old, 0))
        }
        ("exchange", value) => Some(update("xchg", value, result?)?),
        (_, &[expected, new]) => {
            let new = crate::numbers::reals::bits(builder, new);
            let guess = builder.load(expected, new.ty(), new.ty().bytes(), false);
            let old = update("cmpxchg", &[guess, new], new.ty())?;
            let succeeds = builder.compare(Predicate::Eq, old, guess);
            let report = |inside: Builder<'a>, succeeds: bool| {
                (!succeeds).then(|| inside.store(expected, old, new.ty().bytes(), false));
                Ok(Values::new())
            };
            builder.branch(succeeds, &[], report).ok()?;
            Some(succeeds)
        }
        (_, value) => Some(update(name.strip_prefix("fetch_")?, value, result?)?),
    };
    fence();
    Some(value.into_iter().collect())
}

fn update<'a>(
    call: &Call<'a>,
    name: &str,
    scope: Scope,
    address: Value<'a>,
    operands: &[Value<'a>],
    ty: Ty,
) -> Option<Value<'a>> {
    let (builder, how) = (call.builder, Atomicity { is_system: scope == Scope::System, flushes: false });
    let (combiner, value) = match (name, operands) {
        ("cmpxchg", &[guess, new]) => return Some(how.compare_and_swap(builder, &[address, guess, new])),
        ("inc", []) => (Combiner::Add, builder.int(ty, 1)),
        ("dec", []) => (Combiner::Add, builder.int(ty, -1)),
        ("xchg", &[value]) => (Combiner::Swap, value),
        ("min", &[value]) => (call.by_sign(Combiner::Min, Combiner::UMin), value),
        ("max", &[value]) => (call.by_sign(Combiner::Max, Combiner::UMax), value),
        ("add" | "sub" | "and" | "or" | "xor", &[value]) => (Combiner::from_word(name)?, value),
        _ => return None,
    };
    Some(how.combine(builder, combiner, address, value))
}
