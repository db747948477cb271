#include "serve/listening.h"

namespace strobo::serve {

// Here SO_REUSEADDR would let any program take the port over.
void reserve_port(socket_t socket) {
  const int yes = 1;
  setsockopt(socket, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, reinterpret_cast<const char*>(&yes), sizeof yes);
}

std::error_code take_socket_error() {
  const int error = WSAGetLastError();
  WSASetLastError(0);
  if (error == WSAEADDRINUSE) return std::make_error_code(std::errc::address_in_use);
  return {error, std::system_category()};
}

}  // namespace strobo::serve
