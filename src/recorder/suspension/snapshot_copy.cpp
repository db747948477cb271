// What runs while a thread is suspended. SIGNAL-SAFE: it takes no lock, allocates nothing and logs nothing.
#include <algorithm>
#include <cstring>

#include "platform/clock.h"
#include "platform/memory.h"
#include "recorder/suspension/snapshot.h"

namespace strobo::recorder {

// There is one way out after a suspension, and it resumes the thread.
[[gnu::noinline]] bool Snapshot::copy_while_suspended(const platform::ThreadHandle& thread, const Wanted& wanted) {
  using Suspension = platform::ThreadHandle::Suspension;
  const Suspension suspension = thread.suspend();
  if (suspension == Suspension::kFailed) return false;
  was_suspended_ = suspension == Suspension::kWasSuspended;

  const bool has_registers = thread.read_registers(registers_.values);
  if (has_registers && wanted.stack) {
    const platform::StackBounds used = thread.stack_from(registers_.values[unwind::Registers::kSp]);
    size_wanted_ = used.high - used.low;
    stack_.range = {used.low,
                    used.low + platform::read_memory(used.low, stack_.bytes, std::min(size_wanted_, capacity_))};
  }
  if (has_registers && wanted.annotations != nullptr) {
    const strobo_fiber& fiber = wanted.annotations->fiber();
    const size_t size = std::min<size_t>(fiber.scopes.top, sizeof scopes_.entries);
    std::memcpy(&scopes_, &fiber.scopes, offsetof(strobo_scope_stack, entries) + size);
    if (wanted.stack && fiber.has_scripts()) ask_scripts(fiber, wanted);
  }
  taken_at_ = platform::now();
  thread.resume();
  return has_registers;
}

// An interpreter's frames are on the heap, so they must be read now. Its callback wants the native frames too.
void Snapshot::ask_scripts(const strobo_fiber& fiber, const Wanted& wanted) {
  const Readers::Reading reading(runtime_readers);
  const bool has_callback = std::ranges::any_of(fiber.attachments, [](const strobo_fiber::Attachment& attachment) {
    const strobo_script_source* source = attachment.source();
    return source != nullptr && source->walk != nullptr;
  });
  KnownSpace space(stack_, core_.modules);
  const unwind::Walk walk = has_callback ? wanted.spare_walker->walk({.registers = registers_}, space) : unwind::Walk{};
  scripts_ = wanted.weaver->ask_ahead(walk, *wanted.spare_walker, fiber, core_.settings.max_frames);
}

}  // namespace strobo::recorder
