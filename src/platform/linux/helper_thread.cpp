// SIGNAL-SAFE.
#include "platform/helper_thread.h"

#include <linux/futex.h>
#include <sched.h>

#include "platform/clock.h"
#include "platform/linux/own_thread_start.h"
#include "platform/linux/signals.h"
#include "platform/linux/syscall.h"
#include "platform/memory.h"

// Makes a thread that runs main(argument) on `stack`, and returns its id or minus the error number.
extern "C" long strobo_clone(long flags, void* stack, int32_t* id, void* cleared_at_exit, void* tls, void* argument,
                             void* main);

namespace strobo::platform {
namespace {

constexpr size_t kStackSize = size_t{128} * 1024;
// Debuggers and compilers expect a thread pointer that points at itself, with memory around it.
constexpr size_t kControlBlockSize = 4 * kPageSize;

// For whoever starts the thread. A forked child takes over its parent's.
char* thread_memory = nullptr;

}  // namespace

void HelperThread::run(HelperThread* self) {
  const bool has_descriptors = leave_shared_descriptors();
  settle_in("strobo");
  self->main_(self->argument_, has_descriptors);
}

bool HelperThread::start(Main main, void* argument) {
  if (thread_memory == nullptr) thread_memory = static_cast<char*>(reserve_pages(kStackSize + kControlBlockSize));
  if (thread_memory == nullptr) return false;
  main_ = main;
  argument_ = argument;
  auto** control_block = reinterpret_cast<void**>(thread_memory + kStackSize + kControlBlockSize / 2);
  control_block[0] = control_block[2] = static_cast<void*>(control_block);
  constexpr long kFlags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                          CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
  alive_.store(1);
  const BlockAllSignals inherited;
  return strobo_clone(kFlags, thread_memory + kStackSize, &id_, &alive_, static_cast<void*>(control_block), this,
                      reinterpret_cast<void*>(&run)) > 0;
}

void HelperThread::join() {
  if (id_ == 0) return;
  while (alive_.load() != 0) sys(SYS_futex, &alive_, FUTEX_WAIT, 1, nullptr);
  // It stays in the thread group a little longer. A debugger can keep it there, so the wait has an end.
  const int64_t deadline = now() + kSecond;
  while (sys(SYS_tgkill, process_id(), id_, 0) == 0 && now() < deadline) {
    wait_while(alive_, 0, now() + 20 * kMicrosecond);
  }
  id_ = 0;
}

void end_process(int status) {
  sys(SYS_exit_group, status);
  __builtin_trap();
}

}  // namespace strobo::platform
