/* The C libraries' contracts: failures, null arguments, bytecode, threads, and another LLVM in the process.
 * Its arguments are files of MLIR bytecode and LLVM bitcode. It prints nothing unless a check fails. */

#undef NDEBUG
#define _POSIX_C_SOURCE 200809L
#include <assert.h>
#include <kopt.h>
#include <kopt_plan.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A host's own LLVM. If the library called it in place of its own, the test would end here. */
void *LLVMContextCreate(void) { abort(); }
void *mlirContextCreateWithRegistry(void) { abort(); }

static const char kernel[] = "func.func @k(%p: !spmd.ptr<global>) attributes {spmd.kernel} {\n"
                             "  %i = spmd.global_id x : i32\n"
                             "  spmd.store %p, %i : !spmd.ptr<global>, i32\n"
                             "  return\n}\n";

static kopt_compiler *compiler;

static kopt_result *expect(kopt_status status, kopt_language language, const char *source, const char *option) {
  kopt_result *result;
  assert(kopt_compile(compiler, language, source, strlen(source), "a \"b\".txt", &option, !!option, &result) == status);
  assert(!kopt_result_output(result, NULL) == (status != KOPT_OK));
  return result;
}

static void logs(kopt_result *result, const char *text) {
  assert(strstr(kopt_result_log(result), text));
  kopt_result_destroy(result);
}

static void fails_at(kopt_language language, const char *source, size_t line) {
  kopt_result *result = expect(KOPT_REFUSED, language, source, NULL);
  const kopt_diagnostic *first = kopt_result_diagnostic(result, 0);
  assert(first->severity == KOPT_ERROR && first->line == line && !strcmp(first->file, "a \"b\".txt"));
  assert(!kopt_result_diagnostic(result, 100) && !kopt_result_signatures(result));
  logs(result, first->message);
}

static void *compiles_alike(void *expected) {
  for (int round = 0; round < 5; round++) {
    kopt_result *result = expect(KOPT_OK, KOPT_MLIR, kernel, NULL);
    assert(!strcmp(kopt_result_output(result, NULL), expected));
    kopt_result_destroy(result);
  }
  return NULL;
}

static void refuses_bad_arguments(void) {
  logs(expect(KOPT_BAD_ARGUMENT, KOPT_MLIR, kernel, "--chip=sm_1"), "sm_1");
  logs(expect(KOPT_BAD_ARGUMENT, KOPT_MLIR, kernel, "--help"), "--help");
  logs(expect(KOPT_BAD_ARGUMENT, (kopt_language)4, kernel, NULL), "no kopt_language");
  kopt_result *result;
  assert(kopt_compile(NULL, KOPT_MLIR, kernel, 1, NULL, NULL, 0, &result) == KOPT_BAD_ARGUMENT);
  logs(result, "compiler is null");
  assert(kopt_compile(compiler, KOPT_MLIR, NULL, 1, NULL, NULL, 0, &result) == KOPT_BAD_ARGUMENT);
  logs(result, "source is null");
  assert(kopt_compile(compiler, KOPT_MLIR, kernel, 1, NULL, NULL, 0, NULL) == KOPT_BAD_ARGUMENT);
  assert(!*kopt_result_log(NULL) && !kopt_result_plan(NULL) && !kopt_result_diagnostic(NULL, 0));
  kopt_result_destroy(NULL);
}

static void takes_a_header(void) {
  const char *source = "#include \"seven.h\"\nkernel void k(global int *p) { *p = SEVEN; }";
  kopt_result *result = expect(KOPT_OK, KOPT_OPENCL, source, "--header=seven.h=enum { SEVEN = 7777 };");
  assert(strstr(kopt_result_output(result, NULL), "7777"));
  kopt_result_destroy(result);
  logs(expect(KOPT_BAD_ARGUMENT, KOPT_OPENCL, source, "--header=seven.h"), "NAME=TEXT");
}

static char bytes[1 << 16];

static size_t read_bytes(const char *path) {
  FILE *file = fopen(path, "rb");
  size_t size = fread(bytes, 1, sizeof bytes, file);
  fclose(file);
  return size;
}

static void reads_bytecode(const char *path) {
  size_t size = read_bytes(path);
  const char *cubin = "--pipeline=spmd-to-cubin";
  kopt_result *result;
  assert(kopt_compile(compiler, KOPT_MLIR, bytes, size, NULL, &cubin, 1, &result) == KOPT_OK);
  const char *output = kopt_result_output(result, &size);
  assert(!memcmp(output, "\177ELF", 4) && size > strlen(output));
  kopt_result_destroy(result);
}

/* LLVM's own readers crash on the first of these, and print before they give up on the second. */
static void refuses_broken_modules(void) {
  logs(expect(KOPT_REFUSED, KOPT_LLVM, "define void @k() { ret void }\n!nvvm.annotations = !{!0}\n"
              "!0 = !{ptr @k, !\"kernel\", !\"no number\"}", NULL), "an invalid 'kernel'");
  logs(expect(KOPT_REFUSED, KOPT_LLVM, "define void @k() { %a = add i32 %b, 1\n%b = add i32 1, 1\nret void }\n"
              "!llvm.module.flags = !{!0}\n!0 = !{i32 2, !\"Debug Info Version\", i32 3}", NULL), "does not dominate");
}

/* A cut file is refused in process, and under isolation no changed byte harms the host. */
static void survives_damage(kopt_language language, const char *path) {
  size_t size = read_bytes(path);
  const char *isolate = "--isolate=kopt";
  kopt_result *result;
  assert(kopt_compile(compiler, language, bytes, size, NULL, &isolate, 1, &result) == KOPT_OK);
  kopt_result_destroy(result);
  assert(kopt_compile(compiler, language, bytes, size / 8 * 4, NULL, NULL, 0, &result) == KOPT_REFUSED);
  kopt_result_destroy(result);
  int refused = 0;
  for (size_t at = 16; at < size; at += size / 12) {
    bytes[at] ^= 0x5a;
    refused += kopt_compile(compiler, language, bytes, size, NULL, &isolate, 1, &result) == KOPT_REFUSED;
    kopt_result_destroy(result);
    bytes[at] ^= 0x5a;
  }
  assert(refused > 0);
}

static void follows_plans(void) {
  char error[12];
  assert(!kopt_plan_parse("[", 1, error, sizeof error) && !strcmp(error, "this is not"));
  assert(!kopt_plan_parse(NULL, 0, NULL, 0));
  const char *json = "{\"version\": 1, \"kernels\": [{\"name\": \"k\", \"entries\": [{\"name\": \"k2\", \"requires\": ["
                     "{\"kind\": \"disjoint\", \"parameters\": [0, 1]},"
                     "{\"kind\": \"equal\", \"parameter\": 2, \"value\": -1}],"
                     "\"axes\": [0, 1, 2], \"instances\": [2, 1, 1], \"regroup\": true}]}]}";
  kopt_plan *plan = kopt_plan_parse(json, strlen(json), NULL, 0);
  kopt_launch general = {"k", {8, 1, 1}, {64, 1, 1}, 48};
  kopt_parameter parameters[] = {{KOPT_BUFFER, 256, 16}, {KOPT_BUFFER, 272, 16}, {KOPT_INTEGER, (uint64_t)-1, 0}};
  kopt_launch chosen = kopt_plan_choose(plan, general, parameters, 3, 0);
  assert(!strcmp(chosen.entry, "k2") && chosen.grid[0] == 4 && chosen.shared_bytes == 48);
  assert(kopt_plan_choose(plan, general, parameters, 3, 132).entry == general.entry);
  assert(kopt_plan_choose(NULL, general, parameters, 3, 0).entry == general.entry);
  parameters[0].length = 0;
  assert(kopt_plan_choose(plan, general, parameters, 3, 0).entry == general.entry);
  kopt_plan_destroy(plan);
}

int main(int count, char **arguments) {
  assert(count == 3 && strchr(kopt_version(), '.'));
  /* The library never forks, and does not depend on waiting for what it spawns. */
  pthread_atfork(abort, NULL, NULL);
  signal(SIGCHLD, SIG_IGN);
  compiler = kopt_compiler_create();
  fails_at(KOPT_MLIR, "\nnonsense", 2);
  fails_at(KOPT_LLVM, "\n\nnonsense", 3);
  fails_at(KOPT_OPENCL, "kernel void k() {\n\n\n  nonsense;\n}", 4);
  logs(expect(KOPT_OK, KOPT_OPENCL, "kernel void k(global float *x) { *x = *x * x[1] + x[2]; }", "--remarks"), "fma");
  refuses_bad_arguments();
  takes_a_header();
  reads_bytecode(arguments[1]);
  refuses_broken_modules();
  survives_damage(KOPT_MLIR, arguments[1]);
  survives_damage(KOPT_LLVM, arguments[2]);
  follows_plans();

  kopt_result *first = expect(KOPT_OK, KOPT_MLIR, kernel, NULL);
  assert(strstr(kopt_result_signatures(first), "\"name\":\"k\"") && !kopt_result_plan(first));
  pthread_t threads[3];
  for (int index = 0; index < 3; index++)
    assert(!pthread_create(&threads[index], NULL, compiles_alike, (void *)kopt_result_output(first, NULL)));
  for (int index = 0; index < 3; index++)
    pthread_join(threads[index], NULL);
  kopt_compiler_destroy(compiler);
  assert(strstr(kopt_result_output(first, NULL), ".entry k("));
  kopt_result_destroy(first);
  return 0;
}
