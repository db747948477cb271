#include "library/fibers.h"

#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "library/process.h"
#include "library/tracer.h"
#include "platform/compiler.h"
#include "recorder/readers.h"

namespace strobo::library {
namespace {

// Under the library's lock.
strobo_fiber* free_fibers = nullptr;
strobo_script* free_scripts = nullptr;
uint64_t last_serial = 0;

// Not zeroed, so that most of a fiber's pages stay untouched.
template <typename Object>
Object* reuse(Object*& first) {
  if (first != nullptr) return std::exchange(first, first->next_free);
  void* memory = std::malloc(sizeof(Object));
  return memory != nullptr ? new (memory) Object : nullptr;
}

}  // namespace

strobo_fiber* create_fiber() {
  const LibraryLock lock;
  strobo_fiber* fiber = reuse(free_fibers);
  if (fiber == nullptr) return nullptr;
  for (strobo_fiber::Attachment& attachment : fiber->attachments) attachment.serial.store(0);
  platform::store_relaxed(fiber->scopes.top, 0);
  platform::store_relaxed(fiber->scopes.state, STROBO_STATE_NONE);
  fiber->scopes.dropped = 0;
  return fiber;
}

void destroy_fiber(strobo_fiber* fiber) {
  if (fiber == nullptr) return;
  const LibraryLock lock;
  fiber->next_free = std::exchange(free_fibers, fiber);
}

strobo_fiber* switch_fiber(strobo_scope_stack* stack, strobo_fiber* fiber) {
  recorder::Annotations& annotations = recorder::Annotations::of(*stack);
  strobo_fiber* before = annotations.switched_to.load(std::memory_order_relaxed);
  if (before == fiber) return before;
  suspend_traced_calls();
  if (before != nullptr && before->scopes.dropped != 0) {
    std::atomic_ref(annotations.own_work.scopes.dropped).fetch_add(std::exchange(before->scopes.dropped, 0));
  }
  if (fiber != nullptr) fiber->runner = &annotations;
  annotations.switched_to.store(fiber, std::memory_order_release);
  for (strobo_scope_stack** holder : annotations.holders) {
    if (holder != nullptr) *holder = &annotations.scopes();
  }
  return before;
}

strobo_status attach_script(const strobo_script_source* source, strobo_script** result, strobo_error* raw_error) {
  const Error error(raw_error);
  if (result == nullptr) return error.invalid("The place for the script is NULL.");
  *result = nullptr;
  if (const strobo_status status = error.check_size(source, "strobo_script_source")) return status;
  if ((source->shadow == nullptr) == (source->walk == nullptr)) {
    return error.invalid("A script's source has either a shadow stack or a callback.");
  }
  recorder::Annotations* annotations = own_annotations();
  if (annotations == nullptr) return error.fail(STROBO_SYSTEM, "The thread is ending, or there is no room for it.");
  const LibraryLock lock;
  auto& attachments = annotations->fiber().attachments;
  auto* const place = std::ranges::find(attachments, nullptr, &strobo_fiber::Attachment::source);
  if (place == attachments.end())
    return error.fail(STROBO_LIMIT, "Eight scripts are attached here, which is the most.");
  strobo_script* script = reuse(free_scripts);
  if (script == nullptr) return error.no_memory();
  script->source = *source;
  script->serial.store(++last_serial);
  place->script.store(script);
  place->serial.store(last_serial);
  *result = script;
  return STROBO_OK;
}

void detach_script(strobo_script* script) {
  if (script == nullptr) return;
  script->serial.store(0);
  if (!recorder::runtime_readers.await_present_ones()) return;
  const LibraryLock lock;
  script->next_free = std::exchange(free_scripts, script);
}

}  // namespace strobo::library
