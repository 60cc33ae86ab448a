// A libcuda.so.1 in front of the stand-in driver, to which it is linked. It adds a second GPU, streams and capture, and
// logs the calls that order, allocate or wait. Any function that it lacks is the stand-in's own.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef uintptr_t Handle;
enum { INVALID_VALUE = 1, INVALID_CONTEXT = 201, FIRST_CONTEXT = 100, CAPTURE_UNSUPPORTED = 900 };

#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

// The tests read and write these.
char spy_log[1 << 16];
Handle spy_capturing_stream;
uint64_t spy_address_on_second_gpu;
int spy_skips_launches;

static __thread Handle context;
static Handle event_streams[1 << 10];

static void note(const char *format, ...) {
  va_list values;
  va_start(values, format);
  size_t length = strlen(spy_log);
  vsnprintf(spy_log + length, sizeof spy_log - length, format, values);
  va_end(values);
}

int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, ordinal < 2 ? 0 : INVALID_VALUE; }
int cuDevicePrimaryCtxRetain(Handle *primary, int device) { return *primary = FIRST_CONTEXT + device, 0; }
int cuCtxSetCurrent(Handle new) { return NEXT(cuCtxSetCurrent)(context = new); }
int cuCtxGetCurrent(Handle *current) { return *current = context, 0; }
int cuCtxGetDevice(int *device) { return *device = context - FIRST_CONTEXT, context ? 0 : INVALID_CONTEXT; }

// The stand-in's buffers start at 2^44.
int cuPointerGetAttribute(int *ordinal, int attribute, uint64_t address) {
  *ordinal = address == spy_address_on_second_gpu;
  return attribute == 9 && address >> 44 ? 0 : INVALID_VALUE;
}

int cuMemAlloc_v2(uint64_t *address, size_t size) {
  note("allocate\n");
  return spy_capturing_stream ? CAPTURE_UNSUPPORTED : NEXT(cuMemAlloc_v2)(address, size);
}

int cuCtxSynchronize(void) {
  note("host waits for all\n");
  return spy_capturing_stream ? CAPTURE_UNSUPPORTED : NEXT(cuCtxSynchronize)();
}

int cuStreamSynchronize(Handle stream) {
  note("host waits for %lu\n", stream);
  return stream == spy_capturing_stream ? CAPTURE_UNSUPPORTED : NEXT(cuCtxSynchronize)();
}

int cuStreamIsCapturing(Handle stream, int *status) { return *status = stream == spy_capturing_stream, 0; }
int cuEventRecord(Handle event, Handle stream) { return event_streams[event % 1024] = stream, NEXT(cuEventRecord)(event, stream); }

int cuStreamWaitEvent(Handle stream, Handle event, unsigned flags) {
  note("%lu waits for %lu\n", stream, event_streams[event % 1024]);
  return flags ? INVALID_VALUE : 0;
}

int cuLaunchKernel(Handle function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height, unsigned depth,
                   unsigned shared, Handle stream, void **parameters, void **extra) {
  if (spy_skips_launches)
    return 0;
  int is_captured = stream == spy_capturing_stream;
  note("%s %u threads on GPU %lu, stream %lu\n", is_captured ? "capture" : "launch", x * y * z * width * height * depth,
       context - FIRST_CONTEXT, stream);
  return is_captured ? 0 : NEXT(cuLaunchKernel)(function, x, y, z, width, height, depth, shared, stream, parameters, extra);
}
