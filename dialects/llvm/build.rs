//! Compiles what kopt needs of LLVM that its C API lacks.

fn main() {
    println!("cargo::rerun-if-changed=cpp");
    let sources = [
        "bridge",
        "calls",
        "chains",
        "codegen",
        "convergence",
        "guard",
        "idioms",
        "normalize",
        "opaque",
        "opencl",
        "read",
        "strides",
    ]
    .map(|name| format!("cpp/{name}.cpp"));
    let flags = kopt_preflight::CXX_FLAGS.split('\t');
    cc::Build::new().cpp(true).flags(flags).warnings(false).files(sources).compile("kopt-llvm");
}
