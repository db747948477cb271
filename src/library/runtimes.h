// The runtimes that have registered, and what they are told of starts and stops.
#pragma once

#include <strobo/runtime.h>

namespace strobo::library {

// Brings each up to date with the sinks that are open. Call it with no lock held.
void tell_runtimes();

bool has_tracing_runtime();

void forget_runtimes_lock();  // In a forked child.

// As in table.h.
strobo_status register_runtime(const strobo_runtime_hooks* hooks, strobo_runtime** runtime, strobo_error* error);
void unregister_runtime(strobo_runtime* runtime);

}  // namespace strobo::library
