// A stand-in for libcuda that enforces the rules which the driver API documents. It compiles no PTX: it knows the
// entries of kernels.ptx by name. A broken rule that the real driver would not report aborts the process.
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { OK, INVALID_VALUE, OUT_OF_MEMORY, NOT_INITIALIZED, NO_DEVICE = 100, INVALID_DEVICE, INVALID_CONTEXT = 201,
       INVALID_PTX = 218, NOT_FOUND = 500, NOT_READY = 600, ILLEGAL_ADDRESS = 700 };
enum { STATIC_SHARED = 1024, DEFAULT_SHARED = 48 << 10, MOST_SHARED = 99 << 10 };

static int started, retained, handles, fault, launches, finished;
static _Thread_local void *current;
typedef struct { const char *name; int threads, dynamic_shared; } Function;
typedef struct { Function functions[3]; } Module;

#define IN_CONTEXT if (!current) return INVALID_CONTEXT; if (fault) return fault

static int is(const char *scenario) { return !strcmp(getenv("MOCK_SCENARIO"), scenario); }
static void *acquire(size_t size) { handles++; return aligned_alloc(256, (size + 255) / 256 * 256); }
static int release(void *handle) { IN_CONTEXT; handles--; free(handle); return OK; }

int cuInit(unsigned flags) { started = !flags && !is("no_gpu"); return started ? OK : NO_DEVICE; }

int cuGetErrorString(int error, const char **text) {
  *text = error == NO_DEVICE ? "no CUDA-capable device is detected" : error == OUT_OF_MEMORY ? "out of memory"
        : error == ILLEGAL_ADDRESS ? "an illegal memory access was encountered" : "failure";
  return OK;
}

int cuDeviceGet(int *device, int ordinal) { *device = 7; return !started ? NOT_INITIALIZED : ordinal ? INVALID_DEVICE : OK; }
int cuDeviceGetName(char *name, int length, int device) { strncpy(name, "Mock GPU", length); return OK; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  static const int values[128] = {[1] = 1024, 1024, 1024, 64, INT32_MAX, 65535, 65535, DEFAULT_SHARED,
                                  [16] = 82, [75] = 8, 6, [97] = MOST_SHARED};
  *value = values[attribute];
  return device == 7 && *value ? OK : INVALID_VALUE;
}

int cuDevicePrimaryCtxRetain(void **context, int device) { retained++; *context = &retained; return OK; }
int cuDevicePrimaryCtxRelease_v2(int device) { assert(retained-- > 0 && (retained || fault || !handles)); return OK; }
int cuCtxSetCurrent(void *context) { assert(retained); current = context; return OK; }
int cuCtxSynchronize(void) { IN_CONTEXT; finished = launches; return OK; }

int cuMemAlloc_v2(void **address, size_t size) {
  IN_CONTEXT;
  if (!size || size > 1 << 20) return size ? OUT_OF_MEMORY : INVALID_VALUE;
  *address = acquire(size);
  return OK;
}

int cuMemFree_v2(void *address) { return release(address); }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { IN_CONTEXT; memcpy(to, from, size); return OK; }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { IN_CONTEXT; memcpy(to, from, size); return OK; }

int cuModuleLoadDataEx(Module **module, const char *text, unsigned count, int *options, void **values) {
  IN_CONTEXT;
  char *log = 0;
  size_t size = 0;
  for (unsigned i = 0; i < count; i++) {
    if (options[i] == 5) log = values[i];
    if (options[i] == 6) size = (size_t)values[i];
  }
  if (strncmp(text, ".version", 8) || strstr(text, "frobnicate")) {
    strncpy(log, "ptxas application ptx input, line 4; error   : Unknown instruction\n", size);
    return INVALID_PTX;
  }
  int dynamic = DEFAULT_SHARED - STATIC_SHARED;
  *module = acquire(sizeof(Module));
  **module = (Module){{{"echo", 1024, dynamic}, {"heavy", 256, dynamic}, {"stray", 1024, dynamic}}};
  return OK;
}

int cuModuleUnload(Module *module) { return release(module); }

int cuModuleGetFunction(Function **function, Module *module, const char *name) {
  IN_CONTEXT;
  for (*function = module->functions; *function < module->functions + 3; ++*function)
    if (!strcmp((*function)->name, name)) return OK;
  return NOT_FOUND;
}

int cuFuncGetAttribute(int *value, int attribute, Function *function) {
  IN_CONTEXT;
  *value = attribute == 0 ? function->threads : attribute == 4 ? 255 : attribute == 8 ? function->dynamic_shared : 0;
  return *value ? OK : INVALID_VALUE;
}

int cuFuncSetAttribute(Function *function, int attribute, int value) {
  IN_CONTEXT;
  if (attribute != 8 || value + STATIC_SHARED > MOST_SHARED) return INVALID_VALUE;
  function->dynamic_shared = value;
  return OK;
}

// An event holds the number of launches before it, and each launch takes 1.5 ms.
int cuEventCreate(int **event, unsigned flags) { IN_CONTEXT; assert(!(flags & 2)); *event = acquire(4); return OK; }
int cuEventRecord(int *event, void *stream) { IN_CONTEXT; *event = launches; return OK; }
int cuEventDestroy_v2(int *event) { return release(event); }
int cuEventElapsedTime(float *time, int *start, int *end) { *time = 1.5f * (*end - *start); return *end > finished ? NOT_READY : OK; }

int cuLaunchKernel(Function *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                   unsigned shared, void *stream, void **parameters, void **extra) {
  IN_CONTEXT;
  if (extra || shared > function->dynamic_shared || bx * by * bz > function->threads) return INVALID_VALUE;
  launches++;
  if (!strcmp(function->name, "stray")) fault = ILLEGAL_ADDRESS;
  if (!strcmp(function->name, "echo")) {
    uint32_t words[11] = {gx, gy, gz, bx, by, bz, shared, *(uint8_t *)parameters[0]};
    memcpy(words + 8, parameters[2], 12);
    memcpy(*(void **)parameters[1], words, sizeof words);
  }
  return OK;
}
