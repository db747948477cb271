#include "profile/recording.h"

#include <fmt/core.h>

#include "profile/text.h"

namespace strobo::profile {
namespace {

// No real file's name is longer. This bounds the many names that are made from one.
constexpr size_t kMaxFileNameSize = 255;

}  // namespace

std::string_view Process::name() const {
  return executable.empty() ? "[unknown process]" : file_name(executable).substr(0, kMaxFileNameSize);
}

std::string_view Binary::name() const { return file_name(paths.front()).substr(0, kMaxFileNameSize); }

std::string state_name(const Recording& recording, const Activity& activity) {
  if (activity.is_running()) return "running";
  if (activity.state == format::ThreadState::kRunnable) return "runnable";
  return activity.wait == 0 ? "blocked" : fmt::format("blocked: {}", recording.texts[activity.wait]);
}

std::string address_name(const Binary& binary, uint64_t address) {
  return fmt::format("{}+{:#x}", binary.name(), address);
}

}  // namespace strobo::profile
