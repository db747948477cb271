// Lets callers outside the process start, stop and read profilers. docs/control.md is the manual.
// SIGNAL-SAFE where it says so.
#pragma once

#include <strobo/strobo.h>

namespace strobo::library {

constexpr const char* kControlVariable = "STROBO_CONTROL";

// As in table.h.
strobo_status control_listen(const strobo_control_options* options, strobo_error* error);
void control_close();

// The rest is for the agent, which sees what the library alone cannot. Each does nothing unless this process listens,
// and is then SIGNAL-SAFE.
bool is_listening();  // Or its children will.
void control_before_exit();
void control_before_exec();

// While one of these lives, the process has none of the control's threads. What they had recorded is lost. The next
// inherit the rights of the thread that ends the pause.
class ControlPause {
 public:
  ControlPause();
  ~ControlPause();
  ControlPause(const ControlPause&) = delete;
  ControlPause& operator=(const ControlPause&) = delete;

 private:
  bool was_listening_;
};

}  // namespace strobo::library
