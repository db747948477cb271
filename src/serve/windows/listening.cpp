#include "serve/listening.h"

#include <system_error>

namespace strobo::serve {

// Here SO_REUSEADDR would let any program take the port over.
void reserve_port(socket_t socket) {
  const int yes = 1;
  setsockopt(socket, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, reinterpret_cast<const char*>(&yes), sizeof yes);
}

std::string take_socket_error() {
  const int error = WSAGetLastError();
  WSASetLastError(0);
  if (error == WSAEADDRINUSE) return "Address already in use";
  return error != 0 ? std::system_category().message(error) : "";
}

}  // namespace strobo::serve
