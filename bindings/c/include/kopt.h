/* Compiles SPMD kernels to PTX. Link with -lkopt_c.
 *
 * No function prints or ends the process. Strings are UTF-8 and end with a NUL. Whatever a result gives out lives
 * until the result is destroyed. A null result reads as an empty one, and destroying null does nothing. */

#ifndef KOPT_H
#define KOPT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Keeps what compilations share. Any number of threads may use one at once. */
typedef struct kopt_compiler kopt_compiler;

/* The outcome of one compilation. It never changes, and may outlive its compiler. */
typedef struct kopt_result kopt_result;

typedef enum kopt_status {
  KOPT_OK = 0,
  KOPT_REFUSED = 1,     /* The source cannot be compiled; the log says why. */
  KOPT_BAD_ARGUMENT = 2 /* An option or a parameter is wrong; the log says which. */
} kopt_status;

typedef enum kopt_language {
  KOPT_MLIR = 0,   /* Text or bytecode: spmd, simt, or upstream gpu kernels. */
  KOPT_LLVM = 1,   /* LLVM IR or bitcode. */
  KOPT_OPENCL = 2, /* OpenCL C. */
  KOPT_CUDA = 3    /* CUDA C++, which needs the toolkit's headers. */
} kopt_language;

typedef enum kopt_severity { KOPT_ERROR = 0, KOPT_WARNING = 1, KOPT_NOTE = 2, KOPT_REMARK = 3 } kopt_severity;

typedef struct kopt_diagnostic {
  kopt_severity severity;
  const char *file;    /* Empty if the cause has no place. */
  size_t line, column; /* From 1; 0 is unknown. */
  const char *message;
} kopt_diagnostic;

/* The library's version, as "0.1.0". */
const char *kopt_version(void);

kopt_compiler *kopt_compiler_create(void);
void kopt_compiler_destroy(kopt_compiler *compiler);

/* Compiles `size` bytes of `source`, which diagnostics call `name` (it may be null). Each option is one word of
 * kopt's command line, such as "--chip=sm_90", "--fp=fast" or "-DN=4"; "--plan" takes no file here.
 * Whatever the status, `*result` is set and must be destroyed. */
kopt_status kopt_compile(const kopt_compiler *compiler, kopt_language language, const void *source, size_t size,
                         const char *name, const char *const *options, size_t option_count, kopt_result **result);

/* PTX, or what "--pipeline" asked for; null after a failure. `*size`, if given, leaves out the NUL. */
const char *kopt_result_output(const kopt_result *result, size_t *size);

/* Each kernel's parameters as JSON; null after a failure. */
const char *kopt_result_signatures(const kopt_result *result);

/* The launch plan as JSON, for kopt_plan.h; null without "--plan". */
const char *kopt_result_plan(const kopt_result *result);

/* All diagnostics as text, one a line; never null. */
const char *kopt_result_log(const kopt_result *result);

/* One diagnostic, counting from 0; null past the last. */
const kopt_diagnostic *kopt_result_diagnostic(const kopt_result *result, size_t index);

void kopt_result_destroy(kopt_result *result);

#ifdef __cplusplus
}
#endif

#endif
