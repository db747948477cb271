#include "symbols/own_file.h"

#include <stdexcept>

#include "profile/limits.h"
#include "profile/recording_file.h"
#include "profile/system.h"

namespace strobo::symbols {

// Each user has a temporary folder of their own here, so there is no owner to check.
std::optional<OwnFile> read_own_file(const std::string& path) {
  const std::optional<profile::FileStamp> stamp = profile::stamp_of(path);
  if (!stamp) return std::nullopt;
  if (stamp->size >= profile::kMaxFileSize) throw std::runtime_error("is 2 GiB or larger, so it was not read");
  try {
    return OwnFile{profile::read_bytes(path, [](std::string_view /*start*/) {}), stamp->modified};
  } catch (const std::runtime_error&) {
    throw std::runtime_error("cannot be opened");
  }
}

}  // namespace strobo::symbols
