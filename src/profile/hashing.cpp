#include "profile/hashing.h"

#include <chrono>

namespace strobo::profile {

uint64_t hash_seed() {
  static const uint64_t seed = std::chrono::steady_clock::now().time_since_epoch().count();
  return seed;
}

}  // namespace strobo::profile
