// The calling thread's own stack, taken at once.
#pragma once

#include <strobo/strobo.h>

#include "format/sample.h"
#include "recorder/annotations.h"

// One allocation, with the frames and the scopes after it.
struct strobo_backtrace {
  strobo::format::Sample sample;
};

namespace strobo::library {

// It ends at the function whose stack pointer is `caller`, and holds until the thread's next marker.
format::Sample own_stack(recorder::Annotations& annotations, uintptr_t caller);

// As in table.h.
strobo_backtrace* take_backtrace(strobo_scope_stack* stack, uintptr_t caller);

}  // namespace strobo::library
