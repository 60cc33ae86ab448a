//! The warp operations that take a member mask. Each stays that instruction, with that mask.

use kopt_dialects::{Builder, Combiner, Keyword, Kind, Scalar, ShuffleMode, Ty, Value, Values};

pub(super) fn translate<'a>(
    builder: Builder<'a>,
    words: &[&str],
    operands: &[Value<'a>],
    results: &[Ty],
) -> Option<Values<'a>> {
    use Kind::*;
    let (word, truth) = (builder.type_(Scalar::I32), builder.type_(Scalar::BOOL));
    let build = |kind, types: &[_]| builder.op(kind, operands).result_types(types).build().results();
    Some(match (words, operands) {
        (["bar", "warp", "sync"], [_]) => build(WarpSync, &[]),
        (&["shfl", "sync", mode, _], &[mask, value, selector, clamp]) => {
            let mode = ShuffleMode::from_word(if mode == "bfly" { "xor" } else { mode })?;
            let operands = [mask, builder.convert(Bitcast, value, Scalar::I32), selector, clamp];
            let shuffle = builder.op(WarpShuffle, &operands).keyword(mode);
            let mut results = shuffle.result_types([word, truth].get(..results.len())?).build().results();
            results[0] = builder.convert(Bitcast, results[0], value.ty());
            results
        }
        (["vote", "ballot", "sync"], [_, _]) => build(WarpBallot, &[word]),
        (["vote", "any", "sync"], [_, _]) => build(WarpAny, &[truth]),
        (["vote", "all", "sync"], [_, _]) => build(WarpAll, &[truth]),
        (["vote", "uni", "sync"], [_, _]) => build(WarpSame, &[truth]),
        (["match", "any", "sync", ..], [_, _]) => build(WarpMatch, &[word]),
        (["match", "all", "sync", ..], [_, _]) => build(WarpMatchAll, &[truth, word]).into_iter().rev().collect(),
        (&["redux", "sync", how], &[value, mask]) => {
            let redux = builder.op(WarpRedux, &[mask, value]).keyword(Combiner::from_word(how)?);
            redux.result_types(&[word]).build().results()
        }
        _ => return None,
    })
}
