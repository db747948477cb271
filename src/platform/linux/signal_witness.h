#pragma once

#include <sys/types.h>

#include <cstdint>

#include "platform/posix/descriptor.h"

namespace strobo::platform {

// Tells a signal that was sent to the whole process group, and so has reached the command already, from one that was
// sent to this process alone. Nothing in the signal says so; an idle process in the same group sees only the former.
// That process is `cat`, so that a signal sent to every process called "strobo" does not seem to be the group's.
class SignalWitness {
 public:
  // The signals in question must be blocked.
  SignalWitness();
  ~SignalWitness();

  bool also_got(int signal);

 private:
  pid_t start() const;
  static void dismiss(pid_t witness);

  Descriptor input_, never_written_;
  pid_t pid_ = -1;
  uint64_t seen_ = 0;
};

}  // namespace strobo::platform
