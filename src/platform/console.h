// For the commands that run until the user ends them.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include "platform/handle.h"

namespace strobo::platform {

// While one lives, Ctrl-C and the like only ask. Make it before any other thread.
class EndRequest {
 public:
  EndRequest();
  ~EndRequest();

  bool has_come();
  Handle handle() const;  // For wait_for_input.

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Takes over the terminal on the standard output, and gives it back as it was.
class FullScreen {
 public:
  FullScreen();
  ~FullScreen();

  size_t rows() const;
  void draw(std::string_view lines) const;

  std::optional<char> take_key();
  Handle handle() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace strobo::platform
