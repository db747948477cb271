// Follows each thread's open calls while a trace runs, and gives the recorder entries and exits that always pair up.
#pragma once

#include <strobo/runtime.h>

namespace strobo::library {

// For code built with -finstrument-functions. Returns whether any that is loaded was.
bool hook_instrumented_functions();
bool has_instrumented_functions();  // The same answer, and no hooks.

// The calling thread leaves all its open calls for a while.
void suspend_traced_calls();

// As in table.h.
void entry_hook(void* function, void* returns_to);
void exit_hook(void* function, void* returns_to);
void enter_traced_call(strobo_function function, uintptr_t call);
void resume_traced_call(strobo_function function, uintptr_t call);
void exit_traced_call(uintptr_t call);

}  // namespace strobo::library
