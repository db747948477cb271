#include "library/control_desk.h"

#include <algorithm>
#include <utility>

#include "library/control_request.h"
#include "library/runtimes.h"
#include "library/tracer.h"
#include "platform/control_socket.h"
#include "platform/hosting.h"
#include "recorder/instance.h"

namespace strobo::library {
namespace {

namespace control = format::control;
using control::Action;

// With the standing profiler, that leaves the program three of the eight seats.
constexpr uint32_t kMostStreams = 4;

void seal(Answer& answer, const control::Reply& reply) {
  if (reply.status != STROBO_OK) answer.payload = {};
  if (answer.head.grow(control::kHeaderSize) == nullptr) return;
  append_record(answer.head, reply);
  std::ranges::copy(control::encode_header(answer.head.size() - control::kHeaderSize, answer.payload.size()),
                    answer.head.begin());
}

void list_features(Array<uint8_t>& payload) {
  decltype(Options::feature_names) strobos{}, own{};
  constexpr recorder::Features kStrobos = recorder::feature_bit(STROBO_FEATURE_POWER + 1) - 1;
  library::list_features(kStrobos, strobos);
  library::list_features(~kStrobos, own);
  const bool can_trace = has_instrumented_functions() || has_tracing_runtime();
  append_record(payload, control::Features{can_trace ? "sampling,tracing,streaming" : "sampling,streaming",
                                           strobos.data(), own.data()});
}

}  // namespace

Answer Answer::refusal(std::string_view why) {
  Answer answer;
  seal(answer, {Action::kNone, STROBO_INVALID, why});
  return answer;
}

// Runtimes' callbacks and a profiler's own courier need the program's descriptors, which the worker does not have.
template <typename Work>
strobo_status ControlDesk::on_courier(Work work) {
  struct Errand : Callback {
    Work* work;
    strobo_status status = STROBO_OK;
    std::atomic<bool> is_done{false};  // The courier's last touch.
  } errand;
  errand.work = &work;
  errand.is_programs = false;
  errand.run = [](Callback* callback) {
    auto& self = *static_cast<Errand*>(callback);
    self.status = (*self.work)();
    self.is_done.store(true);
    recorder::core->own_threads.doorbell.ring();
  };
  crew_.call_back(errand);
  recorder::core->own_threads.doorbell.wait_until([&] { return errand.is_done.load(); });
  return errand.status;
}

ControlDesk::~ControlDesk() { destroy(standing_); }

Answer ControlDesk::answer(const Request& request, Profiler*& stream, bool may_copy_ring) {
  Answer answer;
  strobo_error cause{};
  const Error error(&cause);
  strobo_status status = request.action == Action::kSave && !may_copy_ring
                             ? error.fail(STROBO_LIMIT, "Another caller is saving just now.")
                             : act(request, stream, answer, error);
  if (answer.payload.failed()) status = error.no_memory();
  seal(answer, {request.action, status, cause.message});
  return answer;
}

strobo_status ControlDesk::act(const Request& request, Profiler*& stream, Answer& answer, Error error) {
  const auto with_standing = [&](auto work) {
    return standing_ != nullptr ? work() : error.fail(STROBO_WRONG_STATE, "No profile has been started.");
  };
  switch (request.action) {
    case Action::kStatus:
      describe(answer.payload);
      return STROBO_OK;
    case Action::kFeatures:
      list_features(answer.payload);
      return STROBO_OK;
    case Action::kStart:
    case Action::kStream:
      return start(request, stream, error);
    case Action::kStop:
      return with_standing([&] { return on_courier([&] { return standing_->stop(error); }); });
    case Action::kPause:
      return with_standing([&] { return standing_->pause(error); });
    case Action::kResume:
      return with_standing([&] { return standing_->resume(error); });
    case Action::kSave:
      return with_standing([&] { return save(request, answer, error); });
    case Action::kRead:
    case Action::kEnd:
      return read(stream, request.action == Action::kEnd, answer, error);
    case Action::kOpenModule:
      return error.system(platform::open_module_file(request.address, answer.file), "open that module's file");
    default:
      return error.invalid("This program's Strobo, " STROBO_VERSION ", does not know that request.");
  }
}

strobo_status ControlDesk::launch(const Options& options, const Profiler::Run& run, Profiler*& profiler, Error error) {
  Owned<Profiler> fresh(make<Profiler>(options));
  if (fresh == nullptr) return error.no_memory();
  const strobo_status status = on_courier([&] { return fresh->start_for_caller(error, run); });
  Profiler* spare = fresh.release();
  if (status == STROBO_OK) std::swap(spare, profiler);
  destroy(spare);
  return status;
}

void ControlDesk::destroy(Profiler*& profiler) {
  if (profiler == nullptr) return;
  on_courier([&] {
    unmake(std::exchange(profiler, nullptr));
    return STROBO_OK;
  });
}

strobo_status ControlDesk::start(const Options& options, const Profiler::Run& run, Error error) {
  if (standing_ != nullptr && standing_->phase() != STROBO_STOPPED) {
    return error.fail(STROBO_WRONG_STATE, "A profile is in progress, and has been left as it is.");
  }
  return launch(options, run, standing_, error);
}

strobo_status ControlDesk::start(const Request& request, Profiler*& stream, Error error) {
  Options options;
  Profiler::Run run{};
  if (const strobo_status status = read_start(request, options, run, error)) return status;
  if (!run.is_pulled) return start(options, run, error);
  if (stream != nullptr) return error.fail(STROBO_WRONG_STATE, "This connection has a stream already.");
  if (streams_.load() == kMostStreams)
    return error.fail(STROBO_LIMIT, "Four callers are streaming, which is the most.");
  streams_.fetch_add(1);
  const strobo_status status = launch(options, run, stream, error);
  if (status != STROBO_OK) streams_.fetch_sub(1);
  return status;
}

void ControlDesk::drop(Profiler*& stream) {
  if (stream == nullptr) return;
  destroy(stream);
  streams_.fetch_sub(1);
}

strobo_status ControlDesk::read(Profiler*& stream, bool ends, Answer& answer, Error error) {
  if (stream == nullptr) return error.fail(STROBO_WRONG_STATE, "This connection has no stream.");
  if (ends) on_courier([&] { return stream->stop(error); });
  const strobo_status status = stream->pull(error, false, answer.payload);
  if (ends) drop(stream);
  return status;
}

Answer ControlDesk::leaving(Profiler& stream) {
  Answer answer;
  strobo_error cause{};
  const strobo_status status = stream.pull(Error(&cause), true, answer.payload);
  seal(answer, {Action::kLeaving, status, cause.message});
  return answer;
}

strobo_status ControlDesk::save(const Request& request, Answer& answer, Error error) {
  const int64_t since =
      request.last_ns != 0 ? std::max<int64_t>(standing_->extent().end - bounded(request.last_ns), 0) : 0;
  Blocks blocks;
  if (const strobo_status status = standing_->copy_recording(error, since, blocks)) return status;
  answer.payload = std::move(blocks.finish());
  answer.is_copy_of_ring = true;
  return STROBO_OK;
}

void ControlDesk::describe(Array<uint8_t>& payload) {
  constexpr size_t kMostAncestors = 32;
  std::array<uint32_t, kMostAncestors> pids{};
  std::array<uint8_t, kMostAncestors * format::kMaxVarintSize> ancestors{};
  uint8_t* end = ancestors.data();
  for (const uint32_t pid : platform::read_ancestors(pids)) end = format::put_varint(end, pid);
  std::array<char, 1024> command{};
  control::Status status{.pid = platform::process_id(),
                         .pid_space = platform::pid_space(),
                         .ancestors = format::text_of({ancestors.data(), end}),
                         .release = STROBO_VERSION,
                         .command = platform::read_command(command),
                         .streams = streams_.load()};
  if (standing_ != nullptr) {
    const Options& options = standing_->options();
    const Profiler::Extent extent = standing_->extent();
    status.phase = standing_->phase();
    status.has_recording = true;
    status.mode = options.settings.mode;
    status.clock = options.settings.clock;
    status.interval_ns = options.settings.recorded_interval();
    status.buffer_bytes = options.ring_bytes;
    status.threads = options.settings.threads.data();
    status.features = options.feature_names.data();
    status.held_ns = extent.end - extent.start;
    status.is_full = extent.is_full;
  }
  append_record(payload, status);
}

}  // namespace strobo::library
