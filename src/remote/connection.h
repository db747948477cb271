// One conversation with a program that listens. Failures throw std::runtime_error.
#pragma once

#include <strobo/strobo.h>

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "format/control.h"
#include "platform/clock.h"
#include "platform/control_client.h"

namespace strobo::remote {

using format::control::Action;
using format::control::Request;

class ProtocolError : public std::runtime_error {
 public:
  explicit ProtocolError(const std::string& text = "the program's answer makes no sense") : std::runtime_error(text) {}
};

// The program has understood, and says no.
class Refusal : public ProtocolError {
 public:
  Refusal(const std::string& text, uint32_t status) : ProtocolError(text), status_(status) {}
  bool is_about_request() const { return status_ == STROBO_INVALID; }

 private:
  uint32_t status_;
};

struct Reply {
  Action action = Action::kNone;
  uint32_t status = STROBO_OK;
  std::string message;
  std::string payload;
  std::shared_ptr<platform::HeldFile> file;

  // It points into the payload.
  template <typename Record>
  Record record() const {
    const std::optional<Record> found = format::control::decode_whole<Record>(format::bytes_of(payload));
    if (!found) throw ProtocolError();
    return *found;
  }
};

// What to record. Zeros stand for the program's defaults.
struct Settings {
  format::Mode mode = format::Mode::kWall;
  format::TraceClock clock = format::TraceClock::kWall;
  uint64_t interval_ns = 0;
  uint64_t buffer_bytes = 0;
  std::string threads;
  std::string features;

  Request request(Action action) const { return {action, mode, clock, interval_ns, buffer_bytes, threads, features}; }
};

class Connection {
 public:
  static constexpr int64_t kPatience = 10 * platform::kSecond;

  explicit Connection(platform::ControlClient client) : client_(std::move(client)) {}

  // Waits for the reply, and throws Refusal unless it is a yes.
  Reply call(const Request& request, int64_t patience = kPatience);
  Reply await(int64_t patience);

  // These two never wait. Replies come in the order of the requests.
  void send(const Request& request);
  std::optional<Reply> take();

  bool is_over() const { return is_over_; }  // No more will come.
  const platform::ControlClient& client() const { return client_; }

 private:
  std::optional<Reply> take_whole();

  platform::ControlClient client_;
  std::string input_;
  std::vector<std::shared_ptr<platform::HeldFile>> files_;
  bool is_closed_ = false;
  bool is_over_ = false;
};

}  // namespace strobo::remote
