//! Passes an instruction through, with the effects that it may have.

use kopt_dialects::{Attr, Builder, Kind, NewOp, Result, Scalar, Space, Ty, Type, Value, Values, llvm::Intrinsic, ops};

use super::{Instruction, assembly};
use crate::llvm::operations::bitcast;

/// An instruction with one of these in it depends on other lanes, or on where it runs, whatever it declares.
const SEES_THREADS: &[&str] = &[
    "%",
    "sreg",
    "sync",
    "mma",
    "vote",
    "shfl",
    "activemask",
    "elect",
    "mapa",
    "cluster",
    "ctarank",
    "call",
    "tex",
    "tld4",
];

/// The special registers that have one value in a whole launch, whichever entry it takes.
const FIXED_REGISTERS: &[&str] = &["%reserved_smem_offset", "%envreg"];

/// An instruction with one of these in it orders memory, whatever it declares.
const ORDERS_MEMORY: &[&str] = &["bar", "fence", "wait", "acquire", "acq_rel", "volatile", "relaxed", "call"];

/// The instructions with an address that only read it.
const READS: &[&str] = &["ld.", "ldu.", "ldmatrix.", "wmma.load.", "tex.", "tld4.", "prefetch"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effects {
    /// Its results depend on its operands alone.
    None,
    /// It must stay in its place, but writes no memory and orders none.
    InPlace,
    Any,
}

pub(super) fn start<'a>(
    builder: Builder<'a>,
    code: &(impl AsRef<[u8]> + ?Sized),
    operands: &[Value<'a>],
    effects: Effects,
) -> NewOp<'a> {
    (builder.op(if effects == Effects::None { Kind::OpaqueValue } else { Kind::Opaque }, operands))
        .attr(ops::AnyOpaque::CODE, builder.string_attr(code))
        .marked(ops::AnyOpaque::WRITES_NOTHING, effects == Effects::InPlace)
}

/// A vector travels as the integer of its bits.
fn in_register(ty: Ty) -> Ty {
    ty.length.map_or(ty, |length| Scalar::Int(ty.scalar.bits() * length as u32).into())
}

impl<'a> Instruction<'a, '_> {
    pub(super) fn text(self, attribute: &str) -> &'a str {
        self.op.attr(attribute).and_then(Attr::text).unwrap_or_default()
    }

    pub(super) fn effects_of_assembly(self) -> Effects {
        let (code, is_volatile) = (assembly::code(self), self.op.attr("has_side_effects").is_some());
        let code = FIXED_REGISTERS.iter().fold(code, |code, name| code.replace(name, ""));
        let mentions = |words: &[&str]| words.iter().any(|word| code.contains(word));
        let may_write = |statement: &str| statement.contains('[') && !READS.iter().any(|word| statement.contains(word));
        if self.text("constraints").contains("~{memory}")
            || self.results.is_empty()
            || mentions(ORDERS_MEMORY)
            || code.split(';').any(may_write)
        {
            Effects::Any
        } else if is_volatile || code.contains('[') || mentions(SEES_THREADS) || assembly::passes_carry(&code) {
            Effects::InPlace
        } else {
            Effects::None
        }
    }

    /// With `is_old`, kopt knows the instruction, and every PTX version has it.
    pub(super) fn pass_assembly(self, builder: Builder<'a>, effects: Effects, is_old: bool) -> Result<Values<'a>> {
        let constraints: Vec<_> =
            self.text("constraints").split_terminator(',').filter(|it| !it.starts_with('~')).collect();
        let inputs: Vec<_> = constraints.iter().filter(|it| !it.starts_with('=')).collect();
        let is_in_other_space = |value: &Value<'a>| matches!(value.type_().llvm_pointer(), Some(4..));
        if inputs.len() != self.operands.len()
            || constraints.iter().any(|it| it.contains(['*', 'm']))
            || self.op.operands().iter().any(is_in_other_space)
        {
            return Err(self
                .op
                .error("an operand of inline PTX must be a number, or a generic, global or shared pointer"));
        }
        // Where shared pointers are short, one fits a 32-bit register.
        let fit = |(&value, &&constraint): (&Value<'a>, &&&str)| match value.scalar().space() {
            Some(Space::Shared) if constraint == "r" => {
                builder.resize(builder.convert(Kind::PtrToInt, value, Scalar::I64), Scalar::I32, false)
            }
            // LLVM would print it as -1.
            _ if matches!(constraint, "n" | "i") && value.scalar() == Scalar::BOOL => {
                builder.resize(value, Scalar::I32, false)
            }
            _ => value,
        };
        let has_lost_sign = |(value, &&constraint): (&Value<'a>, &&&str)| {
            matches!((constraint, value.scalar().bits()), ("n" | "i", 2..32))
                && value.signed_constant().is_some_and(i64::is_negative)
        };
        if self.operands.iter().zip(&inputs).any(has_lost_sign) {
            return Err(self
                .op
                .error("LLVM does not say whether this short operand for 'n' is signed; cast it to int"));
        }
        let operands: Values<'a> = self.operands.iter().zip(&inputs).map(fit).collect();
        let code = self.op.attr("asm_string").and_then(Attr::bytes).unwrap_or_default();
        let constraints = (ops::AnyOpaque::CONSTRAINTS, builder.string_attr(&constraints.join(",")));
        Ok(Instruction { operands: &operands, ..self }.pass(builder, code, effects, Some(constraints), is_old))
    }

    pub(super) fn pass_intrinsic(self, builder: Builder<'a>, is_old: bool) -> Result<Values<'a>> {
        let name = self.text("intrin");
        let declared =
            Intrinsic::named(name).ok_or_else(|| self.op.error(format!("unsupported intrinsic '{name}'")))?;
        let mentions = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let effects = if declared.writes || self.results.is_empty() || mentions(ORDERS_MEMORY) {
            Effects::Any
        } else if declared.reads || declared.is_convergent || self.operands.is_empty() || mentions(SEES_THREADS) {
            Effects::InPlace
        } else {
            Effects::None
        };
        let types = |values: Values<'a>| values.iter().map(|value| value.type_()).collect::<Vec<_>>();
        let (inputs, outputs) = (types(self.op.operands()), types(self.op.results()));
        let is_plain = |ty: Type<'a>| ty.ty().scalar != Scalar::Other && ty.ty().length.is_none();
        let is_implied = |&ty: &Type<'a>| {
            ty.llvm_struct().map_or(is_plain(ty), |(fields, _)| fields.len() > 1 && fields.into_iter().all(is_plain))
        };
        let signature = (!inputs.iter().chain(&outputs).all(is_implied))
            .then(|| (ops::AnyOpaque::SIGNATURE, builder.type_attr(builder.function_type(&inputs, &outputs))));
        Ok(self.pass(builder, name.as_bytes(), effects, signature, is_old))
    }

    fn pass(
        self,
        builder: Builder<'a>,
        code: &[u8],
        effects: Effects,
        detail: Option<(&str, Attr<'a>)>,
        is_old: bool,
    ) -> Values<'a> {
        self.native_ptx.filter(|_| !is_old).inspect(|&version| self.op.require_ptx(version));
        let operands: Values<'a> =
            self.operands.iter().map(|&value| bitcast(builder, value, in_register(value.ty()))).collect();
        let types: Vec<_> = self.results.iter().map(|&ty| builder.type_(in_register(ty))).collect();
        let new = start(builder, code, &operands, effects).attrs(detail).result_types(&types).build();
        new.results().into_iter().zip(self.results).map(|(value, &ty)| bitcast(builder, value, ty)).collect()
    }
}
