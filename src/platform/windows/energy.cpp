// By the performance counters "Energy Meter", which Windows has on some machines.
#include "platform/energy.h"

#include <algorithm>
#include <string_view>

#include "platform/mutex.h"
#include "platform/text_buffer.h"
#include "platform/windows/wide_text.h"
// After windows.h.
#include <pdh.h>

namespace strobo::platform {
namespace {

// One query serves all meters, and stays open. pdh.dll is loaded only for it.
class Counters {
 public:
  // Calls take(name, microjoules) for each of the processor's packages.
  template <typename Take>
  void read(Take take) {
    const Lock lock(mutex_);
    if (counter_ == nullptr) open();
    DWORD size = sizeof answer_, count = 0;
    if (counter_ == nullptr || collect_(query_) != ERROR_SUCCESS ||
        get_(counter_, &size, &count, answer_.data()) != ERROR_SUCCESS)
      return;
    for (const PDH_RAW_COUNTER_ITEM_W& item : std::span(answer_).first(count)) {
      constexpr double kMicrojoulesPerPicowattHour = 3.6e-3;
      std::array<char, 48> name{};
      if (!narrow(item.szName, name).ends_with("_PKG")) continue;
      take(name.data(),
           static_cast<uint64_t>(static_cast<double>(item.RawValue.FirstValue) * kMicrojoulesPerPicowattHour));
    }
  }

 private:
  void open() {
    if (LoadLibraryExW(L"pdh.dll", nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32) == nullptr) return;
    const auto open_query = system_function<decltype(PdhOpenQueryW)>(L"pdh.dll", "PdhOpenQueryW");
    const auto add = system_function<decltype(PdhAddEnglishCounterW)>(L"pdh.dll", "PdhAddEnglishCounterW");
    collect_ = system_function<decltype(PdhCollectQueryData)>(L"pdh.dll", "PdhCollectQueryData");
    get_ = system_function<decltype(PdhGetRawCounterArrayW)>(L"pdh.dll", "PdhGetRawCounterArrayW");
    if (open_query == nullptr || add == nullptr || collect_ == nullptr || get_ == nullptr) return;
    if (query_ == nullptr && open_query(nullptr, 0, &query_) != ERROR_SUCCESS) return;
    if (add(query_, LR"(\Energy Meter(*)\Energy)", 0, &counter_) != ERROR_SUCCESS) counter_ = nullptr;
  }

  Mutex mutex_;  // For all the rest.
  PDH_HQUERY query_ = nullptr;
  PDH_HCOUNTER counter_ = nullptr;
  decltype(&PdhCollectQueryData) collect_ = nullptr;
  decltype(&PdhGetRawCounterArrayW) get_ = nullptr;
  std::array<PDH_RAW_COUNTER_ITEM_W, 1024> answer_{};  // The items, and then their names.
};

constinit Counters counters;

}  // namespace

const char* EnergyMeter::open() {
  count_ = 0;
  counters.read([&](std::string_view name, uint64_t reading) {
    if (count_ == packages_.size()) return;
    Package& package = packages_[count_++] = {.reading = reading};
    TextBuffer(package.path).add(name);
    TextBuffer(package.counter_name).add(name).add(" joules");
  });
  return count_ != 0 ? nullptr : "Power was not recorded: this machine has no Energy Meter counters for its processor.";
}

std::span<const EnergyMeter::Package> EnergyMeter::read() {
  const std::span packages = std::span(packages_).first(count_);
  if (packages.empty()) return packages;
  counters.read([&](std::string_view name, uint64_t reading) {
    for (Package& package : packages) {
      if (name != package.path.data()) continue;
      package.used += reading - std::min(package.reading, reading);
      package.reading = reading;
    }
  });
  return packages;
}

}  // namespace strobo::platform
