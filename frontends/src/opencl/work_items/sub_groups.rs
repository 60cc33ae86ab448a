//! The built-ins of `cl_khr_subgroups` and its extensions. A sub-group is a gang.
//!
//! The uniform and non-uniform forms are the same operations, but for `spmd.all_join`.

use kopt_dialects::{
    Axis, Builder, Combiner, Keyword, Kind, Predicate, Scalar, ShuffleMode, Ty, Value, WARP_SIZE, ops,
};

use crate::opencl::Call;

pub(super) fn function<'a>(call: &Call<'a>, ty: Ty) -> Option<Value<'a>> {
    let Some(name) = call.name.strip_prefix("sub_group_") else { return query(call.builder, call.name) };
    let name = name.trim_start_matches("non_uniform_");
    vote(call, name, ty).or_else(|| shuffle(call, name, ty)).or_else(|| combination(call, name, ty))
}

fn read(builder: Builder<'_>, kind: Kind) -> Value<'_> {
    builder.op(kind, &[]).value(Scalar::I32)
}

/// The number of lanes in this gang, which may be its block's short one.
fn size(builder: Builder<'_>) -> Value<'_> {
    let [x, y, z] =
        [Axis::X, Axis::Y, Axis::Z].map(|axis| builder.op(Kind::BlockDim, &[]).keyword(axis).value(Scalar::I32));
    let (times, whole) = (|left, right| builder.apply(Kind::MulI, &[left, right]), read(builder, Kind::GangSize));
    let rest = builder.apply(Kind::SubI, &[times(times(x, y), z), times(read(builder, Kind::GangId), whole)]);
    builder.apply(Kind::MinUI, &[rest, whole])
}

/// A bit for each of the first `count` lanes, of which there is at least one.
fn first_lanes<'a>(builder: Builder<'a>, count: Value<'a>) -> Value<'a> {
    let absent = builder.apply(Kind::SubI, &[builder.int(Scalar::I32, 32), count]);
    builder.apply(Kind::ShRUI, &[builder.int(Scalar::I32, -1), absent])
}

/// A bit for each lane that has this relation to this one.
fn related<'a>(builder: Builder<'a>, relation: &str) -> Option<Value<'a>> {
    let from_here = |bits| builder.apply(Kind::ShLI, &[builder.int(Scalar::I32, bits), read(builder, Kind::LaneId)]);
    let existing = |lanes| builder.apply(Kind::AndI, &[lanes, first_lanes(builder, size(builder))]);
    Some(match relation {
        "eq" => from_here(1),
        "ge" => existing(from_here(-1)),
        "gt" => existing(from_here(-2)),
        "lt" => builder.with_constant(Kind::XOrI, from_here(-1), -1),
        "le" => builder.with_constant(Kind::XOrI, from_here(-2), -1),
        _ => return None,
    })
}

/// OpenCL's masks have 128 bits.
fn widened<'a>(builder: Builder<'a>, mask: Value<'a>) -> Value<'a> {
    let zero = builder.zero(Scalar::I32);
    builder.vector(&[mask, zero, zero, zero])
}

fn query<'a>(builder: Builder<'a>, name: &str) -> Option<Value<'a>> {
    Some(match name {
        "get_sub_group_local_id" => read(builder, Kind::LaneId),
        "get_max_sub_group_size" => read(builder, Kind::GangSize),
        "get_sub_group_id" => read(builder, Kind::GangId),
        "get_num_sub_groups" | "get_enqueued_num_sub_groups" => read(builder, Kind::GangCount),
        "get_sub_group_size" => size(builder),
        _ => widened(builder, related(builder, name.strip_prefix("get_sub_group_")?.strip_suffix("_mask")?)?),
    })
}

fn vote<'a>(call: &Call<'a>, name: &str, ty: Ty) -> Option<Value<'a>> {
    use Kind::*;
    let builder = call.builder;
    let truth = |number| builder.compare_with(Predicate::Ne, number, 0);
    let among = |mask, lanes| builder.apply(AndI, &[builder.extract(mask, 0), lanes]);
    let existing = |mask| among(mask, first_lanes(builder, size(builder)));
    let outcome = match (name, &call.arguments[..]) {
        ("any", &[condition]) => call.across_lanes(Any, &[truth(condition)]).value(Scalar::BOOL),
        ("all", &[condition]) => call.across_lanes(All, &[truth(condition)]).value(Scalar::BOOL),
        ("all_equal", &[value]) => builder.op(AllEqual, &[value]).value(Scalar::BOOL),
        ("elect", []) => builder.compare_with(Predicate::Eq, read(builder, LanesBelow), 0),
        ("ballot", &[condition]) => {
            return Some(widened(builder, builder.op(Ballot, &[truth(condition)]).value(Scalar::I32)));
        }
        ("inverse_ballot", &[mask]) => truth(among(mask, related(builder, "eq")?)),
        ("ballot_bit_extract", &[mask, lane]) => truth(among(
            mask,
            builder.apply(ShLI, &[builder.int(Scalar::I32, 1), builder.with_constant(AndI, lane, 31)]),
        )),
        ("ballot_bit_count", &[mask]) => builder.apply(CountOnes, &[existing(mask)]),
        ("ballot_inclusive_scan", &[mask]) => builder.apply(CountOnes, &[among(mask, related(builder, "le")?)]),
        ("ballot_exclusive_scan", &[mask]) => builder.apply(CountOnes, &[among(mask, related(builder, "lt")?)]),
        ("ballot_find_lsb", &[mask]) => builder.apply(CountTrailingZeros, &[existing(mask)]),
        ("ballot_find_msb", &[mask]) => {
            builder.apply(SubI, &[builder.int(Scalar::I32, 31), builder.apply(CountLeadingZeros, &[existing(mask)])])
        }
        _ => return None,
    };
    Some(builder.resize(outcome, ty.scalar, false))
}

fn shuffle<'a>(call: &Call<'a>, name: &str, ty: Ty) -> Option<Value<'a>> {
    let builder = call.builder;
    let with =
        |mode: ShuffleMode, operands: &[Value<'a>]| call.across_lanes(Kind::Shuffle, operands).keyword(mode).value(ty);
    Some(match (name, &call.arguments[..]) {
        ("broadcast" | "shuffle", operands @ [_, _]) => with(ShuffleMode::Index, operands),
        ("broadcast_first", operands @ [_]) => builder.apply(Kind::LaneBroadcast, operands),
        ("rotate", operands @ [_, _]) => builder.apply(Kind::Rotate, operands),
        ("clustered_rotate", &[value, distance, cluster]) => {
            let (lane, within) = (read(builder, Kind::LaneId), builder.with_constant(Kind::SubI, cluster, 1));
            let change = builder.apply(Kind::XOrI, &[lane, builder.apply(Kind::AddI, &[lane, distance])]);
            with(ShuffleMode::Xor, &[value, builder.apply(Kind::AndI, &[change, within])])
        }
        (_, operands @ [_, _]) => with(ShuffleMode::from_word(name.strip_prefix("shuffle_")?)?, operands),
        _ => return None,
    })
}

fn combination<'a>(call: &Call<'a>, name: &str, ty: Ty) -> Option<Value<'a>> {
    const FORMS: [(&str, Kind); 4] = [
        ("reduce_", Kind::Reduce),
        ("clustered_reduce_", Kind::Reduce),
        ("scan_inclusive_", Kind::InclusiveScan),
        ("scan_exclusive_", Kind::ExclusiveScan),
    ];
    let (builder, &given) = (call.builder, call.arguments.first()?);
    let (word, kind) = FORMS.iter().find_map(|&(prefix, kind)| Some((name.strip_prefix(prefix)?, kind)))?;
    let (word, value) = match word.strip_prefix("logical_") {
        Some(word) => (word, builder.compare_with(Predicate::Ne, given, 0)),
        None => (word, given),
    };
    let combiner = match Combiner::from_word(word)? {
        Combiner::Min => call.by_sign(Combiner::Min, Combiner::UMin),
        Combiner::Max => call.by_sign(Combiner::Max, Combiner::UMax),
        combiner => combiner,
    };
    let start = || call.across_lanes(kind, &[value]).keyword(combiner);
    let within = |lanes: u64| {
        start().number(ops::Reduce::CLUSTER, lanes.clamp(1, WARP_SIZE.into()).next_power_of_two()).value(value.ty())
    };
    let total = match call.arguments.get(1).map(|&cluster| (cluster, cluster.constant())) {
        None => start().value(value.ty()),
        Some((_, Some(lanes))) => within(lanes),
        // The size must be a constant, but it may not have been folded yet.
        Some((cluster, None)) => [2, 4, 8, 16, 32].into_iter().fold(value, |smaller, lanes| {
            builder.select(builder.compare_with(Predicate::Uge, cluster, lanes as i64), within(lanes), smaller)
        }),
    };
    Some(builder.convert(Kind::ExtUI, total, ty))
}
