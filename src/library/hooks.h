// Puts in place what the features for unmodified programs need. A hook stays, and does nothing while no sink wants it.
// Only hooks_serve is SIGNAL-SAFE.
#pragma once

#include <strobo/strobo.h>

#include "platform/compiler.h"
#include "recorder/output.h"

namespace strobo::library {

// A `strobo_activity` for the hooks.
inline constinit uint64_t hook_activity = 0;

inline bool hooks_serve(recorder::Features features) { return (platform::load_relaxed(hook_activity) & features) != 0; }

// For a sink that is open.
void install_hooks(size_t sink);

// Each system has its own. They return whether some calls cannot be seen.
bool hook_heap_calls();
bool hook_file_calls();

}  // namespace strobo::library
