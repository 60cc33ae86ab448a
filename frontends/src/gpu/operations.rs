//! The `gpu` dialect's own operations.

use kopt_dialects::{
    Axis, Builder, Combiner, Keyword, Kind, Op, Predicate, Result, Scalar, Scope, ShuffleMode, Value, Values, WARP_SIZE,
};

use super::translation::{Importer, one};

impl<'a> Importer<'a> {
    /// The results of `op`.
    pub(super) fn device(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        let operands = self.mapping.all(&op.operands());
        let axis = op.attr("dimension").and_then(|axis| Axis::from_word(&axis.word()));
        match (&op.name()["gpu.".len()..], axis) {
            ("all_reduce", _) => self.block_reduction(builder, op, operands[0]).map(one),
            (name, Some(axis)) => self.position(builder, op, name, axis).map(one),
            (name, None) => translate(builder, op, name, &operands).ok_or_else(|| op.unsupported()),
        }
    }

    fn position(&self, builder: Builder<'a>, op: Op<'a>, name: &str, axis: Axis) -> Result<Value<'a>> {
        let known = |sides: &str| self.kernel.integers(sides).get(axis as usize).copied();
        let query = |kind| match (kind, known("gpu.known_grid_size")) {
            (Kind::GridDim, Some(side)) => builder.int(Scalar::Index, side),
            (Kind::BlockId, Some(1)) => builder.zero(Scalar::Index),
            _ => builder.op(kind, &[]).keyword(axis).value(Scalar::Index),
        };
        let Some(name) = name.strip_prefix("cluster_") else {
            return Ok(query(Kind::from_name(&format!("spmd.{name}"))));
        };
        let why = "needs the cluster's size; give the kernel 'known_cluster_size'";
        let side = known("gpu.known_cluster_size").filter(|&side| side > 0);
        let side = side.ok_or_else(|| op.error(format!("'{}' {why}", op.name())))?;
        Ok(match name {
            "id" => builder.with_constant(Kind::DivUI, query(Kind::BlockId), side),
            "block_id" => builder.with_constant(Kind::RemUI, query(Kind::BlockId), side),
            "dim" => builder.with_constant(Kind::DivUI, query(Kind::GridDim), side),
            _ => builder.int(Scalar::Index, side),
        })
    }
}

fn translate<'a>(builder: Builder<'a>, op: Op<'a>, name: &str, operands: &[Value<'a>]) -> Option<Values<'a>> {
    let query = |kind| builder.op(kind, &[]).value(Scalar::I32);
    let as_index = |kind| one(builder.resize(query(kind), Scalar::Index, false));
    let shuffle = |mode, value: Value<'a>, selector| {
        builder.op(Kind::Shuffle, &[value, selector]).keyword::<ShuffleMode>(mode).value(value.ty())
    };
    Some(match (name, operands) {
        ("lane_id", []) => as_index(Kind::LaneId),
        ("subgroup_size", []) => as_index(Kind::GangSize),
        ("subgroup_id", []) => as_index(Kind::GangId),
        ("num_subgroups", []) => as_index(Kind::GangCount),
        ("barrier", []) => builder.op(Kind::Barrier, &[]).keyword(Scope::Block).build().results(),
        ("printf", _) => builder.op(Kind::Print, operands).attr("format", op.attr("format")?).build().results(),
        ("subgroup_broadcast", [value, ..]) => one(builder.op(Kind::LaneBroadcast, operands).value(value.ty())),
        ("shuffle", &[value, offset, width]) => {
            let (mode, lane) = (ShuffleMode::from_word(&op.attr("mode")?.word())?, query(Kind::LaneId));
            let source = match mode {
                ShuffleMode::Index => offset,
                ShuffleMode::Xor => builder.apply(Kind::XOrI, &[lane, offset]),
                ShuffleMode::Up => builder.apply(Kind::SubI, &[lane, offset]),
                ShuffleMode::Down => builder.apply(Kind::AddI, &[lane, offset]),
            };
            // `spmd` reads a distance modulo the gang size, which would turn a negative one around.
            let is_plain =
                mode == ShuffleMode::Xor || offset.constant().is_some_and(|distance| distance < u64::from(WARP_SIZE));
            let moved =
                if is_plain { shuffle(mode, value, offset) } else { shuffle(ShuffleMode::Index, value, source) };
            let highest = if width.constant() == Some(u64::from(WARP_SIZE)) {
                source
            } else {
                builder.apply(Kind::MaxUI, &[source, lane])
            };
            let width = builder.apply(Kind::MinUI, &[width, query(Kind::GangSize)]);
            [moved, builder.compare(Predicate::Ult, highest, width)].into_iter().collect()
        }
        ("rotate", &[value]) => {
            let (lane, width) = (query(Kind::LaneId), op.number("width")? as i64);
            let turned = builder.with_constant(Kind::AddI, lane, op.number("offset")? as i64);
            let halves =
                [(turned, width - 1), (lane, -width)].map(|(of, bits)| builder.with_constant(Kind::AndI, of, bits));
            let moved = shuffle(ShuffleMode::Index, value, builder.apply(Kind::OrI, &halves));
            [moved, builder.compare_with(Predicate::Ult, lane, width)].into_iter().collect()
        }
        ("subgroup_reduce", &[value]) => {
            let cluster = op.number("cluster_size");
            let stride = op.number("cluster_stride").filter(|&stride| stride > 1);
            let numbers = [("cluster", cluster), ("stride", stride)].into_iter();
            one((builder.op(Kind::Reduce, &[value]).keyword(combiner(op)?))
                .attrs(numbers.filter_map(|(name, number)| Some((name, builder.number_attr(number?)))))
                .value(value.ty()))
        }
        _ => return None,
    })
}

/// The combiner that a reduction names.
pub(super) fn combiner(op: Op<'_>) -> Option<Combiner> {
    match op.attr("op")?.word().as_str() {
        "minsi" | "minnumf" => Some(Combiner::Min),
        "maxsi" | "maxnumf" => Some(Combiner::Max),
        "minui" => Some(Combiner::UMin),
        "maxui" => Some(Combiner::UMax),
        word => Combiner::from_word(word.trim_end_matches('f')),
    }
}
