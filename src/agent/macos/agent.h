#pragma once

// Has dyld send every other image's calls of `original` to `replacement`. The agent's own go straight on.
#define STROBO_INTERPOSE(original, replacement)                                                                     \
  [[gnu::used, gnu::section("__DATA,__interpose")]] const std::array<decltype(&original), 2> replacement##_pair = { \
      replacement, original}

namespace strobo::agent {

// Whether the agent has started in this very process. A child of `vfork` is a copy that has run no handlers.
bool is_in_charge();

// Whether new programs should get the agent. Also for such a child.
bool follows_children();

// Once, at the start: notes the agent's file and its variables.
void remember_environment();

}  // namespace strobo::agent
