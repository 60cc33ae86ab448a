//! What LLVM or ptxas would reject with no source line.

use std::collections::{BTreeMap, BTreeSet};

use kopt_dialects::{
    Attr, Function, Kind, Op, Result, Space, names, ops, padded_size,
    target::{
        MAX_BANK_BYTES, MAX_PARAMETER_BYTES, MAX_PRIVATE_BYTES, MAX_STATIC_SHARED_BYTES, PORTABLE_PARAMETER_BYTES,
    },
};

/// Whether PTX can spell this name, and neither ptxas, LLVM, libdevice nor kopt has a use for it.
pub(super) fn is_free_name(name: &str) -> bool {
    let is_parameter = name.rsplit_once("_param_").is_some_and(|(_, number)| number.parse::<u32>().is_ok());
    let is_taken = ["", "_", "$", "A7", "WARP_SZ", "function_name", "inlined_at"].contains(&name)
        || super::SYSTEM_CALLS.contains(&name)
        || ["__nv", "__cuda", "__kopt", "__local_depot", "$L__"].iter().any(|prefix| name.starts_with(prefix));
    is_word(name) && !is_parameter && !is_taken
}

/// Whether a device function can have this name.
pub(super) fn is_callable_name(name: &str) -> bool {
    // The device runtime's functions start so.
    is_free_name(name) || name.starts_with("__cuda") && is_word(name)
}

fn is_word(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '$') && !name.starts_with(char::is_numeric)
}

/// Refuses the object that does not fit the constant bank.
pub(super) fn check_bank(objects: &[Op<'_>]) -> Result<()> {
    let banked: Vec<_> = objects.iter().copied().filter(|op| ops::Global(*op).bank()).collect();
    let (size, largest) = (padded_size(&banked), banked.iter().max_by_key(|op| ops::Global(**op).size()));
    largest.filter(|_| size > MAX_BANK_BYTES).map_or(Ok(()), |op| {
        let limit = format!("the limit is {MAX_BANK_BYTES}, so put '{}' in global memory", op.symbol());
        Err(op.error(format!("the module declares {size} bytes of constant memory; {limit}")))
    })
}

/// `ops` are those of the kernel and its callees, and `objects` the module's named ones.
pub(super) fn check<'a>(kernel: Function<'a>, ops: &[Op<'a>], objects: &BTreeMap<&str, Op<'a>>) -> Result<()> {
    let name = kernel.0.symbol();
    let used: BTreeSet<_> = ops.iter().filter_map(|op| ops::AddressOf::of(*op).map(ops::AddressOf::object)).collect();
    let shared = used.iter().map(|name| objects[name]).filter(|op| op.keyword::<Space>() == Space::Shared);
    let shared = padded_size(&shared.collect::<Vec<_>>());
    let private = padded_size(&ops.iter().copied().filter(|op| op.kind() == Kind::SimtAlloca).collect::<Vec<_>>());
    let parameters = parameter_bytes(kernel);
    let message = if !is_free_name(name) && is_word(name) {
        format!("PTX cannot have a kernel named '{name}', since that name is reserved; choose another")
    } else if !is_free_name(name) {
        format!("PTX cannot have a kernel named '{name}'; choose another, of ASCII letters, digits and '_'")
    } else if shared > MAX_STATIC_SHARED_BYTES {
        format!(
            "'{name}' declares {shared} bytes of shared memory; the limit is {MAX_STATIC_SHARED_BYTES}, so pass larger arrays as parameters"
        )
    } else if private > MAX_PRIVATE_BYTES {
        format!(
            "'{name}' has {private} bytes of private arrays; the limit is {MAX_PRIVATE_BYTES}, so pass some in a buffer"
        )
    } else if parameters > MAX_PARAMETER_BYTES {
        format!(
            "'{name}' has {parameters} bytes of parameters; the limit is {MAX_PARAMETER_BYTES}, so pass larger data in a buffer"
        )
    } else {
        if parameters > PORTABLE_PARAMETER_BYTES {
            kernel.0.require_ptx(81);
        }
        return Ok(());
    };
    Err(kernel.0.error(message))
}

fn parameter_bytes(kernel: Function<'_>) -> u64 {
    kernel.parameters().into_iter().fold(0, |end: u64, (value, facts)| {
        let fact = |name| Attr::among(&facts, &names::in_simt(name)).and_then(Attr::bits);
        let own = if value.scalar().space() == Some(Space::Shared) { 4 } else { value.scalar().bytes() };
        let (size, align) = fact(names::BY_VALUE).map_or((own, own), |size| (size, fact(names::ALIGN).unwrap_or(1)));
        end.checked_next_multiple_of(align).map_or(u64::MAX, |start| start.saturating_add(size))
    })
}
