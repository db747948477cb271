// The control's connections. Nothing here waits for a caller, and each has a fixed amount of room. For one thread.
#pragma once

#include <array>
#include <cstdint>

#include "library/control_desk.h"
#include "platform/control_socket.h"

namespace strobo::library {

class ControlServer {
 public:
  ControlServer(ControlDesk& desk, const platform::ControlListener& listener, const platform::Waker& waker);
  ControlServer(const ControlServer&) = delete;
  ControlServer& operator=(const ControlServer&) = delete;
  ~ControlServer();

  // Sleeps until there is something to do, the waker wakes it, or `deadline`, and does it.
  void serve(int64_t deadline);

  // Gives each stream's caller what it has not read yet, if it takes that at once.
  void send_streams();

 private:
  static constexpr size_t kMostCallers = 32;
  struct Caller;

  void admit();
  void attend(Caller*& caller);
  bool take_request(Caller& caller);
  void dismiss(Caller*& caller);

  ControlDesk& desk_;
  const platform::ControlListener& listener_;
  const platform::Waker& waker_;
  std::array<Caller*, kMostCallers> callers_{};
};

}  // namespace strobo::library
