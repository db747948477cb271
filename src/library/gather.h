// Joins the recordings that other processes write to streams with one's own.
#pragma once

#include <strobo/strobo.h>

#include "library/blocks.h"
#include "library/error.h"
#include "library/options.h"

namespace strobo::library {

strobo_status check_gather(const strobo_gather_request& request, Error error);

// `own` is a recording that lacks its end, made with `options`.
strobo_status start_gather(const strobo_gather_request& request, Blocks own, const Options& options, Error error);

}  // namespace strobo::library
