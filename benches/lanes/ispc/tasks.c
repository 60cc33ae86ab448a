// The task system that ISPC's `launch` calls: one launch at a time, along one axis, on one thread.

#include <stdlib.h>

typedef void Task(void *data, int thread, int threads, int index, int count, int x, int y, int z, int width,
                  int height, int depth);

void *ISPCAlloc(void **handle, long size, int alignment) { return *handle = aligned_alloc(alignment, size); }

void ISPCLaunch(void **handle, Task *task, void *data, int width, int height, int depth) {
  for (int x = 0; x < width; x++) task(data, 0, 1, x, width, x, 0, 0, width, height, depth);
}

void ISPCSync(void *handle) { free(handle); }
