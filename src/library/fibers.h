// Fibers, and the sources of script frames that are attached to them. As in table.h.
#pragma once

#include <strobo/runtime.h>

namespace strobo::library {

strobo_fiber* create_fiber();
void destroy_fiber(strobo_fiber* fiber);
strobo_fiber* switch_fiber(strobo_scope_stack* stack, strobo_fiber* fiber);

strobo_status attach_script(const strobo_script_source* source, strobo_script** script, strobo_error* error);
void detach_script(strobo_script* script);

}  // namespace strobo::library
