#pragma once

#include <sys/types.h>

#include "platform/linux/descriptor.h"

namespace strobo::platform {

// Tells a signal that was sent to the whole process group, and so has reached the command already, from one that was
// sent to this process alone. Nothing in the signal says so; an idle process in the same group sees only the former.
class SignalWitness {
 public:
  // The signals in question must be blocked.
  SignalWitness();
  ~SignalWitness();

  bool also_got(int signal) const;

 private:
  Descriptor line_;
  pid_t pid_ = -1;
};

}  // namespace strobo::platform
