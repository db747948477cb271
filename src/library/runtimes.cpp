#include "library/runtimes.h"

#include "library/code.h"
#include "library/heap.h"
#include "library/process.h"
#include "recorder/instance.h"

struct strobo_runtime {
  struct Told {
    uint32_t process = 0;  // As in Sink; 0 if none has started.
    strobo_mode mode = STROBO_MODE_WALL;
  };

  strobo_runtime_hooks hooks;
  strobo_runtime* next = nullptr;
  std::array<Told, strobo::recorder::kSinks> told{};
};

namespace strobo::library {
namespace {

using recorder::core;

constinit platform::Mutex mutex;  // For the list, and held during each callback.
strobo_runtime* runtimes = nullptr;
std::atomic<uint32_t> tracing_runtimes{0};

void tell(strobo_runtime& runtime, recorder::SinkMask open) {
  const strobo_runtime_hooks& hooks = runtime.hooks;
  for (size_t index = 0; index < recorder::kSinks; ++index) {
    strobo_runtime::Told& told = runtime.told[index];
    const uint32_t process = (open & recorder::sink_bit(index)) != 0 ? core->output[index].process.load() : 0;
    if (process == told.process) continue;
    if (told.process != 0 && hooks.stopped != nullptr) hooks.stopped(hooks.context, told.mode);
    told = {process, static_cast<strobo_mode>(core->output[index].mode.load())};
    if (process != 0 && hooks.started != nullptr) hooks.started(hooks.context, told.mode);
  }
}

}  // namespace

void tell_runtimes() {
  const platform::Uncancelled uncancelled;
  const platform::Lock lock(mutex);
  forget_code_if_idle();
  for (strobo_runtime* runtime = runtimes; runtime != nullptr; runtime = runtime->next)
    tell(*runtime, core->output.open());
}

bool has_tracing_runtime() { return tracing_runtimes.load() != 0; }

void forget_runtimes_lock() { mutex.reset(); }

strobo_status register_runtime(const strobo_runtime_hooks* hooks, strobo_runtime** result, strobo_error* raw_error) {
  const platform::Uncancelled uncancelled;
  const Error error(raw_error);
  if (result == nullptr) return error.invalid("The place for the runtime is NULL.");
  *result = nullptr;
  if (const strobo_status status = error.check_size(hooks, "strobo_runtime_hooks")) return status;
  if (const strobo_status status = start_library(error)) return status;
  auto* runtime = make<strobo_runtime>(strobo_runtime{*hooks});
  if (runtime == nullptr) return error.no_memory();
  const platform::Lock lock(mutex);
  runtime->next = std::exchange(runtimes, runtime);
  if (hooks->traces != 0) tracing_runtimes.fetch_add(1);
  *result = runtime;
  tell(*runtime, core->output.open());
  return STROBO_OK;
}

void unregister_runtime(strobo_runtime* runtime) {
  if (runtime == nullptr) return;
  const platform::Uncancelled uncancelled;
  const platform::Lock lock(mutex);
  strobo_runtime** link = &runtimes;
  while (*link != runtime) link = &(*link)->next;
  *link = runtime->next;
  if (runtime->hooks.traces != 0) tracing_runtimes.fetch_sub(1);
  tell(*runtime, 0);
  unmake(runtime);
}

}  // namespace strobo::library
