// Does what callers ask for. For the control's worker thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "format/control.h"
#include "library/crew.h"
#include "library/heap.h"
#include "library/profiler.h"

namespace strobo::library {

struct Answer {
  static Answer refusal(std::string_view why);

  Array<uint8_t> head;  // The header and the reply.
  Array<uint8_t> payload;
  platform::Descriptor file = platform::kNoDescriptor;  // Its taker closes it.
  bool is_copy_of_ring = false;
};

class ControlDesk {
 public:
  // It keeps `streams` at their number.
  ControlDesk(Crew& crew, std::atomic<uint32_t>& streams) : crew_(crew), streams_(streams) {}
  ControlDesk(const ControlDesk&) = delete;
  ControlDesk& operator=(const ControlDesk&) = delete;
  ~ControlDesk();

  // The profiler that stays in the program.
  strobo_status start(const Options& options, Error error) { return start(options, {options.sampling_mode}, error); }

  // `stream` is the caller's own, or null.
  Answer answer(const format::control::Request& request, Profiler*& stream, bool may_copy_ring);
  void drop(Profiler*& stream);
  static Answer leaving(Profiler& stream);

 private:
  using Request = format::control::Request;

  template <typename Work>
  strobo_status on_courier(Work work);

  strobo_status act(const Request& request, Profiler*& stream, Answer& answer, Error error);
  strobo_status launch(const Options& options, const Profiler::Run& run, Profiler*& profiler, Error error);
  void destroy(Profiler*& profiler);
  strobo_status start(const Options& options, const Profiler::Run& run, Error error);
  strobo_status start(const Request& request, Profiler*& stream, Error error);
  strobo_status read(Profiler*& stream, bool ends, Answer& answer, Error error);
  strobo_status save(const Request& request, Answer& answer, Error error);
  void describe(Array<uint8_t>& payload);

  Crew& crew_;
  std::atomic<uint32_t>& streams_;
  Profiler* standing_ = nullptr;
};

}  // namespace strobo::library
