// Times and statuses. Include <strobo/strobo.hpp>, not this file.
#pragma once

#include <strobo/strobo.h>

#include <chrono>
#include <cstdint>
#include <string_view>

namespace strobo {

using Duration = std::chrono::nanoseconds;

struct Clock {
  using rep = Duration::rep;
  using period = Duration::period;
  using duration = Duration;
  using time_point = std::chrono::time_point<Clock>;
  static constexpr bool is_steady = true;  // NOLINT(readability-identifier-naming): the standard's name.
  static time_point now() { return time_point(Duration(strobo_now())); }
};
using Time = Clock::time_point;

// True if all went well. It allocates nothing, so a signal handler may have one.
class Status {
 public:
  Status() { error_.message[0] = '\0'; }
  Status(strobo_status code, std::string_view message) : code_(code) {
    error_.message[message.copy(error_.message, sizeof error_.message - 1)] = '\0';
  }

  // Calls a function of strobo.h, adding its last argument.
  template <typename Function, typename... Arguments>
  static Status of(Function function, Arguments... arguments) {
    Status status;
    status.code_ = function(arguments..., &status.error_);
    return status;
  }

  explicit operator bool() const { return code_ == STROBO_OK; }
  strobo_status code() const { return code_; }
  const char* message() const { return error_.message; }

 private:
  strobo_status code_ = STROBO_OK;
  strobo_error error_;
};

namespace detail {

template <auto kRelease>
struct Release {
  template <typename Handle>
  void operator()(Handle* handle) const {
    kRelease(handle);
  }
};

inline int64_t ns_of(Time time) { return time.time_since_epoch().count(); }

}  // namespace detail

}  // namespace strobo
