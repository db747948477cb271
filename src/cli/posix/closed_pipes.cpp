#include "cli/closed_pipes.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <string_view>

#include "platform/launch.h"

namespace strobo::cli {

// `exec` undoes a handler, but would pass SIG_IGN on.
void outlive_closed_pipes() {
  if (std::signal(SIGPIPE, [](int /*number*/) {}) == SIG_IGN) std::signal(SIGPIPE, SIG_IGN);
}

// The stream's own error flag would miss `-o /dev/stdout`, and the error alone may be a socket's.
void end_if_output_is_closed(const std::exception& error) {
  if (!std::string_view(error.what()).ends_with(std::strerror(EPIPE))) return;
  pollfd output{STDOUT_FILENO, POLLOUT};
  if (poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP)) != 0)
    platform::end_like({.signalled = true, .code = SIGPIPE});
}

}  // namespace strobo::cli
