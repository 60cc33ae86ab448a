//! Products of matrices that would reach the tensor cores but for a flag or the chip.

use kopt_dialects::{Chip, Factors, Function, Loop, names};

use crate::analysis::{axes::Axes, products::SumOfProducts};

pub(super) fn explain(kernel: Function<'_>, chip: Chip) {
    let axes = Axes::new(kernel);
    let sums = kernel
        .0
        .walk()
        .into_iter()
        .filter_map(Loop::of)
        .filter_map(|it| (!it.carried.is_empty()).then(|| SumOfProducts::carried_by(&it, 0))?);
    for sum in sums {
        // Each factor must be shared along an axis on which the other differs.
        let [left, right] = sum.terms[0].factors.map(|factor| axes.of(factor)).map(|ids| ids.threads | ids.blocks);
        if left & !right == 0 || right & !left == 0 {
            continue;
        }
        let format = sum.terms[0].format;
        let (lacks_tf32, first_chip) =
            (format == Factors::TF32 && kernel.0.attr(names::TF32).is_none(), format.feature().first_chip());
        let needs = [
            (!sum.may_regroup).then(|| "the `reassoc` flag (--fp=fast), since they sum in another order".to_owned()),
            lacks_tf32.then(|| "--tf32, since they keep 10 bits of an f32 factor's fraction".to_owned()),
            (!chip.has(format.feature())).then(|| format!("--chip={first_chip} or later")),
        ];
        let needs: Vec<_> = needs.into_iter().flatten().collect();
        if !needs.is_empty() {
            sum.op.missed("tensor-cores", || {
                format!("a plan could put this product on the tensor cores, with {}", needs.join(", and "))
            });
        }
    }
}
