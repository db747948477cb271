// Where the systems' sockets differ.
#pragma once

#include <httplib.h>

#include <string>

namespace strobo::serve {

// No second server can then share the port, as the library's default would let it.
void reserve_port(socket_t socket);

// That of this thread's last call on a socket, or nothing. Taking it clears it.
std::string take_socket_error();

}  // namespace strobo::serve
