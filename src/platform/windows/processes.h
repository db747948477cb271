// What can be told of other processes.
#pragma once

#include <cstdint>

#include "platform/windows/nt.h"

namespace strobo::platform {

// 0 if it cannot be told, or has ended: Windows may then have given its id to a younger process.
inline uint32_t parent_of(uint32_t pid) {
  const auto started_at = [](const OwnedHandle& process) {
    FILETIME created{}, ended{}, kernel{}, user{};
    return process && GetProcessTimes(process.get(), &created, &ended, &kernel, &user) != 0 ? to_unix_time(created)
                                                                                            : INT64_MAX;
  };
  struct {
    uint64_t exit_status, peb, affinity, priority, pid, parent;
  } basics{};
  const OwnedHandle child(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid));
  if (!child || NtQueryInformationProcess(child.get(), 0, &basics, sizeof basics, nullptr) < 0) return 0;
  const auto parent = static_cast<uint32_t>(basics.parent);
  return started_at(OwnedHandle(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, parent))) <= started_at(child)
             ? parent
             : 0;
}

}  // namespace strobo::platform
