// The reader of one kind of unwind table. SIGNAL-SAFE.
#pragma once

#include "unwind/address_space.h"

namespace strobo::unwind {

struct TableFormat {};

}  // namespace strobo::unwind
