#pragma once

#include <strobo/profile.hpp>

#include "profile/recording.h"

namespace strobo {

struct Recording::Content {
  profile::Recording recording;
};

}  // namespace strobo
