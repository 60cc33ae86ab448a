// The limits of one run of clang. docs/limits.md states them.

#pragma once

#include <csetjmp>
#include <cstdint>

namespace kopt {

/// Counts what clang does on this thread, and jumps out of it at a limit.
///
/// The preprocessor and Sema have callbacks. For memory and text, build.rs renames the functions that clang's
/// libraries call to those of budget.cpp, so that no other code of the process is affected.
class Budget {
public:
  /// Whether clang's objects are whole at a jump, so that their destructors may run.
  enum State { Whole, Torn };

  /// Calls `work`. Returns false if that did not return, and then `cause` and `state` are set.
  bool run(void (*work)(void *), void *argument);

  [[noreturn]] void stop(const char *why, State left);

  /// Checks the stack and the time.
  void poll();

  uintptr_t stackBytes() const { return stackBase - uintptr_t(__builtin_frame_address(0)); }

  const char *cause = nullptr;
  State state = Whole;
  int64_t liveBytes = 0;
  uint64_t textBytes = 0;

private:
  std::jmp_buf exit;
  uintptr_t stackBase = 0;
  int64_t startSecond = 0;
  uint32_t polls = 0;
};

} // namespace kopt
