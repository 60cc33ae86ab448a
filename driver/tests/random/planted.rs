//! Wrong passes, to show that the check names them, and that the random kernels find them and shrink.

use std::sync::Once;

use kopt_dialects::{Builder, Flags, Kind, Op, Pass, PassContext, Result};

use crate::{
    dice::Dice,
    kernel::{self, Case},
    trial,
};

fn swap_subtraction(module: Op<'_>, _: &PassContext<'_>) -> Result<()> {
    let subtractions = module.walk().into_iter().filter(|op| op.kind() == Kind::SubF);
    subtractions.for_each(|op| op.set_operands(&[op.operand(1), op.operand(0)]));
    Ok(())
}

/// It is right only where the flags allow it.
fn fuse_all(module: Op<'_>, _: &PassContext<'_>) -> Result<()> {
    for sum in module.walk().into_iter().filter(|op| op.kind() == Kind::AddF) {
        if let Some(product) = sum.operand(0).def_of(Kind::MulF) {
            let operands = [product.operand(0), product.operand(1), sum.operand(1)];
            sum.replace_with(&[Builder::before(sum).flagged(Kind::Fma, &operands, Flags::empty())]);
        }
    }
    Ok(())
}

fn between_right_passes(wrong: &str) -> String {
    static PASSES: [Pass; 2] =
        [Pass::new("swap-subtraction", "Wrong", swap_subtraction), Pass::new("fuse-all", "Wrong", fuse_all)];
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| PASSES.iter().for_each(Pass::register));
    format!("builtin.module(cse,{wrong},spmd-canonicalize)")
}

/// `x[i] = x[i] * x[i] + c`, where the second product is not exact.
fn square_and_add(flags: &str) -> Case {
    let text = format!(
        "func.func @k(%x: !spmd.ptr<global>, %c: f32) attributes {{spmd.kernel}} {{
           %i = spmd.global_id x : i64
           %a = spmd.gather %x[%i] : !spmd.ptr<global>, i64 -> f32
           %square = arith.mulf %a, %a {flags} : f32
           %sum = arith.addf %square, %c {flags} : f32
           spmd.scatter %x[%i], %sum : !spmd.ptr<global>, i64, f32
           return
         }}"
    );
    let arguments = vec!["list:f32:1,1.000244140625".to_owned(), "-1.00048828125".to_owned()];
    Case { text, grid: [1; 3], block: [2, 1, 1], arguments, chip: "sm_75", fp: None, is_planned: false }
}

#[test]
fn a_wrong_pass_is_named_with_both_values() {
    let message = trial::run(&square_and_add(""), Some(&between_right_passes("fuse-all"))).unwrap_err();
    assert_eq!(message, "the pass fuse-all changes a result: arg0[1] is 5.9604645e-8, and was 0.0");
}

#[test]
fn a_permitted_rounding_is_shown_and_is_no_failure() {
    let report = trial::run(&square_and_add("fastmath<contract>"), Some(&between_right_passes("fuse-all"))).unwrap();
    assert_eq!(report.notes, ["the pass fuse-all changes rounding, as it may: arg0[1] is 5.9604645e-8, and was 0.0"]);
}

#[test]
fn random_kernels_find_a_wrong_pass_and_shrink() {
    let passes = between_right_passes("swap-subtraction");
    let failure = |seed| {
        let (case, dice) = kernel::generate(Dice::seeded(seed));
        let message = (case.text.lines().count() > 100).then(|| trial::run(&case, Some(&passes)).err())??;
        Some((dice.record, message))
    };
    let (record, message) = (0..1000).find_map(failure).expect("a kernel subtracts");
    assert!(message.starts_with("the pass swap-subtraction changes a result"), "{message}");
    let small = trial::shrink(record, &message, Some(&passes), 400);
    assert!(trial::run(&small, Some(&passes)).is_err());
    assert!(small.text.lines().count() < 70, "{}", small.text);
}
