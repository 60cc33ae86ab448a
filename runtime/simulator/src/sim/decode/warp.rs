//! Warp operations and barriers.

use super::Decoded;
use super::linker::SINK;
use super::operands::Decoder;
use crate::ptx::types::Type;
use crate::sim::collective::{Collective, Kind, Reduction, exchange};
use crate::sim::program::{Action, Barrier, Tally, assign, lanes};

pub const REDUCTIONS: [(&str, Reduction); 6] = [
    ("add", Reduction::Add),
    ("min", Reduction::Min),
    ("max", Reduction::Max),
    ("and", Reduction::And),
    ("or", Reduction::Or),
    ("xor", Reduction::Xor),
];

pub fn collective(d: &mut Decoder) -> Decoded {
    let ty = if d.opcode == "elect" { Type::U32 } else { d.type_where(|ty| !ty.is_float() && ty.bits <= 64)? };
    let results = d.results()?;
    if d.opcode == "activemask" {
        return Ok(Action::Compute(Box::new(move |rows, mask| assign(&mut rows[results[0]], mask, |_| mask.into()))));
    }
    let waits = d.flag("sync") || !matches!(d.opcode, "shfl" | "vote");
    let (mut sources, mut negated) = ([SINK; 3], false);
    let kind = match d.opcode {
        "shfl" => {
            sources = d.sources(ty)?;
            d.required(&[("up", Kind::Up), ("down", Kind::Down), ("bfly", Kind::Butterfly), ("idx", Kind::Index)])?
        }
        "vote" => {
            let predicate = d.predicate()?;
            (sources[0], negated) = (predicate.register, predicate.negated);
            d.required(&[("all", Kind::All), ("any", Kind::Any), ("uni", Kind::Uniform), ("ballot", Kind::Ballot)])?
        }
        "match" => {
            sources[0] = d.source(ty)?;
            d.required(&[("any", Kind::MatchAny(ty)), ("all", Kind::MatchAll(ty))])?
        }
        "redux" => {
            sources[0] = d.source(ty)?;
            Kind::Reduce(d.required(&REDUCTIONS)?, ty)
        }
        _ => Kind::Elect,
    };
    let members = if waits { d.source(Type::U32)? } else { SINK };
    let collective = Collective { kind, members, sources, negated, results };
    if waits {
        return Ok(Action::Collective(collective.into()));
    }
    // The forms from before sm_70 act on whichever lanes are there.
    Ok(Action::Compute(Box::new(move |rows, mask| {
        exchange(rows, kind, mask, lanes(mask).map(|lane| (lane, &collective)))
    })))
}

pub fn barrier(d: &mut Decoder) -> Decoded {
    if d.flag("warp") {
        d.required(&[("sync", ())])?;
        let (kind, members) = (Kind::Barrier, d.source(Type::U32)?);
        let collective = Collective { kind, members, sources: [SINK; 3], negated: false, results: [SINK; 2] };
        return Ok(Action::Collective(collective.into()));
    }
    d.flag("cta");
    let aligned = d.flag("aligned") || d.opcode == "bar";
    let (waits, reduces) = d.required(&[("sync", (true, false)), ("arrive", (false, false)), ("red", (true, true))])?;
    let result = reduces.then(|| d.result()).transpose()?;
    let id = d.source(Type::U32)?;
    let threads = (!waits || d.operands.len() > usize::from(reduces)).then(|| d.source(Type::U32)).transpose()?;
    let mut reduction = None;
    if let Some(result) = result {
        d.scalar_type()?;
        let tally = d.required(&[("popc", Tally::Count), ("and", Tally::All), ("or", Tally::Any)])?;
        reduction = Some((tally, d.predicate()?, result));
    }
    Ok(Action::Barrier(Barrier { id, threads, aligned, waits, reduction }.into()))
}
