// SIGNAL-SAFE.
#include "library/save_request.h"

#include "library/options.h"

namespace strobo::library {

strobo_status SaveRequest::make(const strobo_save_request& request, int64_t now, int64_t gap, Error error) {
  if (const strobo_status status = error.check_path(request.path)) return status;
  if (request.before_ns < 0 || request.after_ns < 0 || request.after_ns > kLongestWait) {
    return error.invalid("The times before and after a request cannot be negative, nor the latter over a year.");
  }
  if (State found = State::kIdle; !state_.compare_exchange_strong(found, State::kFilling)) {
    return found == State::kClosed ? error.fail(STROBO_WRONG_STATE, "The profiler is not running.")
                                   : error.fail(STROBO_LIMIT, "Another requested save is pending.");
  }
  if (last_made_at_ != 0 && gap != 0 && now - last_made_at_ < gap) {
    state_.store(State::kIdle);
    return error.fail(STROBO_LIMIT, "It is too soon after the last requested save.");
  }
  last_made_at_ = now;
  details_.since = request.before_ns != 0 ? now - request.before_ns : 0;
  details_.due = now + request.after_ns;
  details_.done = request.done;
  details_.context = request.context;
  platform::make_absolute(request.path, details_.path);
  state_.store(State::kPending);
  return STROBO_OK;
}

void SaveRequest::open() {
  last_made_at_ = 0;
  state_.store(State::kIdle);
}

bool SaveRequest::close() {
  State found = State::kIdle;
  return state_.compare_exchange_strong(found, State::kClosed);
}

}  // namespace strobo::library
