//! Input beyond each limit is refused with its cause, and input just inside compiles.

use std::fmt::Write;

use kopt::{Language, Options, Pipeline, Source};

const KERNEL: &str = "func.func @k(%p: !spmd.ptr<global>, %x: i32, %c: i1) attributes {spmd.kernel} {\n";
const STORE: &str = "spmd.store %p, %x : !spmd.ptr<global>, i32\n";
const TRIPLE: &str = "target triple = \"nvptx64-nvidia-cuda\"\n";

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).fold(String::new(), |mut text, number| {
        writeln!(text, "{}", line(number)).unwrap();
        text
    })
}

fn compile(text: &str, language: Language) -> kopt::Compilation {
    let mut options = Options::default();
    options.pipeline = Pipeline::SpmdToSimt;
    kopt::compile(&Source::text(text, language), &options)
}

#[track_caller]
fn refuses(text: &str, language: Language, cause: &str) {
    let compilation = compile(text, language);
    let messages: Vec<_> = compilation.diagnostics.iter().map(|diagnostic| &diagnostic.message).collect();
    assert!(compilation.output.is_none() && messages.iter().any(|message| message.contains(cause)), "{messages:?}");
}

fn nested_branches(depth: usize) -> String {
    format!("{KERNEL}{}{STORE}{}return }}", "scf.if %c {\n".repeat(depth), "}\n".repeat(depth))
}

fn with_attribute(attribute: &str) -> String {
    format!("module attributes {{a.b = {attribute}}} {{}}")
}

#[test]
fn nesting() {
    assert!(compile(&nested_branches(200), Language::Mlir).output.is_some());
    refuses(&nested_branches(1100), Language::Mlir, "branches and loops nest more than 1024 deep");
    refuses(&nested_branches(100_000), Language::Mlir, "brackets nest more than");
    refuses(&with_attribute(&"[".repeat(3_000_000)), Language::Mlir, "brackets nest more than");
    refuses(&format!("{TRIPLE}%t = type {}", "{".repeat(3_000_000)), Language::Llvm, "brackets nest more than");
}

#[test]
fn brackets_in_strings_and_comments_do_not_count() {
    let many = "([{<".repeat(5000);
    let text = format!("// {many}\n{}", with_attribute(&format!("\"\\\"{many}\"")));
    assert!(compile(&text, Language::Mlir).output.is_some());
}

#[test]
fn affine_expressions() {
    for body in [format!("d0{}", " + d0 mod 3".repeat(300_000)), format!("{}d0", "-".repeat(3_000_000))] {
        refuses(&with_attribute(&format!("affine_map<(d0) -> ({body})>")), Language::Mlir, "operators");
    }
}

#[test]
fn aliases() {
    let doubling = lines(60, |n| format!("#a{n} = [#a{0}, #a{0}]", n - 1));
    refuses(&format!("#a0 = 1\n{doubling}{}", with_attribute("#a60")), Language::Mlir, "stands for more than");
    let chain = lines(5000, |n| format!("%t{n} = type {{ %t{} }}", n - 1));
    refuses(&format!("{TRIPLE}%t0 = type {{ i32 }}\n{chain}"), Language::Llvm, "brackets nest more than");
}

#[test]
fn inlining() {
    let call = |n: usize| format!("call @f{n}(%p, %x) : (!spmd.ptr<global>, i32) -> ()\n");
    let function =
        |n, body: String| format!("func.func private @f{n}(%p: !spmd.ptr<global>, %x: i32) {{ {body} return }}");
    let functions = function(0, STORE.to_owned()) + &lines(40, |n| function(n, call(n - 1).repeat(2)));
    refuses(&format!("{functions}{KERNEL}{}return }}", call(40)), Language::Mlir, "when inlined");

    let functions = lines(40, |n| {
        format!("__attribute__((always_inline)) void f{n}(global int *p) {{ f{0}(p); f{0}(p); }}", n - 1)
    });
    let text = format!("void f0(global int *p) {{ ++*p; }}\n{functions}kernel void k(global int *p) {{ f40(p); }}");
    refuses(&text, Language::OpenCl, "inlining the calls of 'f");
}

#[test]
fn what_upstream_would_crash_on() {
    refuses(
        &format!("{KERNEL}%y = arith.addi %x#2147483648, %x : i32\nreturn }}"),
        Language::Mlir,
        "this many results",
    );
    refuses(&with_attribute("array<index: 8>"), Language::Mlir, "needs an integer or float type");
    let wide = format!("{KERNEL}%v = vector.from_elements %x : vector<65536x65536xi32>\nreturn }}");
    refuses(&wide, Language::Mlir, "too many lanes");
    let layout = "attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>}";
    let nested = format!("module {layout} {{ gpu.module @m {} {{}} }}", layout.replace("32", "64"));
    refuses(&nested, Language::Mlir, "cannot join this data layout");
    let launch = "module attributes {gpu.container_module} {
      func.func @host(%n: index) {
        gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
          gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
          gpu.terminator
        }
        return
      }
      gpu.module @m { gpu.func @k() kernel { gpu.return } }
    }";
    refuses(launch, Language::Mlir, "cannot launch another");
}

#[test]
fn sizes() {
    refuses(&" ".repeat(65 << 20), Language::Mlir, "larger than 64 MB");
    let kernel = |body: &str| format!("{KERNEL}{body}\nreturn }}");
    refuses(&kernel("%a = spmd.alloca 600000 align 4 : !spmd.ptr<private>"), Language::Mlir, "private array has");
    refuses(&kernel("%a = arith.extsi %x : i32 to i100000"), Language::Mlir, "100000 bits");
    refuses(&format!("spmd.global global @g size 100000000000 align 4\n{}", kernel("")), Language::Mlir, "object has");
}
