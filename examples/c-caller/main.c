/* Compiles a kernel, asks its plan which entry to launch, and prints the PTX.
 *
 *   cc main.c -I KOPT/include -L KOPT/lib -lkopt_c -lkopt_plan */

#include <kopt.h>
#include <kopt_plan.h>
#include <stdio.h>
#include <string.h>

static const char source[] = "kernel void scale(global float *x) { x[get_global_id(0)] *= FACTOR; }";

static int choose(const char *json, uint64_t address) {
  char error[256];
  kopt_plan *plan = kopt_plan_parse(json, strlen(json), error, sizeof error);
  if (!plan) {
    fprintf(stderr, "%s\n", error);
    return 1;
  }
  kopt_launch general = {"scale", {16, 1, 1}, {256, 1, 1}, 0};
  kopt_parameter x = {KOPT_BUFFER, address, 4096 * sizeof(float)};
  kopt_launch launch = kopt_plan_choose(plan, general, &x, 1, 0);
  /* cuModuleGetFunction and cuLaunchKernel would take it from here. */
  printf("// at %#x: %s on %u blocks\n", (unsigned)address, launch.entry, launch.grid[0]);
  kopt_plan_destroy(plan);
  return 0;
}

int main(void) {
  kopt_compiler *compiler = kopt_compiler_create();
  const char *options[] = {"--chip=sm_90", "--plan", "-DFACTOR=2.5f"};
  kopt_result *result;
  int failed = kopt_compile(compiler, KOPT_OPENCL, source, strlen(source), "scale.cl", options, 3, &result) != KOPT_OK;
  fputs(kopt_result_log(result), stderr);
  if (!failed) {
    failed = choose(kopt_result_plan(result), 0x1000) || choose(kopt_result_plan(result), 0x1004);
    fputs(kopt_result_output(result, NULL), stdout);
  }
  kopt_result_destroy(result);
  kopt_compiler_destroy(compiler);
  return failed;
}
