// By the powercap counters.
#include "platform/energy.h"

#include <fcntl.h>

#include <optional>
#include <utility>

#include "platform/hosting.h"
#include "platform/linux/syscall.h"
#include "platform/text_buffer.h"

namespace strobo::platform {
namespace {

using Line = std::array<char, 40>;

std::string_view read_line(std::string_view folder, std::string_view file, Line& line) {
  std::array<char, 600> path{};
  const long descriptor =
      sys(SYS_openat, AT_FDCWD, TextBuffer(path).add(folder).add(file).c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {};
  const long size = sys(SYS_read, descriptor, line.data(), line.size());
  sys(SYS_close, descriptor);
  std::string_view text(line.data(), std::max(size, 0L));
  return take_until(text, '\n');
}

std::optional<uint64_t> read_number(std::string_view folder, std::string_view file) {
  Line line{};
  const std::string_view text = read_line(folder, file, line);
  return text.empty() ? std::nullopt : std::optional(leading_number(text));
}

}  // namespace

const char* EnergyMeter::open() {
  const char* root = trusted_variable("STROBO_POWERCAP");
  bool is_present = false;
  count_ = 0;
  for (size_t zone = 0; zone < packages_.size(); ++zone) {
    Package& package = packages_[count_] = {};
    TextBuffer folder(package.path);
    folder.add(root != nullptr ? root : "/sys/class/powercap").add("/intel-rapl:").add(zone);
    Line line{};
    const std::string_view name = read_line(folder.view(), "/name", line);
    if (!name.starts_with("package")) continue;
    is_present = true;
    const std::optional<uint64_t> reading = read_number(folder.view(), "/energy_uj");
    const std::optional<uint64_t> range = read_number(folder.view(), "/max_energy_range_uj");
    if (!reading || !range) continue;
    TextBuffer(package.counter_name).add(name).add(" joules");
    package.reading = *reading;
    package.range = *range;
    ++count_;
  }
  if (count_ != 0) return nullptr;
  return is_present ? "Power was not recorded: this user cannot read energy_uj under /sys/class/powercap. Usually only "
                      "root can."
                    : "Power was not recorded: this machine has no package counters under /sys/class/powercap.";
}

std::span<const EnergyMeter::Package> EnergyMeter::read() {
  for (Package& package : std::span(packages_).first(count_)) {
    const uint64_t reading = read_number(package.path.data(), "/energy_uj").value_or(package.reading);
    const uint64_t before = std::exchange(package.reading, reading);
    package.used += reading >= before ? reading - before : std::max(package.range, before) - before + reading;
  }
  return std::span(packages_).first(count_);
}

}  // namespace strobo::platform
