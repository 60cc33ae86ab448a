//! clang in this process: its limits, its headers in memory, and that precompiling changes no result.

use std::{fs, path::Path, thread};

use kopt::{Compilation, Language, Options, Pipeline, Source};

const STORE_N: &str = "__global__ void k(int *x) { *x = N; }";

fn options(arguments: &[&str]) -> Options {
    let mut options = Options::default();
    options.pipeline = Pipeline::Import;
    options.locations = true;
    options.clang_arguments = arguments.iter().map(Into::into).collect();
    options
}

fn cuda(text: &str, options: &Options) -> Compilation {
    kopt::compile(&Source::text(text, Language::Cuda), options)
}

#[track_caller]
fn output(compilation: Compilation) -> String {
    String::from_utf8(compilation.accepted().unwrap().output.unwrap()).unwrap()
}

/// Asserts that the text is refused at this line.
#[track_caller]
fn refuses(text: &str, language: Language, line: usize, cause: &str) {
    let refusal = kopt::compile(&Source::text(text, language), &options(&[])).accepted().unwrap_err();
    let found = refusal.diagnostics.iter().find(|it| it.message.contains(cause));
    assert_eq!(found.and_then(|it| Some(it.place.as_ref()?.line)), Some(line), "{refusal}");
}

/// 41 lines, whose last has 2⁴⁰ copies of `seed`.
fn doubling(seed: &str) -> String {
    let steps: String = (1..40).map(|step| format!("#define A{step} A{0} A{0}\n", step - 1)).collect();
    format!("#define A0 {seed}\n{steps}kernel void k(global int *x) {{ *x = A39 A39 1; }}")
}

#[test]
fn runaway_macros_are_refused() {
    let nested = |start: &str| format!("{start}\nint {}a{};", "D(".repeat(40), ")".repeat(40));
    let in_opencl = |text: &str, line, cause| refuses(text, Language::OpenCl, line, cause);
    in_opencl(&doubling(""), 41, "tokens to expand");
    in_opencl(&doubling("1 +"), 41, "operators deep");
    in_opencl(&nested("#define D(x) x x"), 2, "tokens to expand");
    in_opencl(&nested("#define P(x) x##x\n#define D(x) P(x)"), 3, "tokens to expand");
    in_opencl(&format!("kernel void k() {{ {}; }}", "do ".repeat(300_000)), 1, "MB of stack");
    in_opencl("constant int a[1 << 30] = {[0 ...(1 << 30) - 1] = 1};", 1, "MB of memory");
    in_opencl("#include \"/dev/zero\"", 1, "cannot open file");
    in_opencl("#pragma clang __debug crash", 1, "not supported");

    let mut options = options(&[]);
    options.headers.push(("a.h".into(), "#if __INCLUDE_LEVEL__ < 40\n#include <a.h>\n#include <a.h>\n#endif".into()));
    let refusal = kopt::compile(&Source::text("#include <a.h>", Language::OpenCl), &options).accepted().unwrap_err();
    assert!(refusal.to_string().contains("includes files more than"), "{refusal}");
}

#[test]
fn runaway_templates_are_refused() {
    let tree = "template <int D, long M> struct F { enum { v = F<D - 1, 2 * M>::v + F<D - 1, 2 * M + 1>::v }; };
        template <long M> struct F<0, M> { enum { v = 1 }; };
        int a = F<40, 0>::v;";
    refuses(tree, Language::Cuda, 3, "instantiates one template more than");
    let pack = "template <class... A> struct L { typedef typename L<A..., A...>::t t; };\nL<int>::t a;";
    refuses(pack, Language::Cuda, 2, "a template has more than");
    let name = "template <class, class> struct P; template <class A> struct X { typedef typename X<P<A, A>>::t t; };
        X<int>::t a;";
    refuses(name, Language::Cuda, 2, "MB to spell");
    assert!(output(cuda(STORE_N, &options(&["-DN=1234"]))).contains("1234"));
}

#[test]
fn long_lists_are_not_deep() {
    let (items, functions) = ("-1, ".repeat(40_000), "void f(global int *); ".repeat(40_000));
    let text = format!("constant int a[] = {{ {items} }}; {functions} kernel void k(global int *x) {{ *x = a[*x]; }}");
    output(kopt::compile(&Source::text(text, Language::OpenCl), &options(&[])));
}

#[test]
fn precompiling_changes_no_result() {
    let halves = "// Halves.\n#include <cuda_fp16.h>\n__global__ void k(T *x) { assert(*x > T(0)); *x = *x * T(N); }";
    let cases: [(&str, &[&str]); 8] = [
        ("__global__ void k(int *x) { int y[] = {x[1] * 0.5}; x[0] == 1; *x = y[0]; }", &[]),
        ("#warning mind\n__global__ void k() {}", &[]),
        ("#pragma clang diagnostic warning \"-Wunused-variable\"\n__global__ void k() { int y; }", &[]),
        (halves, &["-DT=half", "-DN=3"]),
        (halves, &["-DT=float", "-DN=4", "-DNDEBUG"]),
        (halves, &["-DT=half", "-DN=3", "-D__CUDA_NO_HALF_OPERATORS__"]),
        ("#include <cuda_fp16.h>\n__global__ void k(half *x) { *x = __hadd(*x); }", &[]),
        ("__global__ void k(float *x) { auto t = threadIdx; x[t.x] = std::max(*x, sqrtf(x[1])); }", &[]),
    ];
    let clang = Path::new(option_env!("MLIR_SYS_220_PREFIX").unwrap_or("/usr/lib/llvm-22")).join("bin/clang");
    thread::scope(|scope| {
        for (text, arguments) in cases {
            let mut apart = options(arguments);
            apart.clang = Some(clang.clone());
            scope.spawn(move || {
                let (ours, theirs) = (cuda(text, &options(arguments)), cuda(text, &apart));
                let messages =
                    |it: &Compilation| it.diagnostics.iter().map(|it| it.message.clone()).collect::<Vec<_>>();
                assert_eq!(messages(&ours), messages(&theirs));
                // The command names the module after its argument.
                let text =
                    |it: Compilation| Some(String::from_utf8(it.output?).unwrap().replace("\"-\"", "\"<stdin>\""));
                assert_eq!(text(ours), text(theirs));
            });
        }
    });
}

#[test]
fn a_precompiled_header_is_not_used_once_it_is_changed_or_hidden() {
    let folder = tempfile::tempdir().unwrap();
    let [system, own] = ["system", "own"].map(|name| folder.path().join(name));
    let options = options(&["-isystem", system.to_str().unwrap(), "-I", own.to_str().unwrap()]);
    let source = Source::text("#include <n.h>\nkernel void k(global int *x) { *x = N; }", Language::OpenCl);
    for (folder, number) in [(&system, "1001"), (&system, "1002"), (&own, "1003")] {
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("n.h"), format!("#define N {number}")).unwrap();
        assert!(output(kopt::compile(&source, &options)).contains(number));
    }
}

#[test]
fn plain_kernels_need_no_headers_of_the_machine() {
    let text = "#include <cuda_bf16.h>\n#include <cstdint>\n#include <limits>
        int main() { printf(\"%f\", sqrt(M_PI)); }
        __global__ void k(nv_bfloat16 *x, std::uint8_t *y) {
            float most = isnan(float(*x)) ? -INFINITY : std::numeric_limits<float>::max();
            *x = fminf(expf(*x), most) + std::abs(y[1] - 3) + std::numeric_limits<short>::min();
        }";
    let [mut with, mut without] = [options(&[]), options(&["-nostdlibinc"])];
    (with.pipeline, without.pipeline) = (Pipeline::SpmdToPtx, Pipeline::SpmdToPtx);
    assert_eq!(output(cuda(text, &without)), output(cuda(text, &with)));
    assert!(cuda("#include <vector>", &without).accepted().unwrap_err().to_string().contains("install g++"));
    assert!(!cuda("#include <absent>", &with).accepted().unwrap_err().to_string().contains("install g++"));
}

#[test]
fn headers_come_from_memory() {
    let mut options = options(&[]);
    let headers = [("lib/a.h", "#pragma once\n#include \"../n.h\"\nstruct A {};"), ("n.h", "#define N 1234\n")];
    options.headers = headers.map(|(name, text)| (name.into(), text.into())).into();
    assert!(output(cuda(&format!("#include <lib/a.h>\n#include \"lib/a.h\"\n{STORE_N}"), &options)).contains("1234"));

    options.headers[1].1 += "wrong";
    let refusal = cuda("#include \"n.h\"\nint a;", &options).accepted().unwrap_err();
    assert!(refusal.to_string().contains("n.h:2:1: error: unknown type name 'wrong'"), "{refusal}");
    options.headers[1].0 = "/n.h".into();
    assert!(cuda("", &options).accepted().unwrap_err().to_string().contains("needs a relative name"));
}
