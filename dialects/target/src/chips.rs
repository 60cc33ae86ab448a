//! Each chip, as data.

use crate::{Feature, Throughput};

#[derive(PartialEq, Eq)]
pub(crate) struct Description {
    pub number: u32,
    pub suffix: &'static str,
    pub min_ptx_version: u32,
    pub features: Feature,
    pub throughput: Throughput,
}

const VOLTA: Feature = Feature::empty();
const TURING: Feature = Feature::TANH.union(Feature::MMA);
const AMPERE: Feature = TURING
    .union(Feature::REDUX)
    .union(Feature::BF16_FMA)
    .union(Feature::WIDE_MMA)
    .union(Feature::ASYNC_COPIES)
    .union(Feature::PAIR_EXTRAS);
const HOPPER: Feature =
    AMPERE.union(Feature::BF16_CONVERSIONS).union(Feature::BF16_COMPARISONS).union(Feature::CLUSTERS);

const fn chip(number: u32, suffix: &'static str, ptx: u32, features: Feature, [f32, f64]: [u32; 2]) -> Description {
    Description { number, suffix, min_ptx_version: ptx, features, throughput: Throughput { f32, f64 } }
}

/// The number and suffix, the oldest PTX version, the features, and the throughput of `f32` and `f64`.
pub(crate) static CHIPS: &[Description] = &[
    chip(70, "", 63, VOLTA, [64, 32]),
    chip(72, "", 63, VOLTA, [64, 2]),
    chip(75, "", 70, TURING, [64, 2]),
    chip(80, "", 70, AMPERE, [64, 32]),
    chip(86, "", 71, AMPERE, [128, 2]),
    chip(87, "", 74, AMPERE, [128, 2]),
    chip(88, "", 90, AMPERE, [128, 2]),
    chip(89, "", 78, AMPERE, [128, 2]),
    chip(90, "", 78, HOPPER, [128, 64]),
    chip(90, "a", 80, HOPPER, [128, 64]),
    chip(100, "", 86, HOPPER, [128, 64]),
    chip(100, "a", 86, HOPPER, [128, 64]),
    chip(100, "f", 88, HOPPER, [128, 64]),
    chip(101, "", 86, HOPPER, [128, 2]),
    chip(101, "a", 86, HOPPER, [128, 2]),
    chip(101, "f", 88, HOPPER, [128, 2]),
    chip(103, "", 88, HOPPER, [128, 2]),
    chip(103, "a", 88, HOPPER, [128, 2]),
    chip(103, "f", 88, HOPPER, [128, 2]),
    chip(110, "", 90, HOPPER, [128, 2]),
    chip(110, "a", 90, HOPPER, [128, 2]),
    chip(110, "f", 90, HOPPER, [128, 2]),
    chip(120, "", 87, HOPPER, [128, 2]),
    chip(120, "a", 87, HOPPER, [128, 2]),
    chip(120, "f", 88, HOPPER, [128, 2]),
    chip(121, "", 88, HOPPER, [128, 2]),
    chip(121, "a", 88, HOPPER, [128, 2]),
    chip(121, "f", 88, HOPPER, [128, 2]),
];
