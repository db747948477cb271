// SIGNAL-SAFE in the errands.
#include "recorder/sinks.h"

#include "recorder/instance.h"

namespace strobo::recorder {
namespace {

template <typename Work>
void if_open(size_t index, Work work) {
  const platform::Lock lock(core->helper_lock);
  helper->run_errand(false, [&] {
    if ((core->output.open() & sink_bit(index)) != 0) work();
  });
}

}  // namespace

bool open_sink(size_t index, ChunkPool& pool, uint32_t process, const Settings& settings, Features features) {
  const platform::Lock lock(core->helper_lock);
  return !core->stopped.load() &&
         helper->run_errand(true, [&] { helper->open_sink(index, pool, process, settings, features); });
}

void set_paused(size_t index, bool paused) {
  if_open(index, [&] { helper->set_live(index, !paused); });
}

void close_sink(size_t index) {
  if_open(index, [&] { helper->close_sink(index); });
}

void await_idle_helper() {
  const platform::Lock lock(core->helper_lock);
  helper->await_end_if_idle();
}

void find_threads() {
  if (!core->helper_lock.lock_before(platform::now() + 100 * platform::kMillisecond)) return;
  if (core->has_helper.load()) helper->run_errand(false, [] { helper->find_threads(); });
  core->helper_lock.unlock();
}

void flush_sinks() {
  const platform::Lock lock(core->helper_lock);
  if (core->has_helper.load()) helper->run_errand(false, [] { helper->flush(); });
}

}  // namespace strobo::recorder
