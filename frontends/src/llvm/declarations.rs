//! What a kernel declares of its launches: blocks, clusters, registers and subnormals.

use kopt_dialects::{
    Attr, Builder, Op, Result, names,
    target::{Feature, MAX_BLOCK_THREADS},
};

use super::parameters;

/// A limit's name in LLVM IR, in the `nvvm` dialect and in `spmd`.
const LIMITS: [[&str; 3]; 6] = [
    ["nvvm.reqntid", "nvvm.reqntid", names::BLOCK_SIZE],
    ["nvvm.cluster_dim", "nvvm.cluster_dim", names::CLUSTER_SIZE],
    ["nvvm.maxntid", "nvvm.maxntid", names::MAX_BLOCK_SIZE],
    ["nvvm.maxnreg", "nvvm.maxnreg", names::MAX_REGISTERS],
    ["nvvm.minctasm", "nvvm.minctasm", names::MIN_BLOCKS],
    ["nvvm.maxclusterrank", "nvvm.cluster_max_blocks", names::MAX_CLUSTER_SIZE],
];

/// It changes what the grid of a launch counts.
const BLOCKS_ARE_CLUSTERS: &str = "nvvm.blocksareclusters";

/// Whether a function may flush `f32` subnormals.
pub(super) fn flushes(function: Op<'_>) -> bool {
    let subnormals = function.attr("denormal_fp_math_f32").or(function.attr("denormal_fp_math")).and_then(Attr::text);
    subnormals.is_some_and(|mode| mode.starts_with("preserve-sign"))
}

/// A kernel's attributes in `spmd`.
pub(super) fn of<'a>(builder: Builder<'a>, kernel: Op<'a>) -> Result<Vec<(&'static str, Attr<'a>)>> {
    let own = [
        (names::KERNEL, Some(builder.unit_attr())),
        (names::BLOCK_SIZE, kernel.attr(names::BLOCK_SIZE)),
        (names::FLUSH_SUBNORMALS, flushes(kernel).then(|| builder.unit_attr())),
    ];
    Ok(limits(builder, kernel)?
        .into_iter()
        .chain(own.into_iter().filter_map(|(name, value)| Some((name, value?))))
        .collect())
}

/// NVVM's limits on a kernel, as attributes of `spmd`.
pub(crate) fn limits<'a>(builder: Builder<'a>, kernel: Op<'a>) -> Result<Vec<(&'static str, Attr<'a>)>> {
    let strings = kernel.attr("passthrough").map(Attr::members).unwrap_or_default();
    if kernel.attr(BLOCKS_ARE_CLUSTERS).is_some() || strings.iter().any(|it| it.text() == Some(BLOCKS_ARE_CLUSTERS)) {
        return Err(kernel.error(format!("'{BLOCKS_ARE_CLUSTERS}' is not supported; launch the grid in blocks")));
    }
    let chip = kernel.ancestors().last().unwrap_or(kernel).chip()?;
    let mut found = Vec::new();
    for [in_llvm, in_nvvm, name] in LIMITS {
        let numbers: Vec<i64> = match (parameters::recorded(kernel, in_llvm), kernel.attr(in_nvvm)) {
            (Some(text), _) => text.split(',').map(|number| number.trim().parse().unwrap_or(-1)).collect(),
            (_, Some(value)) => value.bits().map_or_else(|| value.integers(), |number| vec![number as i64]),
            _ => continue,
        };
        // LLVM reads zeros as a size that each launch chooses.
        if numbers.iter().all(|&number| number == 0) {
            continue;
        }
        if numbers.len() > 3 || numbers.iter().any(|number| !(1..=i32::MAX.into()).contains(number)) {
            return Err(kernel.error(format!("'{in_llvm}' needs at most three positive numbers")));
        }
        if [names::CLUSTER_SIZE, names::MAX_CLUSTER_SIZE].contains(&name) && !chip.has(Feature::CLUSTERS) {
            return Err(kernel.error(format!(
                "this kernel's clusters need {}, but the chip is {chip}",
                Feature::CLUSTERS.first_chip()
            )));
        }
        let total = numbers.iter().copied().fold(1, i64::saturating_mul) as u64;
        found.push(match name {
            names::BLOCK_SIZE | names::CLUSTER_SIZE => {
                (name, builder.i32s_attr(&[0, 1, 2].map(|axis| numbers.get(axis).map_or(1, |&side| side as i32))))
            }
            names::MAX_BLOCK_SIZE => (name, builder.number_attr(total.min(MAX_BLOCK_THREADS.into()))),
            _ => (name, builder.number_attr(total)),
        });
    }
    Ok(found)
}
