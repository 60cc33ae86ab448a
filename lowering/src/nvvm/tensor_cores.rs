//! `mma.sync`, `ldmatrix` and `cp.async`.

use kopt_dialects::{
    Builder, Chip, Factors, Keyword, Kind, Op, Result, Scalar, Type, Value, Values, ops,
    target::{Feature, MAX_ACCESS_BYTES},
};

use super::{
    calls,
    instructions::{intrinsic, require},
    opaque::reinterpret,
};

/// The results of `op`, if it is one of this file's.
pub(super) fn lower<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    operands: &[Value<'a>],
    types: &[Type<'a>],
    chip: Chip,
) -> Result<Option<Values<'a>>> {
    let (name, operands, feature) = match op.kind() {
        Kind::SimtMma => {
            require(op, chip, op.keyword::<Factors>().feature())?;
            return Ok(Some(multiply(builder, op.keyword(), operands, chip)));
        }
        Kind::SimtLdmatrix => {
            let transposition = if ops::Ldmatrix(op).transposed() { ".trans" } else { "" };
            (format!("ldmatrix.sync.aligned.m8n8.x{}{transposition}.b16", types.len()), operands, Feature::MMA)
        }
        Kind::SimtCopyAsync => {
            // Only the widest copy may bypass L1.
            let size = ops::CopyAsync(op).size();
            let cache = if size == MAX_ACCESS_BYTES { "cg" } else { "ca" };
            let (suffix, operands) =
                if operands[2].constant() == Some(size) { ("", &operands[..2]) } else { (".s", operands) };
            (format!("cp.async.{cache}.shared.global.{size}{suffix}"), operands, Feature::ASYNC_COPIES)
        }
        Kind::SimtCommitCopies => ("cp.async.commit.group".to_owned(), operands, Feature::ASYNC_COPIES),
        Kind::SimtWaitCopies => {
            let pending = builder.bits(Scalar::I32, ops::WaitCopies(op).pending());
            ("cp.async.wait.group".to_owned(), &[pending][..], Feature::ASYNC_COPIES)
        }
        _ => return Ok(None),
    };
    require(op, chip, feature)?;
    Ok(Some(call(builder, &name, operands, types)))
}

fn call<'a>(builder: Builder<'a>, name: &str, operands: &[Value<'a>], types: &[Type<'a>]) -> Values<'a> {
    let result = calls::packed_type(builder, types);
    calls::unpack(builder, intrinsic(builder, name, operands).result_types(result.as_slice()).build().results())
}

fn multiply<'a>(builder: Builder<'a>, factors: Factors, operands: &[Value<'a>], chip: Chip) -> Values<'a> {
    let (left, right, sums) = (&operands[..4], &operands[4..6], &operands[6..]);
    let suffix = match factors {
        // LLVM names this form by its sums.
        Factors::F16 => "f32.f32",
        Factors::S8U8 => "s8.u8",
        Factors::U8S8 => "u8.s8",
        _ => factors.word(),
    };
    let word = builder.type_(if factors == Factors::F16 { Scalar::F16.vector(2) } else { Scalar::I32.into() });
    let mma = |left: &[Value<'a>], right: &[Value<'a>], sums: &[Value<'a>]| {
        let (rows, depth) = (4 * sums.len(), right.len() * 128 / factors.element().bits() as usize);
        let words = left.iter().chain(right).map(|&it| reinterpret(builder, it, word));
        let operands: Values<'a> = words.chain(sums.iter().copied()).collect();
        call(builder, &format!("mma.m{rows}n8k{depth}.row.col.{suffix}"), &operands, &vec![sums[0].type_(); sums.len()])
    };
    if chip.has(Feature::WIDE_MMA) {
        return mma(left, right, sums);
    }
    // Turing's instructions have half the depth, and for integers half the rows too.
    left.chunks(2).zip(right.chunks(1)).fold(sums.into(), |sums: Values<'a>, (left, right)| match factors {
        Factors::F16 => mma(left, right, &sums),
        _ => left.chunks(1).zip(sums.chunks(2)).flat_map(|(left, sums)| mma(left, right, sums)).collect(),
    })
}
