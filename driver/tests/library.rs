//! The library as a host uses it: reused, on threads, in the host's own context, with the host's passes and rules.

use std::thread;

use kopt::{
    Compiler, Language, Options, Pipeline, RewriteRule, Source,
    mlir::{
        self,
        melior::{
            Context,
            ir::{Attribute, BlockLike, Location, Module, operation::OperationMutLike, r#type::IntegerType},
            pass::PassManager,
            utility::parse_pass_pipeline,
        },
        spmd,
    },
    runtime::{Argument, Launch, ptx, sim},
};

const SOFTMAX: &str = include_str!("../../examples/softmax.mlir");
const SUM: &str = include_str!("../../examples/sum_positive.mlir");

/// A kernel that replaces the `i32` at its pointer, `%x`, by the `%y` of `body`.
fn kernel(body: &str) -> String {
    format!(
        "func.func @k(%p: !spmd.ptr<global>) attributes {{spmd.kernel}} {{
           %x = spmd.load %p : !spmd.ptr<global> -> i32
           {body}
           spmd.store %p, %y : !spmd.ptr<global>, i32
           return
         }}"
    )
}

fn compiled(compiler: &Compiler, text: &str, options: &Options) -> Result<String, String> {
    let compilation = compiler.compile(&Source::text(text, Language::Mlir), options).accepted();
    Ok(compilation.map_err(|refusal| refusal.to_string())?.ptx().unwrap().to_owned())
}

fn run(text: &str, x: i32) -> i32 {
    let (module, mut buffers) = (ptx::Module::parse(text).unwrap(), [x.to_le_bytes().to_vec()]);
    let (launch, pointer) = (Launch::new("k", [1; 3], [1; 3]), Argument::Pointer { buffer: 0, offset: 0 });
    sim::run(&module, &launch, &[pointer], &mut buffers, sim::Options::default()).unwrap();
    i32::from_le_bytes(buffers[0][..].try_into().unwrap())
}

#[test]
fn history_and_threads_change_no_result() {
    let named_struct = |body| format!("module attributes {{host.type = !llvm.struct<\"s\", ({body})>}} {{}}");
    // LLVM has no instruction for this, and by default would end the process.
    let fatal = "llvm.func @k(%x: f64, %p: !llvm.ptr) attributes {nvvm.kernel} {
        %y = llvm.intr.sin(%x) : (f64) -> f64
        llvm.store %y, %p : f64, !llvm.ptr
        llvm.return
    }";
    let texts = [SOFTMAX, "nonsense", &named_struct("i32"), fatal, &named_struct("f32"), SUM, &kernel("")];
    let jobs: Vec<_> = (texts.iter().flat_map(|text| ["sm_75", "sm_90"].map(|chip| (text, chip))))
        .map(|(text, chip)| {
            let mut options = Options::default();
            options.chip = chip.parse().ok();
            let alone = compiled(&Compiler::new(), text, &options);
            (text, options, alone)
        })
        .collect();
    let accepted: Vec<_> = jobs.iter().step_by(2).map(|(.., alone)| alone.is_ok()).collect();
    assert_eq!(accepted, [true, false, true, false, true, true, false]);

    let compiler = Compiler::new();
    thread::scope(|scope| {
        for start in [0, 3, 8] {
            let turn = jobs.iter().cycle().skip(start).take(jobs.len());
            let compiler = &compiler;
            // The caller's own stack may be small.
            let worker = thread::Builder::new().stack_size(64 << 10).spawn_scoped(scope, move || {
                turn.for_each(|(text, options, alone)| assert_eq!(&compiled(compiler, text, options), alone));
            });
            worker.unwrap();
        }
    });
}

#[test]
fn a_module_is_compiled_as_its_text_is() {
    let context = Context::new();
    mlir::register(&context);
    let (mut module, options) = (Module::parse(&context, SOFTMAX).unwrap(), Options::default());
    let expected = compiled(&Compiler::new(), SOFTMAX, &options).unwrap();
    assert_eq!(kopt::compile(&Source::module(&module), &options).ptx(), Some(&*expected));
    assert_eq!(mlir::compile_in_place(&mut module, &options).ptx(), Some(&*expected));
}

#[test]
fn an_invalid_module_is_refused_at_the_hosts_location() {
    let context = Context::new();
    mlir::register(&context);
    let (mut module, at) = (Module::new(Location::unknown(&context)), Location::new(&context, "host.dsl", 7, 3));
    let (byte, axis) = (IntegerType::new(&context, 8).into(), spmd::keyword(&context, spmd::Axis::Y));
    module.body().append_operation(spmd::global_id(&context, byte, axis, at).into());
    let options = Options::default();
    for compilation in
        [kopt::compile(&Source::module(&module), &options), mlir::compile_in_place(&mut module, &options)]
    {
        let message = compilation.accepted().unwrap_err().to_string();
        assert!(message.starts_with("host.dsl:7:3: error: 'spmd.global_id'"), "{message}");
    }
}

#[test]
fn kopts_passes_run_in_a_hosts_manager() {
    let context = Context::new();
    mlir::register(&context);
    let mut module = Module::parse(&context, &kernel("%y = arith.subi %x, %x : i32")).unwrap();
    let manager = PassManager::new(&context);
    parse_pass_pipeline(manager.as_operation_pass_manager(), "builtin.module(spmd-saturate,cse)").unwrap();
    manager.run(&mut module).unwrap();
    assert!(!module.as_operation().to_string().contains("arith.subi"));
}

#[test]
fn a_hosts_pass_joins_the_pipeline() {
    mlir::register_pass("require-one-thread", |context, module| {
        let size = Attribute::parse(context, "array<i32: 1, 1, 1>").unwrap();
        module.body().first_operation_mut().ok_or("there is no kernel")?.set_attribute("spmd.block_size", size);
        Ok(())
    })
    .unwrap();
    assert!(mlir::register_pass("cse", |_, _| Ok(())).is_err());

    let with = |stage, passes: &str| {
        let mut options = Options::default();
        options.passes_after.push((stage, passes.to_owned()));
        compiled(&Compiler::new(), &kernel("%y = arith.muli %x, %x : i32"), &options)
    };
    assert!(with(Pipeline::Import, "require-one-thread,cse").unwrap().contains(".reqntid 1"));
    assert!(with(Pipeline::SpmdOpt, "no-such-pass").unwrap_err().contains("there is no pass 'no-such-pass'"));
    assert!(with(Pipeline::SpmdToPtx, "cse").unwrap_err().contains("no pass can follow"));
}

#[test]
fn a_hosts_rule_applies_to_its_own_compilation_only() {
    // It is wrong, so that the value tells whether it applied.
    let (text, compiler) = (kernel("%y = arith.muli %x, %x : i32"), Compiler::new());
    let mut options = Options::default();
    options.rules.push("unsquare: (muli ?x ?x) => ?x".parse().unwrap());
    assert_eq!(run(&compiled(&compiler, &text, &options).unwrap(), 5), 5);
    assert_eq!(run(&compiled(&compiler, &text, &Options::default()).unwrap(), 5), 25);
}

#[test]
fn malformed_rules_are_refused() {
    for (text, cause) in [
        ("(addi ?a ?b) => ?a", "is no rule"),
        ("r: (addi ?a ?b) => ?a\"}", "is no rule"),
        ("r: (addi ?a ?b => ?a", "is no expression"),
        ("r: ?a => ?a", "cannot use '?a'"),
        ("r: (addi ?a) => ?a", "takes 2 operands"),
        ("r: (addi ?a ?b) => ?c", "?c is not on the left"),
        ("r: (addi ?a ?b) => (divsi ?a ?b)", "cannot use 'divsi'"),
        ("r: (addi ?a ?b) => (addf ?a ?b)", "mixes integers and floats"),
        ("r: (addi ?a 0.5) => ?a", "'0.5' is no integer"),
        ("r: (addf.nsw ?a ?b) => ?a", "has no flag"),
        ("r: (addf ?a ?b) => ?a if quick", "'quick' is no fast-math flag"),
    ] {
        let problem = text.parse::<RewriteRule>().unwrap_err();
        assert!(problem.contains(cause), "{text}: {problem}");
    }
}
