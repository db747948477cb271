#include "platform/cycle_counter.h"

namespace strobo::platform {

// The architecture has one counter for the whole system, at a fixed rate.
bool cycles_are_steady() { return true; }

}  // namespace strobo::platform
