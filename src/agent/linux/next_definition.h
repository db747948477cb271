// Finds the function that one of the agent's stands in front of, whichever glibc this is.
#pragma once

namespace strobo::agent {

// A function whose first version behaves otherwise.
struct Renewed {
  const char* name;
  const char* version;
};

// No lookup in it fails: that would call the program's `malloc`, before the program can have set it up.
void* find_next_definition(const char* name);

}  // namespace strobo::agent
