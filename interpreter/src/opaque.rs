//! Opaque instructions. One that needs only its operands is compiled as a kernel of its own, and run on the simulator.

use std::{fmt::Write, rc::Rc};

use kopt_dialects::{
    Attr, Diagnostic, Kind, Op, Result, Scalar, Type, WARP_SIZE,
    llvm::{Context, Target},
    ops,
};
use kopt_runtime::{Argument, Launch, ptx, sim};
use rustc_hash::FxHashMap;

use crate::{
    datum::{Datum, Uncertainty, truncate},
    error_bound::ErrorBound,
    step::Execution,
    wmma::Tile,
};

/// The bytes that the kernel's buffer has for each operand and result of each lane.
const CELL: usize = 16;

const NEWEST_PTX: u32 = 90;

/// Words that show code to touch memory, or to depend on the launch or on earlier instructions.
const NEEDS_MORE: &[&str] = &["[", "sreg", "bar", "exit", "addc", "subc", "madc"];

/// The kernels that have been compiled.
#[derive(Default)]
pub(crate) struct Snippets<'a> {
    by_op: FxHashMap<Op<'a>, Rc<ptx::Module>>,
    by_text: FxHashMap<String, Rc<ptx::Module>>,
}

impl<'a> Snippets<'a> {
    fn of(&mut self, op: Op<'a>, module: Op<'a>) -> Result<Rc<ptx::Module>> {
        if !self.by_op.contains_key(&op) {
            let text =
                kernel_text(op).ok_or_else(|| refusal(op, "it needs the GPU's memory or the rest of the launch"))?;
            if !self.by_text.contains_key(&text) {
                let (context, target) = (Context::default(), Target::new(module.chip()?, NEWEST_PTX)?);
                let code = context.parse(text.as_bytes(), "snippet").and_then(|mut code| {
                    target.adopt(&mut code);
                    target.emit(code)
                });
                let code = ptx::Module::parse(&code.map_err(|error| refusal(op, error))?);
                self.by_text.insert(text.clone(), code.map_err(|error| refusal(op, error.message))?.into());
            }
            self.by_op.insert(op, self.by_text[&text].clone());
        }
        Ok(self.by_op[&op].clone())
    }
}

fn code<'a>(op: Op<'a>) -> std::borrow::Cow<'a, str> {
    String::from_utf8_lossy(ops::AnyOpaque(op).code())
}

fn refusal(op: Op<'_>, cause: impl std::fmt::Display) -> Diagnostic {
    let code = code(op).split_whitespace().collect::<Vec<_>>().join(" ");
    op.error(format!("the interpreter cannot run '{code}': {cause}; --on=sim runs the whole kernel's PTX"))
}

/// Whether it only computes, and so do its users, of which none within `depth` steps is left with a use.
fn is_unused(op: Op<'_>, depth: usize) -> bool {
    let mut users = op.results().into_iter().flat_map(|result| result.uses());
    let only_computes = op.is_pure() && op.region_count() == 0 && !op.results().is_empty();
    only_computes && users.all(|(user, _)| depth > 0 && is_unused(user, depth - 1))
}

/// A number or vector as LLVM spells it.
fn spelling(ty: Type<'_>) -> Option<String> {
    let scalar = match ty.ty().scalar {
        Scalar::Int(bits) => format!("i{bits}"),
        Scalar::F16 => "half".to_owned(),
        Scalar::BF16 => "bfloat".to_owned(),
        Scalar::F32 => "float".to_owned(),
        Scalar::F64 => "double".to_owned(),
        _ => return None,
    };
    Some(ty.ty().length.map_or(scalar.clone(), |length| format!("<{length} x {scalar}>")))
}

/// LLVM IR in which each active lane loads the operands from its row of a buffer, and stores the results after them.
fn kernel_text(op: Op<'_>) -> Option<String> {
    let (view, has_effects) = (ops::AnyOpaque(op), matches!(op.kind(), Kind::Opaque | Kind::SimtOpaque));
    if code(op).contains('%') || has_effects && NEEDS_MORE.iter().any(|word| code(op).contains(word)) {
        return None;
    }
    let signature = view.signature().and_then(Attr::as_type);
    let inputs = signature.map_or_else(|| op.operands().iter().map(|it| it.type_()).collect(), Type::inputs);
    let outputs = signature.map_or_else(|| op.results().iter().map(|it| it.type_()).collect(), Type::results);
    let fields = outputs.first().and_then(|ty| ty.llvm_struct()).map(|(fields, _)| fields);
    let is_struct = fields.is_some() || outputs.len() > 1;
    let outputs: Vec<_> = fields.unwrap_or(outputs).into_iter().map(spelling).collect::<Option<_>>()?;

    let (mut body, mut arguments, tile) = (String::new(), Vec::new(), Tile::of(op));
    let cell = |body: &mut String, number: usize| {
        writeln!(body, "%cell{number} = getelementptr i8, ptr %row, i64 {}", number * CELL).ok()
    };
    for (number, (ty, value)) in inputs.iter().zip(op.operands()).enumerate() {
        // Some operands must be immediates.
        let constant = value.signed_constant().filter(|_| ty.ty().scalar.is_int() && ty.ty().length.is_none());
        if let Some(tile) = tile.filter(|tile| number == 0 || tile.has_stride && number + 1 == inputs.len()) {
            arguments.push(if number == 0 { "ptr %tile".to_owned() } else { format!("i32 {}", tile.length) });
            continue;
        }
        let ty = spelling(*ty)?;
        cell(&mut body, number)?;
        writeln!(body, "%in{number} = load {ty}, ptr %cell{number}").ok()?;
        arguments.push(constant.map_or(format!("{ty} %in{number}"), |constant| format!("{ty} {constant}")));
    }
    let quoted = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\{byte:02x}")).collect::<String>();
    let callee = match view.constraints() {
        Some(constraints) => format!("asm sideeffect \"{}\", \"{}\"", quoted(view.code()), quoted(constraints)),
        // The copy of a tile has a generic address.
        None if tile.is_some() => {
            format!("@{}.p0", code(op).trim_end_matches(".p0").trim_end_matches(".p1").trim_end_matches(".p3"))
        }
        None => format!("@\"{}\"", quoted(view.code())),
    };
    let result = if is_struct { format!("{{{}}}", outputs.join(", ")) } else { outputs.concat() };
    let head = if outputs.is_empty() { "call void".to_owned() } else { format!("%all = call {result}") };
    writeln!(body, "{head} {callee}({})", arguments.join(", ")).ok()?;
    for (field, ty) in outputs.iter().enumerate() {
        let number = inputs.len() + field;
        let value =
            if is_struct { format!("extractvalue {result} %all, {field}") } else { format!("freeze {ty} %all") };
        cell(&mut body, number)?;
        writeln!(body, "%out{field} = {value}\nstore {ty} %out{field}, ptr %cell{number}").ok()?;
    }
    Some(format!(
        "define ptx_kernel void @snippet(ptr %rows, i32 %active, ptr %tile) {{
           %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
           %shifted = lshr i32 %active, %lane
           %is_active = trunc i32 %shifted to i1
           br i1 %is_active, label %run, label %end
         run:
           %row = getelementptr [{} x i8], ptr %rows, i32 %lane
           {body}
           br label %end
         end:
           ret void
         }}",
        (inputs.len() + outputs.len()) * CELL
    ))
}

impl Execution<'_, '_, '_, '_> {
    pub fn simulate(&mut self) -> Result<()> {
        let (op, operands, results) = (self.instruction.op, &self.instruction.operands, &self.instruction.results);
        // Cooperative groups ask for an address in reserved shared memory, which few kernels go on to use.
        if is_unused(op, 8) {
            return Ok(());
        }
        let module = self.machine.snippets.of(op, self.machine.program.module)?;
        let row = (operands.len() + results.len()) * CELL;
        let tile = Tile::of(op);
        let mut buffers = [vec![0; row * WARP_SIZE as usize], vec![0; tile.map_or(0, Tile::bytes)]];
        // A matrix instruction mixes the operands of all lanes.
        let mixed = self.active.filter(|_| code(op).contains("mma.")).flat_map(|lane| self.elements(operands, lane));
        let mut shared = mixed.fold(Uncertainty::None, |all, input| all.and(input.uncertainty));
        if let Some(tile) = tile.filter(|tile| !tile.is_stored) {
            shared = shared.and(self.read_tile(tile, &mut buffers[1])?);
        }
        for lane in self.active {
            let cells = buffers[0][lane as usize * row..].chunks_mut(CELL);
            cells
                .zip(self.elements(operands, lane))
                .for_each(|(cell, it)| cell.copy_from_slice(&it.bits.to_le_bytes()));
        }
        let arguments = [
            Argument::Pointer { buffer: 0, offset: 0 },
            Argument::Bytes(self.active.0.to_le_bytes().into()),
            Argument::Pointer { buffer: 1, offset: 0 },
        ];
        let launch = Launch::new("snippet", [1; 3], [WARP_SIZE, 1, 1]);
        sim::run(&module, &launch, &arguments, &mut buffers, sim::Options::default())
            .map_err(|it| refusal(op, it.message))?;
        if let Some(tile) = tile.filter(|tile| tile.is_stored) {
            self.write_tile(tile, &buffers[1], shared)?;
        }

        let is_approximate = [".approx", ".full"].iter().any(|word| code(op).contains(word));
        for lane in self.active {
            let inputs = self.elements(operands, lane);
            let cells = buffers[0][lane as usize * row..].chunks(CELL).skip(operands.len());
            let read = |(cell, scalar): (&[u8], Scalar)| {
                let bits = truncate(scalar, cell.iter().rev().fold(0, |high, &byte| high << 8 | u128::from(byte)));
                let uncertainty = match scalar {
                    Scalar::F32 if is_approximate => {
                        Uncertainty::Rounded(ErrorBound::of_approximation(f32::from_bits(bits as u32)))
                    }
                    _ if is_approximate => Uncertainty::Arbitrary,
                    _ => shared,
                };
                Datum { bits, uncertainty }.after(&inputs)
            };
            self.give(lane, cells.zip(results.iter().map(|slot| slot.ty.scalar)).map(read));
        }
        Ok(())
    }
}
