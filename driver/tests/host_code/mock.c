// Stands in for MLIR's CUDA runtime, and prints each launch. Each line of the input is the arguments of launch_all.

#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { SIDES = 6, PARAMETERS = 15 };

typedef int64_t word;
#define MATRIX word, word, word, word, word, word, word
void launch_all(word, word, word, word, word, word, MATRIX, MATRIX, int32_t);

static word given[SIDES + PARAMETERS];
static int streams, unfinished;

void *mgpuModuleLoadJIT(void *ptx, int level) { return ptx; }
void mgpuModuleUnload(void *ptx) {}

void *mgpuModuleGetFunction(void *ptx, char *name) {
  char heading[128];
  snprintf(heading, sizeof heading, ".entry %s(", name);
  assert(strstr(ptx, heading));
  return name;
}

void *mgpuStreamCreate(void) {
  streams++;
  return &streams;
}

void mgpuStreamSynchronize(void *stream) { unfinished = 0; }
void mgpuStreamDestroy(void *stream) { streams--; }

void mgpuLaunchKernel(char *name, word gx, word gy, word gz, word bx, word by, word bz, int32_t shared, void *stream,
                      void **parameters, void **extra, word count) {
  assert(stream == &streams && streams == 1 && unfinished++ == 0 && count == PARAMETERS);
  for (int i = 0; i < PARAMETERS; i++)
    assert(memcmp(parameters[i], &given[SIDES + i], i == PARAMETERS - 1 ? sizeof(int32_t) : sizeof(word)) == 0);
  printf("%s [%ld, %ld, %ld] [%ld, %ld, %ld] %d\n", name, gx, gy, gz, bx, by, bz, shared);
}

int main(void) {
  for (word *g = given;;) {
    for (int i = 0; i < SIDES + PARAMETERS; i++)
      if (scanf("%ld", &g[i]) != 1)
        return 0;
    launch_all(g[0], g[1], g[2], g[3], g[4], g[5], g[6], g[7], g[8], g[9], g[10], g[11], g[12], g[13], g[14], g[15],
               g[16], g[17], g[18], g[19], g[20]);
    assert(streams == 0 && unfinished == 0);
  }
}
