/* Chooses the entry for a launch from a launch plan. Link with -lkopt_plan, which holds no LLVM. */

#ifndef KOPT_PLAN_H
#define KOPT_PLAN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It never changes, so any number of threads may use one at once. */
typedef struct kopt_plan kopt_plan;

typedef enum kopt_parameter_kind {
  KOPT_OTHER = 0,  /* A float, vector, struct or shared offset. It meets no requirement. */
  KOPT_BUFFER = 1, /* A pointer to global memory. */
  KOPT_INTEGER = 2
} kopt_parameter_kind;

/* One parameter of the PTX entry. */
typedef struct kopt_parameter {
  kopt_parameter_kind kind;
  uint64_t value;  /* The address, or the integer sign-extended from its own width. */
  uint64_t length; /* A buffer's bytes from that address on. 0 is unknown, which overlaps every other buffer. */
} kopt_parameter;

typedef struct kopt_launch {
  const char *entry;
  uint32_t grid[3], block[3];
  uint32_t shared_bytes;
} kopt_launch;

/* Reads the JSON of `kopt --plan`. On failure it returns null, and writes as much of the cause as fits, with a NUL,
 * to `error` unless that is null. */
kopt_plan *kopt_plan_parse(const char *json, size_t size, char *error, size_t error_size);

/* The launch to make in place of `launch`, whose entry names a kernel. That is `launch` itself if no specialised
 * entry applies or `plan` is null; otherwise its entry's name lives as long as the plan. Entries that would not fill
 * a GPU of `multiprocessors` are passed over; 0 sets no such floor. */
kopt_launch kopt_plan_choose(const kopt_plan *plan, kopt_launch launch, const kopt_parameter *parameters,
                             size_t parameter_count, uint32_t multiprocessors);

void kopt_plan_destroy(kopt_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
