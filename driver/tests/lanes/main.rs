//! Each operation of the library, for each type and kind of mask, gives the interpreter's result on the simulator and
//! on the host.
//!
//! Some shapes of kernel are tried with one type only, and arithmetic on one chip, unless `KOPT_EVERY_SHAPE` is set.

mod kernel;
mod table;

use std::{env, fs, process::Command};

use kernel::{BLANK, MASKS, ROUNDS, ROW, Shape};
use kopt::{Language, Options, Pipeline, Source};
use kopt_dialects::{Context, llvm};
use kopt_interpreter::Tolerance;
use kopt_lowering::{cuda::Toolkit, host};
use kopt_runtime::{
    Launch,
    host::{Bound, Buffer, Element, Parameter, Role, Signature, Value},
    ptx, sim,
};
use table::{Operation, Type};

struct Trial {
    ty: Type,
    shape: Shape,
    operations: Vec<Operation>,
    text: String,
}

impl Trial {
    fn new(ty: Type, shape: Shape, operations: Vec<Operation>) -> Self {
        Self { ty, shape, text: kernel::text(ty, &operations, shape), operations }
    }

    fn compile(&self, pipeline: Pipeline, chip: &str) -> Vec<u8> {
        let mut options = Options::default();
        (options.pipeline, options.chip) = (pipeline, Some(chip.parse().unwrap()));
        let compilation = kopt::compile(&Source::text(self.text.as_str(), Language::Mlir), &options);
        compilation.output.unwrap_or_else(|| panic!("{:?}", compilation.diagnostics))
    }

    fn bind(&self, grid: u32, block: u32, gang_size: u32) -> Bound {
        let rows = (grid * block.div_ceil(gang_size)) as usize * self.operations.len() * ROUNDS;
        let (values, controls) = (kernel::values(self.ty.element, grid, block), kernel::controls(grid, block));
        let memory = vec![vec![BLANK; rows * ROW], values, controls, vec![0; 4 * (grid * block) as usize]];
        let pointer = Parameter::new(String::new(), String::new(), 8, Role::Pointer { element: None });
        let mut signature = Signature::default();
        (signature.name, signature.parameters) = ("all".to_owned(), vec![pointer; memory.len()]);
        let empty = vec![Value::Buffer(Buffer::zeros(Element::I8, &[0]).unwrap()); memory.len()];
        let mut bound = Bound::new(&signature, Launch::new("all", [grid, 1, 1], [block, 1, 1]), empty).unwrap();
        bound.memory = memory;
        bound
    }

    /// Compares what `run` leaves with what the interpreter does.
    fn compare(&self, place: &str, (grid, block): (u32, u32), gang_size: u32, run: impl FnOnce(&mut Bound)) {
        let (mut wanted, context) = (self.bind(grid, block, gang_size), Context::default());
        let mut got = wanted.clone();
        let options = kopt_interpreter::Options { gang_size, for_comparison: true, ..Default::default() };
        let mut module = context.parse(self.text.as_bytes(), "all").unwrap();
        let tolerances = module.edit(|top| kopt_interpreter::run(top, &mut wanted, options)).unwrap();
        run(&mut got);
        let place = format!("{place}, block {block}, {:?}", self.shape);
        assert!(got.memory[1..] == wanted.memory[1..], "the lanes do not meet again: {place}");

        let mut has_written = vec![false; self.operations.len()];
        for (row, (got, wanted)) in got.memory[0].chunks(ROW).zip(wanted.memory[0].chunks(ROW)).enumerate() {
            let number = row / ROUNDS % self.operations.len();
            has_written[number] |= wanted != [BLANK; ROW];
            if got == wanted {
                continue;
            }
            let element = self.operations[number].results.first().and_then(|name| name.parse().ok());
            let element = element.filter(|it: &Element| it.is_float()).unwrap_or(self.ty.element);
            let (size, real) = (element.size(), |bytes| element.decode(little_endian(bytes)));
            for (at, (got, wanted)) in (0..).step_by(size).zip(got.chunks(size).zip(wanted.chunks(size))) {
                let agrees = got == wanted
                    || element.is_float() && real(got).is_nan() && real(wanted).is_nan()
                    || match tolerances.bytes[0].get(&((row * ROW + at) as u64)) {
                        Some(Tolerance::Float { error, .. }) => (real(got) - real(wanted)).abs() <= *error,
                        tolerance => tolerance == Some(&Tolerance::Undefined),
                    };
                let (text, gang) = (&self.operations[number].text, row / ROUNDS / self.operations.len());
                assert!(agrees, "{text} gives {got:x?}, not {wanted:x?}, at byte {at} of gang {gang}: {place}");
            }
        }
        let idle = self.operations.iter().zip(has_written).find(|(_, has_written)| !has_written);
        // With one value for each block, an atomic may have nothing to change.
        assert!(self.shape.is_uniform || idle.is_none(), "{} never ran: {place}", idle.unwrap().0.text);
    }

    fn simulate(&self, chip: &str) {
        let (code, folder) = (self.compile(Pipeline::SpmdToPtx, chip), tempfile::tempdir().unwrap());
        fs::write(folder.path().join("all.ptx"), &code).unwrap();
        let mut ptxas = Command::new(Toolkit::new(None).ptxas().unwrap());
        assert!(ptxas.args(["-arch", chip, "-O0", "all.ptx"]).current_dir(&folder).status().unwrap().success());
        let module = ptx::Module::parse(str::from_utf8(&code).unwrap()).unwrap();
        for &block in if self.shape.diverges { &[45, 96][..] } else { &[96] } {
            self.compare(chip, (MASKS, block), 32, |bound| {
                sim::run(&module, &bound.launch, &bound.arguments, &mut bound.memory, Default::default()).unwrap();
            });
        }
    }

    fn run_on_host(&self) {
        let jit = llvm::Jit::load(&self.compile(Pipeline::SpmdToHost, "sm_75")).unwrap();
        self.compare(
            "host",
            (MASKS, if self.shape.diverges { 5 } else { 96 }),
            1,
            |Bound { launch, arguments, memory, .. }| {
                let launch = llvm::HostLaunch {
                    symbol: &host::entry_symbol(&launch.entry),
                    grid: launch.grid,
                    block: launch.block,
                    shared_bytes: 0,
                    threads: 0,
                    arguments: &|starts| {
                        arguments.iter().map(|argument| argument.bytes(|buffer| starts[buffer])).collect()
                    },
                };
                jit.launch(&launch, memory).unwrap();
            },
        );
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte))
}

/// A kernel that diverges holds the forms for full masks too. sm_75 lacks `redux.sync` and arithmetic on `bf16`.
fn check(ty: Type) {
    let trial = |diverges, is_uniform| Trial::new(ty, Shape { diverges, is_uniform }, table::operations(ty));
    trial(true, false).simulate("sm_90");
    trial(true, false).run_on_host();
    let is_thorough = env::var_os("KOPT_EVERY_SHAPE").is_some();
    let others = [
        ("sm_75", true, false, "i32"),
        ("sm_75", false, false, "bf16"),
        ("sm_90", true, true, "i8"),
        ("sm_90", false, true, "f32"),
    ];
    for (chip, diverges, is_uniform, usual_type) in others {
        if ty.name == usual_type || is_thorough {
            trial(diverges, is_uniform).simulate(chip);
        }
    }
    let arithmetic = Trial::new(ty, Shape { diverges: false, is_uniform: false }, table::arithmetic(ty));
    if !arithmetic.operations.is_empty() {
        let chips: &[_] = if is_thorough { &["sm_75", "sm_80", "sm_90", "sm_120"] } else { &["sm_75"] };
        chips.iter().for_each(|chip| arithmetic.simulate(chip));
        arithmetic.run_on_host();
    }
}

macro_rules! tests {
    ($($test:ident $name:literal $element:ident,)*) => {$(
        #[test]
        fn $test() {
            check(Type { name: $name, element: Element::$element });
        }
    )*};
}

tests! {
    i1 "i1" Bool,
    i8 "i8" I8,
    i16 "i16" I16,
    i32 "i32" I32,
    i64 "i64" I64,
    f16 "f16" F16,
    bf16 "bf16" BF16,
    f32 "f32" F32,
    f64 "f64" F64,
    pointer "!spmd.ptr<global>" I64,
    three_bytes "vector<3xi8>" I8,
    two_halves "vector<2xf16>" F16,
}
