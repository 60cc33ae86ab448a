// Turns LLVM's fatal errors, which would end the process, into failures of one call.

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/PrettyStackTrace.h"
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>

namespace {

thread_local std::jmp_buf *wayOut;
thread_local std::string lastReason;

void leave(void *, const char *reason, bool) {
  if (wayOut) {
    lastReason = reason;
    std::longjmp(*wayOut, 1);
  }
  // This is the host's own use of LLVM, which ends as it would have without kopt.
  std::fprintf(stderr, "LLVM ERROR: %s\n", reason);
}

// A damaged length can ask for more memory than there is.
void leaveOrAbort(void *state, const char *reason, bool diagnose) {
  leave(state, reason, diagnose);
  std::abort();
}

} // namespace

// Null, or the reason for a fatal error. After one, no destructor has run: whatever `work` used must be abandoned.
extern "C" const char *koptGuard(void (*work)(void *), void *state) {
  static std::once_flag installed;
  std::call_once(installed, [] {
    llvm::install_fatal_error_handler(leave);
    llvm::install_bad_alloc_error_handler(leaveOrAbort);
  });
  std::jmp_buf here, *const outer = wayOut;
  const void *const trace = llvm::SavePrettyStackState();
  if (setjmp(here)) {
    wayOut = outer;
    llvm::RestorePrettyStackState(trace);
    return lastReason.c_str();
  }
  wayOut = &here;
  work(state);
  wayOut = outer;
  return nullptr;
}
