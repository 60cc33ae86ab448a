//! An array as an MLIR `memref`, in place.

use kopt::runtime::host::MemRef;

use super::Array;

/// The fields of a `memref`'s descriptor.
pub(super) struct Descriptor {
    /// The pointer's distance in bytes from the start of the array's span. A static offset makes it negative.
    pub pointer: i64,
    /// The offset, the sizes and the strides.
    pub numbers: Vec<i64>,
}

pub(super) fn describe(memref: &MemRef, array: &Array) -> Result<Descriptor, String> {
    let wanted: Vec<_> = memref.sizes.iter().copied().chain(memref.lanes.map(|lanes| Some(lanes as i64))).collect();
    let fits = |(wanted, &side): (&Option<i64>, &u64)| wanted.is_none_or(|wanted| wanted as u64 == side);
    if !array.holds(memref.element) || wanted.len() != array.shape.len() || !wanted.iter().zip(&array.shape).all(fits) {
        return Err(format!("it is {array}, but the memref needs {}[{}]", memref.element, join(&wanted, "x")));
    }
    // With no layout, a memref is row-major whatever its descriptor says.
    let has_layout = memref.ty.contains("strided<") || memref.ty.contains("affine_map<");
    let are_lanes_apart = memref.lanes > Some(1) && array.strides.last() != Some(&(array.item_bytes as i64));
    if !has_layout && !array.is_contiguous() || are_lanes_apart && !array.span.is_empty() {
        return Err("it is not contiguous in row-major order".to_owned());
    }

    let pitch = (memref.lanes.unwrap_or(1).next_power_of_two() * array.item_bytes) as i64;
    let stride = |((&wanted, &side), &bytes): ((&Option<i64>, &u64), &i64)| match wanted {
        // Such a stride is never used.
        _ if side == 1 || array.span.is_empty() => Some(wanted.unwrap_or(bytes / pitch)),
        _ => (bytes % pitch == 0 && wanted.is_none_or(|wanted| wanted == bytes / pitch)).then_some(bytes / pitch),
    };
    let strides = memref.strides.iter().zip(&array.shape).zip(&array.strides).map(stride).collect::<Option<Vec<_>>>();
    let Some(strides) = strides else {
        let (given, wanted) = (&array.strides[..memref.strides.len()], join(&memref.strides, ", "));
        return Err(format!("its strides are {given:?} bytes, but the memref needs [{wanted}] times {pitch}"));
    };
    let first = (array.address - array.span.start) as i64;
    let offset = memref.offset.unwrap_or(first / pitch);
    let sizes = array.shape[..memref.sizes.len()].iter().map(|&side| side as i64);
    let numbers = [offset].into_iter().chain(sizes).chain(strides).collect();
    Ok(Descriptor { pointer: first.wrapping_sub(offset.wrapping_mul(pitch)), numbers })
}

fn join(numbers: &[Option<i64>], separator: &str) -> String {
    numbers.iter().map(|number| number.map_or("?".into(), |it| it.to_string())).collect::<Vec<_>>().join(separator)
}
