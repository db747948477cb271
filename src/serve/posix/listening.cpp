#include "serve/listening.h"

#include <cerrno>
#include <utility>

namespace strobo::serve {

void reserve_port(socket_t socket) {
  const int yes = 1;
  setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
}

std::error_code take_socket_error() { return {std::exchange(errno, 0), std::generic_category()}; }

}  // namespace strobo::serve
