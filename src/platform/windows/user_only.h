// For a file, a pipe or shared memory that only this process's user can open.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "platform/windows/nt.h"

namespace strobo::platform {

// It is put together here, since advapi32.dll would bring several more DLLs into the program.
class UserOnly {
 public:
  UserOnly() {
    struct {
      TOKEN_USER user;
      std::array<uint8_t, SECURITY_MAX_SID_SIZE> sid;
    } answer{};
    HANDLE token = nullptr;
    ULONG size = 0;
    NtOpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token);
    // With no entry in the list, nobody can open it.
    const bool is_known =
        NtQueryInformationToken(OwnedHandle(token).get(), TokenUser, &answer, sizeof answer, &size) >= 0;
    const size_t sid_size = is_known ? 8 + 4 * static_cast<const SID*>(answer.user.User.Sid)->SubAuthorityCount : 0;
    if (is_known) std::memcpy(list_.sid.data(), answer.user.User.Sid, sid_size);
    list_.header = {ACL_REVISION, 0, sizeof list_, static_cast<WORD>(is_known ? 1 : 0), 0};
    list_.entry = {ACCESS_ALLOWED_ACE_TYPE, 0, static_cast<WORD>(sizeof list_.entry + sizeof list_.rights + sid_size)};
    descriptor_ = {.Revision = SECURITY_DESCRIPTOR_REVISION,
                   .Control = SE_DACL_PRESENT | SE_DACL_PROTECTED,
                   .Dacl = &list_.header};
  }
  UserOnly(const UserOnly&) = delete;
  UserOnly& operator=(const UserOnly&) = delete;

  SECURITY_ATTRIBUTES* attributes() { return &attributes_; }

 private:
  struct {
    ACL header{};
    ACE_HEADER entry{};
    ACCESS_MASK rights = GENERIC_ALL;
    std::array<uint8_t, SECURITY_MAX_SID_SIZE> sid{};
  } list_;
  SECURITY_DESCRIPTOR descriptor_{};
  SECURITY_ATTRIBUTES attributes_{sizeof attributes_, &descriptor_, FALSE};
};

}  // namespace strobo::platform
