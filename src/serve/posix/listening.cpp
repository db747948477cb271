#include "serve/listening.h"

#include <cerrno>
#include <cstring>
#include <utility>

namespace strobo::serve {

void reserve_port(socket_t socket) {
  const int yes = 1;
  setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
}

std::string take_socket_error() { return errno != 0 ? std::strerror(std::exchange(errno, 0)) : ""; }

}  // namespace strobo::serve
