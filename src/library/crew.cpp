#include "library/crew.h"

#include <optional>
#include <utility>

#include "library/heap.h"
#include "library/process.h"
#include "recorder/instance.h"

namespace strobo::library {
namespace {

recorder::OwnThreads& own_threads() { return recorder::core->own_threads; }

void announce(std::atomic<bool>& step) {
  step.store(true);
  own_threads().doorbell.ring();
}

void await(const std::atomic<bool>& step) {
  own_threads().doorbell.wait_until([&] { return step.load(); });
}

void leave() {
  recorder::core->leavers.add_self();
  own_threads().leave();
}

bool launch(platform::LibraryThread& thread, platform::OwnThread::Main main, Crew* crew) {
  own_threads().starting.fetch_add(1);
  const bool started = thread.start(main, crew);
  if (started) own_threads().enter(thread.id());
  own_threads().starting.fetch_sub(1);
  return started;
}

Callback* reversed(Callback* list) {
  Callback* result = nullptr;
  while (list != nullptr) result = std::exchange(list, std::exchange(list->next, result));
  return result;
}

}  // namespace

Outcome::Outcome(strobo_done function, void* its_context) : done(function), context(its_context) {
  run = [](Callback* self) {
    auto* outcome = static_cast<Outcome*>(self);
    if (outcome->done != nullptr) outcome->done(outcome->context, outcome->status, outcome->error.message);
    unmake(outcome);
  };
}

Crew::Crew(const char* name, Work work, void* argument) : worker_(name), work_(work), argument_(argument) {}

void Crew::call_back(Callback& callback) {
  callback.next = callbacks_.load();
  while (!callbacks_.compare_exchange_weak(callback.next, &callback)) {
  }
  own_threads().doorbell.ring();
}

void Crew::labour(bool has_descriptors) {
  work_(argument_, *this, has_descriptors);
  await(is_launched_);
  leave();
  announce(has_worked_);
}

void Crew::deliver() {
  const ForkWatch forks;
  await(is_launched_);
  for (bool is_last = false; !is_last;) {
    own_threads().doorbell.wait_until(
        [&] { return has_worked_.load() || callbacks_.load() != nullptr || own_threads().are_alone.load(); });
    is_last = has_worked_.load();
    for (Callback* callback = reversed(callbacks_.exchange(nullptr)); callback != nullptr;) {
      Callback* const due = std::exchange(callback, callback->next);
      std::optional<platform::SignalsAsChosen> signals;
      if (due->is_programs) signals.emplace(starters_signals_);
      due->run(due);
      if (forks.has_forked()) return;
    }
    if (!own_threads().are_alone.exchange(false)) continue;
    own_threads().leave();  // The exit handlers are the program's.
    platform::exit_as_last_thread();
  }
  worker_.join();
  leave();
  announce(has_delivered_);
  release();
}

void Crew::release() {
  if (holders_.fetch_sub(1) == 1) unmake(this);
}

Crews::~Crews() {
  while (latest_ != nullptr) std::exchange(latest_, latest_->earlier_)->release();
}

bool Crews::start(const char* name, Crew::Work work, void* argument, std::span<intptr_t> descriptors) {
  for (Crew** link = &latest_; *link != nullptr;) {
    if ((*link)->has_delivered_.load()) {
      std::exchange(*link, (*link)->earlier_)->release();
    } else {
      link = &(*link)->earlier_;
    }
  }
  Crew* crew = make<Crew>(name, work, argument);
  if (crew == nullptr || !launch(crew->courier_, [](void* self, bool) { static_cast<Crew*>(self)->deliver(); }, crew)) {
    unmake(crew);
    return false;
  }
  crew->earlier_ = std::exchange(latest_, crew);
  crew->worker_.pass_descriptors(descriptors);
  const bool started =
      launch(crew->worker_, [](void* self, bool apart) { static_cast<Crew*>(self)->labour(apart); }, crew);
  if (!started) crew->has_worked_.store(true);
  announce(crew->is_launched_);
  return started;
}

bool Crews::await_worker(int64_t deadline) const {
  return latest_ == nullptr || own_threads().doorbell.wait_until([&] { return latest_->has_worked_.load(); }, deadline);
}

void Crews::await_callbacks() const {
  for (const Crew* crew = latest_; crew != nullptr; crew = crew->earlier_) {
    if (crew->courier_.id() != platform::own_thread_id()) await(crew->has_delivered_);
  }
}

}  // namespace strobo::library
