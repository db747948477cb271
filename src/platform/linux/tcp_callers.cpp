#include "platform/tcp_callers.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "platform/text_buffer.h"

namespace strobo::platform {
namespace {

// It is at the same place for both families.
int port_of(int socket, int (*get_name)(int, sockaddr*, socklen_t*)) {
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  if (get_name(socket, reinterpret_cast<sockaddr*>(&address), &size) != 0) return -1;
  return address.sin6_family == AF_INET || address.sin6_family == AF_INET6 ? ntohs(address.sin6_port) : -1;
}

}  // namespace

// A socket that has been closed is listed as root's, so only an open one counts.
bool is_own_tcp_caller(int its_port, int own_port) {
  const auto port_in = [](const std::string& address) {
    return std::stoi(address.substr(address.find(':') + 1), nullptr, 16);
  };
  bool is_found = false;
  for (const char* table : {"/proc/self/net/tcp", "/proc/self/net/tcp6"}) {
    std::ifstream lines(table);
    for (std::string line; std::getline(lines, line);) {
      std::string unused, local, remote;
      int state = 0;
      uid_t user = 0;
      std::istringstream fields(line);
      fields >> unused >> local >> remote >> std::hex >> state >> unused >> unused >> unused >> std::dec >> user;
      if (!fields || state != TCP_ESTABLISHED || port_in(local) != its_port || port_in(remote) != own_port) continue;
      if (user != 0 && user != geteuid()) return false;
      is_found = true;
    }
  }
  return is_found;
}

// The HTTP library does not show a handler its socket.
bool has_tcp_caller_hung_up(int its_port, int own_port) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error); entry != end(entry); entry.increment(error)) {
    const auto socket = static_cast<int>(leading_number(entry->path().filename().native()));
    if (port_of(socket, getsockname) != own_port || port_of(socket, getpeername) != its_port) continue;
    tcp_info info{};
    socklen_t size = sizeof info;
    if (getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) != 0 || info.tcpi_state == TCP_ESTABLISHED)
      return false;
  }
  return !error;
}

}  // namespace strobo::platform
