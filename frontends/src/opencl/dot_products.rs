//! `cl_khr_integer_dot_product`.

use kopt_dialects::{Kind, Scalar, Value};

use super::Call;
use crate::{cuda, llvm::operations::bitcast, numbers::integers};

pub(super) fn function<'a>(call: &Call<'a>, symbol: &str, is_native: bool) -> Option<Value<'a>> {
    let (builder, form) = (call.builder, call.name.strip_prefix("dot")?);
    let (saturates, form) = form.strip_prefix("_acc_sat").map_or((false, form), |rest| (true, rest));
    let sign = |is_unsigned| if is_unsigned { "u" } else { "s" };
    let signs = match form.strip_prefix("_4x8packed_") {
        Some(letters) => [letters.get(..1)?, letters.get(1..2)?],
        None if form.is_empty() && call.first == Some(Scalar::I8.vector(4)) => {
            // The second type is spelled out only if it differs from the first.
            let differs = symbol.matches("Dv4_").count() > 1;
            [sign(call.unsigned), sign(call.unsigned != differs)]
        }
        None => return None,
    };
    let is_word = |value: &Value<'a>| value.ty().bytes() == 4 && value.scalar().is_int();
    if call.arguments.len() != 2 + usize::from(saturates)
        || !call.arguments.iter().all(is_word)
        || signs.iter().any(|it| !"su".contains(it))
    {
        return None;
    }
    let [x, y] = [0, 1].map(|position| bitcast(builder, call.arguments[position], Scalar::I32.into()));
    let product = cuda::dot_product(builder, signs, [x, y, builder.zero(Scalar::I32)], is_native)?;
    let accumulate = |&sum| integers::with_sign(builder, Kind::AddSat, signs.contains(&"s"), product, sum);
    Some(call.arguments.get(2).map_or(product, accumulate))
}
