// The control's life: its threads, and what becomes of them at `fork`, `exec` and the program's end.
#include "library/control.h"

#include <cerrno>
#include <cstdlib>

#include "library/control_server.h"
#include "library/host.h"
#include "platform/hosting.h"
#include "platform/thread_inspector.h"
#include "recorder/instance.h"

namespace strobo::library {
namespace {

using platform::kMillisecond;
using recorder::core;

struct Choices {
  std::array<char, platform::kMaxPathSize> folder{};  // Absolute; empty for the default one.
  bool follows_forks = false;
  std::optional<Options> recorder;

  strobo_status read(const strobo_control_options& given, Error error) {
    if (const strobo_status status = error.check_size(&given, "strobo_control_options")) return status;
    follows_forks = given.this_process_only == 0;
    const char* path = given.folder != nullptr ? given.folder : platform::trusted_variable("STROBO_CONTROL_DIR");
    if (path != nullptr && path[0] != '\0' && !platform::make_absolute(path, folder)) {
      return error.invalid("The path of the control's folder is too long.");
    }
    if (given.recorder == nullptr) return STROBO_OK;
    if (const strobo_status status = recorder.emplace().read(*given.recorder, error)) return status;
    return given.recorder->ring_file == nullptr ? STROBO_OK : error.invalid("This recorder cannot have a ring file.");
  }
};

// It is never freed, since `exit` may come at any time.
class Control {
 public:
  explicit Control(const Choices& choices) : choices_(choices) {}

  const Choices& choices() const { return choices_; }
  bool is_running() const { return running_in_.load() == platform::process_life(); }

  // These three are for the holder of the mutex below.
  bool launch() {
    is_ready_.store(false);
    is_stopping_.store(false);
    const auto work = [](void* self, Crew& crew, bool is_apart) { static_cast<Control*>(self)->work(crew, is_apart); };
    if (!crews_.start("strobo:control", work, this)) return false;
    running_in_.store(platform::process_life());
    return true;
  }

  strobo_status await_outcome(Error error) {
    answered_.wait_until([&] { return is_ready_.load(); });
    if (outcome_.status != STROBO_OK) stop();
    return error.fail(outcome_.status, outcome_.error.message);
  }

  void stop() {
    is_stopping_.store(true);
    waker_.wake();
    crews_.await_callbacks();
    core->own_threads.await_end_of_leavers();
    running_in_.store(0);
  }

  // Never for long: the caller may be a handler that has interrupted `malloc`.
  void send_streams() {
    if (streams_.load() == 0) return;
    const platform::Undisturbed undisturbed;
    const uint32_t ticket = sendings_asked_.fetch_add(1) + 1;
    waker_.wake();
    answered_.wait_until([&] { return static_cast<int32_t>(sendings_done_.load() - ticket) >= 0; },
                         platform::now() + 500 * kMillisecond);
  }

  void withdraw() const {
    if (is_ready_.load()) listener_.withdraw();
  }

  void lose_sponsor() {
    const platform::Undisturbed undisturbed;
    has_sponsor_.store(false);
    waker_.wake();
  }

  void gain_sponsor() { has_sponsor_.store(true); }

 private:
  strobo_status open(bool is_apart, Error error) {
    std::array<char, platform::kMaxPathSize> usual{};
    platform::TextBuffer usual_folder(usual);
    platform::add_default_control_folder(usual_folder);
    const char* folder = choices_.folder[0] != '\0' ? choices_.folder.data() : usual.data();
    int failure = is_apart ? waker_.open() : ENOTSUP;
    if (failure == 0) failure = listener_.open(folder);
    return error.system(failure, "listen in ", folder);
  }

  void work(Crew& crew, bool is_apart) {
    ControlDesk desk(crew, streams_);
    const Error error(&outcome_.error);
    outcome_.status = open(is_apart, error);
    if (outcome_.status == STROBO_OK && choices_.recorder) outcome_.status = desk.start(*choices_.recorder, error);
    is_ready_.store(true);
    answered_.ring();
    if (outcome_.status == STROBO_OK) serve(desk);
    listener_.close();
    waker_.close();
  }

  void serve(ControlDesk& desk) {
    ControlServer server(desk, listener_, waker_);
    platform::ThreadInspector inspector;
    bool has_view = false;
    while (!is_stopping_.load()) {
      if (const uint32_t asked = sendings_asked_.load(); asked != sendings_done_.load()) {
        server.send_streams();
        sendings_done_.store(asked);
        answered_.ring();
      }
      const bool watches_program = !has_sponsor_.load();
      if (watches_program && !has_view) has_view = inspector.open(true);
      if (watches_program && has_view) core->own_threads.end_process_if_alone(inspector, 0);
      server.serve(watches_program ? platform::now() + 250 * kMillisecond : platform::kNever);
    }
    server.send_streams();
  }

  const Choices choices_;
  Crews crews_;
  platform::ControlListener listener_;  // The worker's, as is the next, until `is_ready_`.
  Outcome outcome_{nullptr, nullptr};
  platform::Waker waker_;
  std::atomic<uint32_t> running_in_{0};

  // The program's threads set these and wake the worker.
  std::atomic<bool> is_stopping_{false};
  std::atomic<uint32_t> sendings_asked_{0};
  // While the thread that opted in lives, Strobo's are not the last, and need no timer to find that out.
  std::atomic<bool> has_sponsor_{false};

  // The worker sets these, and rings for the first two.
  std::atomic<bool> is_ready_{false};
  std::atomic<uint32_t> sendings_done_{0};
  std::atomic<uint32_t> streams_{0};
  platform::Doorbell answered_;
};

constinit platform::Mutex mutex;  // For starting and stopping, and for writing the next two.
std::atomic<Control*> control{nullptr};
bool has_handlers = false;
std::atomic<bool> children_listen{false};

Control* running_control() {
  Control* present = control.load();
  return present != nullptr && present->is_running() ? present : nullptr;
}

bool launch_anew(const Choices& choices) {
  Control* fresh = make<Control>(choices);
  if (fresh == nullptr) return false;
  const auto at_end = [] {
    if (Control* present = running_control()) present->lose_sponsor();
  };
  if (platform::at_own_thread_end(at_end)) fresh->gain_sponsor();
  control.store(fresh);
  return fresh->launch();
}

// The parent's control may be half changed, so the child has a new one. It does not wait for the outcome.
void listen_in_child() {
  mutex.reset();
  if (!children_listen.load() || core->pid != platform::process_id()) return;
  const recorder::Thread* thread = host::own_thread();
  const auto launch = [](void* /*unused*/) {
    const platform::Undisturbed undisturbed;
    launch_anew(control.load()->choices());
  };
  if (thread != nullptr) platform::call_with_room(thread->life.stack, thread->interrupt_stack, launch, nullptr);
}

}  // namespace

strobo_status control_listen(const strobo_control_options* options, strobo_error* raw_error) {
  static constexpr strobo_control_options kDefaults = STROBO_CONTROL_DEFAULTS;
  const platform::Undisturbed undisturbed;
  const Error error(raw_error);
  if (const strobo_status status = start_library(error)) return status;
  own_annotations();
  const Owned<Choices> choices(make<Choices>());
  if (choices == nullptr) return error.no_memory();
  if (const strobo_status status = choices->read(options != nullptr ? *options : kDefaults, error)) return status;

  const platform::Lock lock(mutex);
  if (running_control() != nullptr) return error.fail(STROBO_WRONG_STATE, "This process is listening already.");
  // An allocator has registered its own handlers by now, so it works again in a child before this one needs it.
  has_handlers = has_handlers || (platform::on_fork(listen_in_child) && platform::at_exit(control_before_exit));
  if (!has_handlers) return error.no_memory();
  if (!launch_anew(*choices)) return error.no_thread();
  const strobo_status status = control.load()->await_outcome(error);
  children_listen.store(status == STROBO_OK && choices->follows_forks);
  return status;
}

void control_close() {
  const platform::Undisturbed undisturbed;
  const platform::Lock lock(mutex);
  children_listen.store(false);
  if (Control* present = running_control()) present->stop();
}

bool is_listening() { return running_control() != nullptr || children_listen.load(); }

void control_before_exec() {
  if (Control* present = running_control()) present->send_streams();
}

void control_before_exit() {
  control_before_exec();
  if (const Control* present = running_control()) present->withdraw();
}

ControlPause::ControlPause() : was_listening_(running_control() != nullptr) {
  if (!was_listening_) return;
  const platform::Undisturbed undisturbed;
  mutex.lock();
  control.load()->stop();
}

ControlPause::~ControlPause() {
  if (!was_listening_) return;
  const platform::Undisturbed undisturbed;
  if (control.load()->launch()) control.load()->await_outcome(Error(nullptr));
  mutex.unlock();
}

}  // namespace strobo::library
