#include "library/process.h"

#include <algorithm>
#include <bit>

#include "library/host.h"
#include "library/runtimes.h"
#include "platform/cycle_counter.h"
#include "platform/hosting.h"
#include "platform/own_handler.h"
#include "recorder/activity.h"
#include "recorder/instance.h"
#include "recorder/vocabulary.h"

namespace strobo::library {
namespace {

static_assert(kSeats == recorder::kSinks - 1 && kSeats == recorder::kProbes);

constinit platform::Mutex mutex;

// Written under the mutex, or in a child that has one thread. The release of `is_started` orders the recorder's start.
std::atomic<uint32_t> own_pid{0};
std::atomic<bool> is_started{false};
bool cycles_are_steady = false;
std::atomic<uint32_t> forks{0};
std::atomic<uint32_t> seats_taken{0};
uint32_t tracing_seat = 0;  // As a bit. It means nothing unless that seat is taken.

strobo_status define(recorder::Vocabulary& names, std::string_view kind, const char* name, uint32_t* number,
                     Error error) {
  if (name == nullptr || number == nullptr) return error.invalid("The ", kind, "'s name or its result is NULL.");
  const std::string_view text = name;
  if (text.empty() || text.size() > recorder::Vocabulary::kLongestName) {
    return error.invalid("The name of a ", kind, " has from 1 to 63 bytes.");
  }
  const LibraryLock lock;
  const std::optional<uint32_t> found = names.find_or_add(text);
  if (!found) return error.fail(STROBO_LIMIT, "There are 63 ", kind, "s already.");
  *number = *found;
  return STROBO_OK;
}

}  // namespace

LibraryLock::LibraryLock() : lock_(mutex) {}

void watch_forks() {
  if (uint32_t none = 0; own_pid.compare_exchange_strong(none, platform::process_life()))
    platform::on_fork(notice_fork);
}

void notice_fork() {
  if (const uint32_t pid = platform::process_life(); own_pid.exchange(pid) == pid) return;
  const platform::Undisturbed undisturbed;
  mutex.reset();
  forget_runtimes_lock();
  forks.fetch_add(1);
  seats_taken.store(0);
  if (is_started.load()) host::after_fork();
}

uint32_t fork_count() { return forks.load(std::memory_order_relaxed); }

strobo_status start_library(Error error) {
  if (is_started.load(std::memory_order_acquire)) return STROBO_OK;
  const platform::Uncancelled uncancelled;
  const LibraryLock lock;
  if (is_started.load()) return STROBO_OK;
  if (!host::start_recorder()) return error.fail(STROBO_SYSTEM, "The system refused what Strobo needs to start.");
  cycles_are_steady = platform::cycles_are_steady();
  is_started.store(true, std::memory_order_release);
  return STROBO_OK;
}

bool has_started() { return is_started.load(std::memory_order_acquire); }

strobo_status take_seat(Error error, format::Mode mode, size_t& seat) {
  const LibraryLock lock;
  if (recorder::core->pid != platform::process_id())
    return error.fail(STROBO_SYSTEM, "This process was not made by fork.");
  seat = std::countr_one(seats_taken.load());
  if (seat == kSeats) return error.fail(STROBO_LIMIT, "Eight profilers and samplers are running, which is the most.");
  if (mode == format::Mode::kTrace) {
    const recorder::Output& output = recorder::core->output;
    if ((seats_taken.load() & tracing_seat) != 0 || output.in_mode(output.open(), mode) != 0) {
      return error.fail(STROBO_WRONG_STATE, "Another trace is running, and there can be only one.");
    }
  }
  tracing_seat = mode == format::Mode::kTrace ? 1U << seat : tracing_seat & ~(1U << seat);
  if (format::takes_samples(mode) && !host::take_signal())
    return error.fail(STROBO_SYSTEM, "Strobo's signal cannot be handled.");
  seats_taken.fetch_or(1U << seat);
  return STROBO_OK;
}

void leave_seat(size_t seat) { seats_taken.fetch_and(~(1U << seat)); }

recorder::Annotations* own_annotations() {
  const platform::Uncancelled uncancelled;
  recorder::Thread* thread = start_library(Error(nullptr)) == STROBO_OK ? host::own_thread() : nullptr;
  recorder::Annotations* annotations = thread != nullptr ? recorder::annotations_of(*thread) : nullptr;
  if (annotations != nullptr && cycles_are_steady) annotations->clock.use_cycles();
  return annotations;
}

strobo_scope_stack* find_own_scopes(strobo_scope_stack** holder) {
  recorder::Annotations* annotations = own_annotations();
  if (annotations == nullptr) return nullptr;
  auto* const place = std::ranges::find_if(annotations->holders, [&](auto* each) { return !each || each == holder; });
  if (place == annotations->holders.end()) return nullptr;
  *place = holder;
  return *holder = &annotations->scopes();
}

strobo_status configure(const strobo_config* config, strobo_error* raw_error) {
  const Error error(raw_error);
  if (const strobo_status status = error.check_size(config, "strobo_config")) return status;
  if (config->signal != 0 && !platform::can_carry_interrupts(config->signal)) {
    return error.invalid("That signal cannot be Strobo's: choose one such as SIGURG, SIGPROF, SIGUSR2 or SIGRTMIN.");
  }
  const LibraryLock lock;
  if (config->signal != 0 && !host::choose_signal(config->signal)) {
    return error.fail(STROBO_WRONG_STATE, "The signal cannot change once a profiler has started.");
  }
  if (config->always_annotate != 0) recorder::activity.set_always(config->always_annotate > 0);
  return STROBO_OK;
}

strobo_status register_thread(const char* name, strobo_error* raw_error) {
  const Error error(raw_error);
  if (const strobo_status status = start_library(error)) return status;
  recorder::Annotations* annotations = own_annotations();
  if (annotations == nullptr) {
    return error.fail(STROBO_SYSTEM, "The thread is ending, or there is no room for it: the limit is 32,768.");
  }
  const platform::Undisturbed undisturbed;
  recorder::set_interrupt_stack(*annotations->thread);
  recorder::give_name(*annotations->thread, name != nullptr ? name : "");
  return STROBO_OK;
}

strobo_status define_feature(const char* name, strobo_feature* feature, strobo_error* raw_error) {
  const Error error(raw_error);
  if (name != nullptr && (name[0] == '-' || name[0] == '+' ||
                          std::string_view(name).find_first_of(", \t\r\n") != std::string_view::npos)) {
    return error.invalid("The name of a feature has no commas or blanks, and does not begin with '-' or '+'.");
  }
  return define(recorder::feature_names, "feature", name, feature, error);
}

const char* feature_at(size_t index, strobo_feature* feature) {
  if (index >= recorder::feature_names.size() - 1) return nullptr;
  if (feature != nullptr) *feature = index + 1;
  return recorder::feature_names.at(index + 1).data();  // NOLINT(bugprone-suspicious-stringview-data-usage): it ends.
}

strobo_status define_state(const char* name, strobo_state* state, strobo_error* error) {
  return define(recorder::state_names, "state", name, state, Error(error));
}

}  // namespace strobo::library
