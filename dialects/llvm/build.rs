//! Compiles what kopt needs of LLVM that its C API lacks.

fn main() {
    println!("cargo::rerun-if-changed=cpp");
    let sources = [
        "back_ends",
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
    let all = cfg!(feature = "all-back-ends").then_some("-DKOPT_ALL_BACK_ENDS");
    cc::Build::new().cpp(true).flags(flags.chain(all)).warnings(false).files(sources).compile("kopt-llvm");
}
