#include "profile/hashing.h"

#include <chrono>

namespace strobo::profile {

uint64_t hash_seed() {
  static const uint64_t seed = std::chrono::steady_clock::now().time_since_epoch().count();
  return seed;
}

size_t Hasher::operator()(std::string_view text) const {
  uint64_t hash = (*this)(uint64_t{text.size()});
  while (!text.empty()) {
    uint64_t word = 0;
    text.remove_prefix(text.copy(reinterpret_cast<char*>(&word), sizeof word));
    hash = (*this)(hash + word);
  }
  return hash;
}

}  // namespace strobo::profile
