// What can be told of the other end of a TCP connection to this process.
#pragma once

namespace strobo::platform {

// Whether it is on this machine, and is this process's user or root. False if that cannot be told.
bool is_own_tcp_caller(int its_port, int own_port);

// False if that cannot be told.
bool has_tcp_caller_hung_up(int its_port, int own_port);

}  // namespace strobo::platform
