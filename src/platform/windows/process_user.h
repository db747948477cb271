#pragma once

#include <array>
#include <cstddef>

#include "platform/windows/system.h"

namespace strobo::platform {

// Whom a process runs as.
class ProcessUser {
 public:
  explicit ProcessUser(HANDLE process) {
    HANDLE opened = nullptr;
    if (!OpenProcessToken(process, TOKEN_QUERY, &opened)) return;
    const OwnedHandle token(opened);
    DWORD size = 0;
    if (GetTokenInformation(opened, TokenUser, bytes_.data(), static_cast<DWORD>(bytes_.size()), &size))
      sid_ = reinterpret_cast<const TOKEN_USER*>(bytes_.data())->User.Sid;
  }
  ProcessUser(const ProcessUser&) = delete;
  ProcessUser& operator=(const ProcessUser&) = delete;

  PSID sid() const { return sid_; }  // Null if it cannot be told.

 private:
  alignas(TOKEN_USER) std::array<std::byte, sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE> bytes_{};
  PSID sid_ = nullptr;
};

}  // namespace strobo::platform
