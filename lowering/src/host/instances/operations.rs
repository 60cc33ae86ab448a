//! What each `simt` operation is on a processor.

use kopt_dialects::{Access, Approximation, Builder, Keyword, Kind, Op, Predicate, Result, Scalar, Value, Values, ops};

use super::{IDS, Lowering, alignment, host_type, id};
use crate::{
    bfloat, format,
    host::{address_of, bytes_type, call, exits, intrinsic, object_symbol, offset, offset_by, pointer},
    nvvm::{atomics, instructions, libdevice},
    pairs,
};

impl<'a> Lowering<'_, 'a> {
    pub(super) fn alloca(&self, size: u64, align: u64) -> Value<'a> {
        let entry = self.entry;
        let new = entry.named("llvm.alloca", &[entry.int(Scalar::I32, 1)]).number("alignment", align);
        new.attr("elem_type", entry.type_attr(bytes_type(entry, size))).typed_value(pointer(entry))
    }

    /// The results of an operation that has none or several.
    pub(super) fn procedure(
        &mut self,
        builder: Builder<'a>,
        op: Op<'a>,
        operands: &[Value<'a>],
    ) -> Result<Option<Values<'a>>> {
        use Kind::*;
        match op.kind() {
            SimtLoad | SimtStore => return Ok(Some(access(builder, op, operands))),
            Return => _ = builder.named("llvm.return", &[]).build(),
            SimtBarrier => _ = self.symbols.call(builder, exits::WAIT, &[], None),
            // A block's instances all run on one thread.
            SimtFence if !op.is_device_fence() => {}
            SimtFence => _ = builder.named("llvm.fence", &[]).number("ordering", SEQUENTIALLY_CONSISTENT).build(),
            SimtStackRestore => _ = builder.named("llvm.intr.stackrestore", operands).build(),
            SimtOpaque | SimtOpaqueValue => {
                let code = String::from_utf8_lossy(ops::AnyOpaque(op).code());
                return Err(
                    op.error(format!("only a GPU can run '{}'", code.split_whitespace().collect::<Vec<_>>().join(" ")))
                );
            }
            SimtPrefetch => {
                let [read, keep, data] = [0, 3, 1].map(|number| builder.int(Scalar::I32, number));
                intrinsic(builder, "llvm.prefetch", &[operands[0], read, keep, data]).build();
            }
            SimtAbort => {
                let place = op.error("").place.map(|place| format!("{}:{}:{}: ", place.file, place.line, place.column));
                let message = format::message(op).unwrap_or(b"the kernel aborted");
                let text = self.symbols.text(builder, &[place.unwrap_or_default().as_bytes(), message].concat());
                builder.named("llvm.store", &[text, self.parameters[0]]).build();
                self.symbols.call(builder, exits::LEAVE, &[], None);
            }
            SimtPrint => {
                let (format, values) = format::promote(builder, op, operands)?;
                let ty = builder.type_attr(builder.parse_type("!llvm.func<i32 (ptr, ...)>"));
                if self.symbols.declared.insert("printf".to_owned()) {
                    let new = self.symbols.top.named("llvm.func", &[]).regions(1).attr("function_type", ty);
                    new.attr("sym_name", builder.string_attr("printf")).build();
                }
                let arguments = [&[self.symbols.text(builder, &format)], &values[..]].concat();
                call(builder, "printf", &arguments).attr("var_callee_type", ty).value(Scalar::I32);
            }
            _ => return Ok(None),
        }
        Ok(Some(Values::new()))
    }

    /// The result of an operation, or nothing if it stays as it is.
    pub(super) fn function(
        &mut self,
        builder: Builder<'a>,
        op: Op<'a>,
        operands: &[Value<'a>],
    ) -> Result<Option<Value<'a>>> {
        use Kind::*;
        let (kind, shared) = (op.kind(), self.parameters[1]);
        let convert = |name| builder.named(name, operands).typed_value(host_type(builder, op.result().type_()));
        Ok(Some(match kind {
            _ if IDS.contains(&kind) => {
                builder.resize(id(&self.parameters, kind, op.keyword()), op.result().scalar(), false)
            }
            SimtPtrAdd => offset(builder, operands[0], operands[1]),
            SimtCast => operands[0],
            SimtPack | SimtLowHalf | SimtHighHalf => return Ok(pairs::rearrange(builder, op, operands)),
            SimtPtrToInt => convert("llvm.ptrtoint"),
            SimtIntToPtr => convert("llvm.inttoptr"),
            SimtFreeze => convert("llvm.freeze"),
            SimtAlloca => self.alloca(ops::Alloca(op).size(), alignment(op, Some(ops::Alloca(op).align()))?),
            SimtStackSave => convert("llvm.intr.stacksave"),
            SimtDynamicAlloca => instructions::dynamic_alloca(builder, op, operands[0]).typed_value(pointer(builder)),
            SimtDynamicShared => offset_by(builder, shared, self.shared_bytes),
            SimtAddressOf => {
                let name = ops::AddressOf(op).object();
                let outside = || address_of(builder, &object_symbol(name));
                self.shared.get(name).map_or_else(outside, |&start| offset_by(builder, shared, start))
            }
            SimtAtomic | SimtAtomicCas => atomics::lower(builder, op, operands),
            SimtToInt => instructions::to_int(builder, op, operands[0]),
            SimtClock => intrinsic(builder, "llvm.readcyclecounter", &[]).value(Scalar::I64),
            DivSI | DivUI | RemSI | RemUI | CeilDivSI | CeilDivUI | FloorDivSI => divide(builder, kind, operands),
            SimtApprox => match op.keyword() {
                Approximation::Div => builder.apply(DivF, operands),
                function => self.math(builder, op, Kind::from_name(&format!("math.{}", function.word())), operands)?,
            },
            _ if libdevice::function(kind).is_some() => self.math(builder, op, kind, operands)?,
            Other | Call | SinCos | PowI | ClampF | IsInf | IsNormal => return Err(op.unsupported()),
            _ if kind.dialect() == "simt" => {
                return Err(op.error(format!("the host has no warps, and so no '{}'; compile it from spmd", op.name())));
            }
            _ => return bfloat::round_once(builder, op, operands, None),
        }))
    }

    /// libm has libdevice's functions under the same names, but for `rsqrt`.
    fn math(&mut self, builder: Builder<'a>, op: Op<'a>, kind: Kind, operands: &[Value<'a>]) -> Result<Value<'a>> {
        let ty = operands[0].type_();
        let name = match (kind, libdevice::function(kind), ty.ty().scalar) {
            (Kind::Rsqrt, ..) => {
                return Ok(
                    builder.apply(Kind::DivF, &[builder.float(ty.ty(), 1.0), builder.apply(Kind::Sqrt, operands)])
                );
            }
            (_, None, _) => return Ok(builder.apply(kind, operands)),
            (_, Some(stem), Scalar::F32) => format!("{stem}f"),
            (_, Some(stem), Scalar::F64) => stem.to_owned(),
            _ => return Err(op.error(format!("in simt, '{}' takes f32 or f64", op.name()))),
        };
        let call = self.symbols.call(builder, &name, operands, Some(ty));
        // No kernel reads `errno`.
        let effects = "#llvm.memory_effects<other = none, argMem = none, inaccessibleMem = none, errnoMem = none, \
                       targetMem0 = none, targetMem1 = none>";
        call.set_attr("memory_effects", builder.parse_attr(effects));
        Ok(call.result())
    }
}

/// `llvm.fence`'s strongest ordering.
const SEQUENTIALLY_CONSISTENT: u64 = 7;

/// Division by zero, or with overflow, gives some value on a GPU, so it must not trap on the CPU.
fn divide<'a>(builder: Builder<'a>, kind: Kind, operands: &[Value<'a>]) -> Value<'a> {
    use Kind::*;
    let [dividend, divisor] = [operands[0], operands[1]];
    let ty = divisor.scalar();
    let mut traps = builder.compare_with(Predicate::Eq, divisor, 0);
    if !matches!(kind, DivUI | RemUI | CeilDivUI) {
        let least = builder.with_constant(ShLI, builder.int(ty, 1), i64::from(ty.bits()) - 1);
        let is_minus_one = builder.compare_with(Predicate::Eq, builder.with_constant(AddI, divisor, 1), 0);
        let overflows = builder.select(is_minus_one, builder.compare(Predicate::Eq, dividend, least), is_minus_one);
        traps = builder.apply(OrI, &[traps, overflows]);
    }
    builder.apply(kind, &[dividend, builder.select(traps, builder.int(ty, 1), divisor)])
}

/// LLVM chooses its own vectors, so a wide access is taken apart.
fn access<'a>(builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>]) -> Values<'a> {
    let elements: Values<'a> = if op.kind() == Kind::SimtLoad { op.results() } else { op.operands()[1..].into() };
    let scalar = elements[0].scalar();
    let element = |(number, old): (usize, &Value<'a>)| {
        let bytes = number as u64 * scalar.bytes();
        let address = offset_by(builder, operands[0], bytes);
        let new = match operands.get(number + 1) {
            Some(&value) => builder.named("llvm.store", &[value, address]),
            None => builder.named("llvm.load", &[address]).result_types(&[host_type(builder, old.type_())]),
        };
        let align = Access::align_at(ops::LoadOrStore(op).align().unwrap_or(Access::natural_align(scalar)), bytes);
        new.number("alignment", align).marked("volatile_", ops::LoadOrStore(op).is_volatile()).build().results()
    };
    elements.iter().enumerate().flat_map(element).collect()
}
