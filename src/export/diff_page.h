#pragma once

#include "export/export.h"
#include "profile/difference.h"

namespace strobo::exports {

// A page with a differential flame graph. The difference must have its tree.
void write_diff_page(const profile::Difference& difference, const Sink& sink);

}  // namespace strobo::exports
