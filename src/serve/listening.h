// Where the systems' sockets differ.
#pragma once

#include <httplib.h>

#include <system_error>

namespace strobo::serve {

// No second server can then share the port, as the library's default would let it.
void reserve_port(socket_t socket);

// That of this thread's last call on a socket. Taking it clears it.
std::error_code take_socket_error();

}  // namespace strobo::serve
