//! Whole error messages, as the user sees them. `INSTA_UPDATE=always cargo test` accepts changes.

use std::{fs, process::Command};

/// What kopt says as it refuses a file with these contents.
fn refusal(name: &str, text: &str, flags: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_kopt"));
    let output = command.arg(name).args(flags).env("TMPDIR", folder.path()).current_dir(&folder).output().unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0), "{messages}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "a refusal left a file");
    messages
}

macro_rules! refusals {
    ($($test:ident: $name:literal $($flag:literal)*, $text:expr;)*) => {$(
        #[test]
        fn $test() {
            insta::with_settings!({ omit_expression => true }, {
                insta::assert_snapshot!(refusal($name, $text, &[$($flag),*]));
            });
        }
    )*};
}

refusals! {
    opencl_syntax: "k.cl", "kernel void k(global int *p) {\n  *p = 1\n}\n";
    unsupported_built_in: "k.cl", "kernel void k(global int *p) {\n\t/* é */ *p = printf(\"%*d\", *p, 1);\n}\n";
    function_without_body: "k.cl", "int helper(int);\nkernel void k(global int *p) {\n  *p = helper(*p);\n}\n";
    recursion: "k.cl" "-cl-std=CL2.0", "int odd(int);\nint even(int n) { return n ? odd(n - 1) + n : 1; }\n\
        int odd(int n) { return n ? sub_group_reduce_add(even(n - 1)) : 0; }\nkernel void k(global int *p) { *p = even(*p); }\n";
    too_much_shared_memory: "k.cl", "kernel void k(global int *p) {\n  local int tile[20000];\n  *p = tile[*p];\n}\n";
    too_many_parameter_bytes: "k.cl", "typedef struct { int many[9000]; } Large;\nkernel void k(Large large) {}\n";
    kernel_name: "k.cl", "kernel void größe() {}\n";
    missing_libdevice: "k.cl" "--cuda-home=nowhere", "kernel void k(global float *p) {\n  *p = exp(*p);\n}\n";
    mlir_syntax: "k.mlir", "func.func @k() attributes {spmd.kernel} {\n  %id = spmd.thread_id w : i32\n  return\n}\n";
    unsupported_spmd_operation: "k.mlir",
        "func.func @k(%x: i32) attributes {spmd.kernel} {\n  vector.print %x : i32\n  return\n}\n";
    unsupported_gpu_operation: "k.mlir",
        "gpu.module @m {\n  gpu.func @k() kernel {\n    gpu.wait\n    gpu.return\n  }\n}\n";
    unsupported_type: "k.mlir",
        "gpu.module @m {\n  gpu.func @k(%m: memref<4xf6E3M2FN>) kernel {\n    gpu.return\n  }\n}\n";
    dynamic_bare_pointer: "k.mlir" "--bare-ptr",
        "gpu.module @m {\n  gpu.func @k(%m: memref<?xf32>) kernel {\n    gpu.return\n  }\n}\n";
    unknown_module: "k.mlir" "--module=third", "gpu.module @first {}\ngpu.module @second {}\n";
    spmd_recursion: "k.mlir", "func.func @again() {\n  spmd.barrier gang\n  call @again() : () -> ()\n  return\n}\n\
        func.func @k() attributes {spmd.kernel} {\n  call @again() : () -> ()\n  return\n}\n";
    instruction_too_new: "k.mlir" "--chip=sm_75",
        "func.func @k(%x: i32) attributes {simt.kernel} {\n  %sum = simt.redux add[%x] %x\n  return\n}\n";
    llvm_syntax: "k.ll", "define void @k() {\n  ret i32 %x\n}\n";
    llvm_without_lines: "k.ll", "target triple = \"nvptx64\"\ndefine ptx_kernel void @k() {\n  call void @absent()\n  ret void\n}\n\
        declare void @absent()\n";
    llvm_target: "k.ll", "target triple = \"x86_64-pc-linux-gnu\"\n";
}
