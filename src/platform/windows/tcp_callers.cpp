#include "platform/tcp_callers.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "platform/windows/process_user.h"
// These need <windows.h> first, and each the one before.
// clang-format off
#include <winsock2.h>
#include <ws2tcpip.h>
#include <iphlpapi.h>
// clang-format on

namespace strobo::platform {
namespace {

// Adds the owners of the open sockets of one family that have these ports. False if they cannot be listed.
template <typename Table>
bool add_owners(ULONG family, int local_port, int remote_port, std::vector<DWORD>& owners) {
  std::vector<DWORD> memory;
  DWORD error = ERROR_INSUFFICIENT_BUFFER;
  for (DWORD size = sizeof(Table); error == ERROR_INSUFFICIENT_BUFFER;) {
    memory.resize(2 * (size / sizeof(DWORD) + 1));  // The table may grow meanwhile.
    size = static_cast<DWORD>(memory.size() * sizeof(DWORD));
    error = GetExtendedTcpTable(memory.data(), &size, FALSE, family, TCP_TABLE_OWNER_PID_CONNECTIONS, 0);
  }
  if (error != NO_ERROR) return error == ERROR_NOT_SUPPORTED;
  const auto* table = reinterpret_cast<const Table*>(memory.data());
  const auto* rows = table->table;
  for (const auto* row = rows; row != rows + table->dwNumEntries; ++row) {
    if (row->dwState == MIB_TCP_STATE_ESTAB && ntohs(static_cast<u_short>(row->dwLocalPort)) == local_port &&
        ntohs(static_cast<u_short>(row->dwRemotePort)) == remote_port) {
      owners.push_back(row->dwOwningPid);
    }
  }
  return true;
}

std::optional<std::vector<DWORD>> owners_of(int local_port, int remote_port) {
  std::vector<DWORD> owners;
  if (add_owners<MIB_TCPTABLE_OWNER_PID>(AF_INET, local_port, remote_port, owners) &&
      add_owners<MIB_TCP6TABLE_OWNER_PID>(AF_INET6, local_port, remote_port, owners)) {
    return owners;
  }
  return std::nullopt;
}

// Not the system itself, as whom drivers and proxies connect for any user.
bool is_own_user(DWORD pid) {
  const OwnedHandle process(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid));
  if (!process) return false;
  const ProcessUser its(process.get());
  const ProcessUser own(GetCurrentProcess());
  return its.sid() != nullptr && own.sid() != nullptr && EqualSid(its.sid(), own.sid());
}

}  // namespace

bool is_own_tcp_caller(int its_port, int own_port) {
  const std::optional<std::vector<DWORD>> owners = owners_of(its_port, own_port);
  return owners && !owners->empty() && std::ranges::all_of(*owners, is_own_user);
}

bool has_tcp_caller_hung_up(int its_port, int own_port) {
  const std::optional<std::vector<DWORD>> owners = owners_of(own_port, its_port);
  return owners && owners->empty();
}

}  // namespace strobo::platform
