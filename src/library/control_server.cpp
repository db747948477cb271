#include "library/control_server.h"

#include <algorithm>
#include <utility>

namespace strobo::library {
namespace {

namespace control = format::control;
using platform::kNoDescriptor;
using platform::SocketWait;

// A caller that neither asks nor reads for so long has stalled.
constexpr int64_t kPatience = 10 * platform::kSecond;

std::string_view complaint_about(control::Message::Fault fault) {
  static_assert(control::kVersion == 1);
  if (fault == control::Message::Fault::kOtherVersion) return "This program speaks version 1 of the protocol.";
  return fault == control::Message::Fault::kTooLarge ? "The request is too large." : "That is not a request.";
}

}  // namespace

struct ControlServer::Caller {
  explicit Caller(platform::Descriptor its_socket) : socket(its_socket) {}

  // False once the connection is over.
  bool send() {
    while (is_sending()) {
      const bool is_in_head = sent < answer.head.size();
      const std::optional<size_t> count = platform::send_some(
          socket,
          is_in_head ? answer.head.span().subspan(sent) : answer.payload.span().subspan(sent - answer.head.size()),
          sent == 0 ? answer.file : kNoDescriptor);
      if (!count || *count == 0) return count.has_value();
      sent += *count;
      active_at = platform::now();
    }
    begin({});
    return !is_done;
  }

  void begin(Answer next) {
    if (answer.file != kNoDescriptor) platform::close_descriptor(answer.file);
    answer = std::move(next);
    sent = 0;
  }

  bool send_before(int64_t deadline) {
    while (send() && is_sending() && platform::now() < deadline) {
      SocketWait wait{socket, true};
      platform::wait_for_sockets({&wait, 1}, deadline);
    }
    return !is_sending();
  }

  bool is_sending() const { return sent < answer.head.size() + answer.payload.size(); }

  platform::Descriptor socket;
  int64_t active_at = platform::now();
  Profiler* stream = nullptr;
  Answer answer;
  size_t sent = 0;
  bool is_done = false;  // Once it has its answer.
  size_t received = 0;
  std::array<uint8_t, control::kHeaderSize + control::kLongestRecord> input{};
};

ControlServer::ControlServer(ControlDesk& desk, const platform::ControlListener& listener, const platform::Waker& waker)
    : desk_(desk), listener_(listener), waker_(waker) {}

ControlServer::~ControlServer() {
  for (Caller*& caller : callers_) dismiss(caller);
}

void ControlServer::serve(int64_t deadline) {
  std::array<SocketWait, kMostCallers + 2> waits{};
  static_assert(waits.size() <= platform::kMaxSocketWaits);
  SocketWait& new_caller = waits[kMostCallers] = {listener_.descriptor()};
  SocketWait& woken = waits[kMostCallers + 1] = {waker_.descriptor()};
  for (size_t i = 0; i < kMostCallers; ++i) {
    if (callers_[i] == nullptr) continue;
    waits[i] = {callers_[i]->socket, callers_[i]->is_sending()};
    deadline = std::min(deadline, callers_[i]->active_at + kPatience);
  }
  platform::wait_for_sockets(waits, deadline);
  const int64_t now = platform::now();
  if (woken.is_ready) waker_.clear();
  for (size_t i = 0; i < kMostCallers; ++i) {
    if (waits[i].is_ready) {
      attend(callers_[i]);
    } else if (callers_[i] != nullptr && now >= callers_[i]->active_at + kPatience) {
      dismiss(callers_[i]);
    }
  }
  if (new_caller.is_ready) admit();
}

// Silent callers must not keep others out, so the one that has been silent longest makes room.
void ControlServer::admit() {
  const std::optional<platform::ControlListener::Caller> accepted = listener_.accept();
  if (!accepted) return;
  Caller* caller = accepted->is_allowed ? make<Caller>(accepted->socket) : nullptr;
  if (caller == nullptr) {
    const Answer refusal = Answer::refusal(accepted->is_allowed ? "There is not enough memory."
                                                                : "Only this program's user and root may control it.");
    platform::send_some(accepted->socket, refusal.head.span());
    platform::close_socket(accepted->socket);
    return;
  }
  Caller*& place = *std::ranges::min_element(callers_, {}, [](const Caller* each) {
    return each == nullptr ? 0 : each->stream != nullptr ? platform::kNever : each->active_at;
  });
  dismiss(place);
  place = caller;
}

void ControlServer::attend(Caller*& caller) {
  if ((!caller->is_sending() && !take_request(*caller)) || !caller->send()) dismiss(caller);
}

// It reads no further than one request, so the next waits in the kernel until this one is answered.
bool ControlServer::take_request(Caller& caller) {
  using Fault = control::Message::Fault;
  const auto first_message = [&] { return control::read_message({caller.input.data(), caller.received}, 0); };
  control::Message message = first_message();
  for (; message.fault == Fault::kIncomplete; message = first_message()) {
    const std::optional<size_t> count =
        platform::receive_some(caller.socket, std::span(caller.input).first(message.size).subspan(caller.received));
    if (!count || *count == 0) return count.has_value();
    caller.received += *count;
  }
  const std::optional<control::Request> request = control::decode_whole<control::Request>(message.record);
  const bool is_sending_copy = std::ranges::any_of(callers_, [](const Caller* each) {
    return each != nullptr && each->is_sending() && each->answer.is_copy_of_ring;
  });
  caller.begin(request ? desk_.answer(*request, caller.stream, !is_sending_copy)
                       : Answer::refusal(complaint_about(message.fault)));
  caller.is_done = !request || caller.answer.head.failed();
  caller.received = 0;
  caller.active_at = platform::now();
  return true;
}

void ControlServer::dismiss(Caller*& caller) {
  if (caller == nullptr) return;
  desk_.drop(caller->stream);
  caller->begin({});
  platform::close_socket(caller->socket);
  unmake(std::exchange(caller, nullptr));
}

void ControlServer::send_streams() {
  const int64_t deadline = platform::now() + 50 * platform::kMillisecond;
  for (Caller* caller : callers_) {
    if (caller == nullptr || caller->stream == nullptr || !caller->send_before(deadline)) continue;
    caller->begin(ControlDesk::leaving(*caller->stream));
    caller->send_before(deadline);
  }
}

}  // namespace strobo::library
