// Limits on clang's memory, text, stack and time.

#include "budget.h"
#include "llvm/Support/MemAlloc.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/raw_ostream.h"
#include <csignal>
#include <ctime>
#include <mutex>
#include <new>

extern "C" const char *koptGuard(void (*work)(void *), void *state);

namespace kopt {
namespace {

constexpr int64_t MAX_LIVE_BYTES = int64_t(4) << 30;
constexpr size_t MAX_BLOCK_BYTES = 512 << 20;
constexpr uint64_t MAX_TEXT_BYTES = 512 << 20;
constexpr uintptr_t MAX_STACK_BYTES = 128 << 20;
constexpr int64_t MAX_SECONDS = 300;
constexpr uint32_t POLLS_PER_CLOCK_READING = 256;

thread_local Budget *current;

int64_t threadSecond() {
  timespec now = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec;
}

/// Checks that there is room for `count` more items.
Budget *reserve(size_t count, size_t size) {
  Budget *budget = current;
  if (budget) {
    if (count > MAX_BLOCK_BYTES || count * size > MAX_BLOCK_BYTES)
      budget->stop("it needs more than 512 MB of memory for one object", Budget::Torn);
    if (budget->liveBytes > MAX_LIVE_BYTES)
      budget->stop("it needs more than 4 GB of memory", Budget::Torn);
    budget->poll();
  }
  return budget;
}

void charge(size_t size) {
  if (Budget *budget = reserve(size, 1))
    budget->liveBytes += size;
}

void refund(size_t size) {
  if (Budget *budget = current)
    budget->liveBytes -= size;
}

struct sigaction formerActions[NSIG];

void onCrash(int number, siginfo_t *details, void *) {
  if (current)
    current->stop("clang crashed", Budget::Torn);
  // A fault happens again on return, and a signal that was sent does not.
  sigaction(number, &formerActions[number], nullptr);
  if (details->si_code <= 0)
    raise(number);
}

} // namespace

bool Budget::run(void (*work)(void *), void *argument) {
  struct Call {
    Budget *budget;
    void (*work)(void *);
    void *argument;
  } call = {this, work, argument};
  stackBase = uintptr_t(&call);
  startSecond = threadSecond();
  const void *trace = llvm::SavePrettyStackState();
  const char *fatal = koptGuard(
      [](void *raw) {
        auto *call = static_cast<Call *>(raw);
        if (setjmp(call->budget->exit) == 0) {
          current = call->budget;
          call->work(call->argument);
        }
      },
      &call);
  current = nullptr;
  llvm::RestorePrettyStackState(trace);
  if (fatal)
    cause = fatal, state = Torn;
  return !cause;
}

void Budget::stop(const char *why, State left) {
  cause = why, state = left;
  std::longjmp(exit, 1);
}

void Budget::poll() {
  if (stackBytes() > MAX_STACK_BYTES)
    stop("it nests so deeply that it needs more than 128 MB of stack", Torn);
  if (++polls % POLLS_PER_CLOCK_READING == 0 && threadSecond() - startSecond > MAX_SECONDS)
    stop("it takes more than 300 seconds", Torn);
}

} // namespace kopt

using namespace kopt;

extern "C" {

void koptClangCatchCrashes() {
  static std::once_flag installed;
  std::call_once(installed, [] {
    struct sigaction action = {};
    action.sa_sigaction = onCrash;
    action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
    for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE, SIGABRT})
      sigaction(number, &action, &formerActions[number]);
  });
}

// What clang calls in place of the functions that build.rs lists.

void *koptClangNew(size_t size) { return charge(size), ::operator new(size); }
void *koptClangNewArray(size_t size) { return charge(size), ::operator new[](size); }
void koptClangDelete(void *block, size_t size) { refund(size), ::operator delete(block, size); }
void koptClangDeleteArray(void *block, size_t size) { refund(size), ::operator delete[](block, size); }

void *koptClangAllocate(size_t size, size_t alignment) { return charge(size), llvm::allocate_buffer(size, alignment); }
void koptClangDeallocate(void *block, size_t size, size_t alignment) {
  refund(size), llvm::deallocate_buffer(block, size, alignment);
}

// A SmallVector frees its storage without saying its size, so each growth is checked alone. These methods are
// protected, hence the symbols.
void growSmall(void *, void *, size_t, size_t) asm("_ZN4llvm15SmallVectorBaseIjE8grow_podEPvmm");
void growLarge(void *, void *, size_t, size_t) asm("_ZN4llvm15SmallVectorBaseImE8grow_podEPvmm");
void *growObjects(void *, void *, size_t, size_t, size_t *) asm("_ZN4llvm15SmallVectorBaseIjE13mallocForGrowEPvmmRm");

void koptClangGrowSmall(void *vector, void *first, size_t count, size_t size) {
  reserve(count, size), growSmall(vector, first, count, size);
}
void koptClangGrowLarge(void *vector, void *first, size_t count, size_t size) {
  reserve(count, size), growLarge(vector, first, count, size);
}
void *koptClangGrowObjects(void *vector, void *first, size_t count, size_t size, size_t *capacity) {
  return reserve(count, size), growObjects(vector, first, count, size, capacity);
}

// A type that shares its parts can have a name that is exponentially long.
llvm::raw_ostream *koptClangWrite(llvm::raw_ostream *stream, const char *text, size_t size) {
  if (Budget *budget = current; budget && (budget->textBytes += size) > MAX_TEXT_BYTES)
    budget->stop("its names and messages take more than 512 MB to spell", Budget::Torn);
  return &stream->write(text, size);
}
}
