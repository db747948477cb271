#include "platform/console.h"

#include <sys/ioctl.h>
#include <termios.h>

#include <csignal>
#include <cstdio>
#include <string>

#include "platform/posix/host.h"
#include "platform/screen_codes.h"

namespace strobo::platform {
namespace {

void send(std::string_view codes) {
  std::fwrite(codes.data(), 1, codes.size(), stdout);
  std::fflush(stdout);
}

}  // namespace

struct EndRequest::State {
  sigset_t before{};
  Descriptor signals;
  bool has_come = false;
};

// Under `nohup`, a hang-up stays ignored.
EndRequest::EndRequest() : state_(std::make_unique<State>()) {
  sigset_t set{};
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (signal != SIGHUP || action.sa_handler != SIG_IGN) sigaddset(&set, signal);
  }
  state_->signals = Descriptor(or_throw(watch_signals(set), "cannot watch for signals"));
  sigaddset(&set, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &set, &state_->before);
}

EndRequest::~EndRequest() {
  has_come();
  sigaddset(&state_->before, SIGXFSZ);
  pthread_sigmask(SIG_SETMASK, &state_->before, nullptr);
}

bool EndRequest::has_come() {
  while (take_signal(state_->signals)) state_->has_come = true;
  return state_->has_come;
}

Handle EndRequest::handle() const { return state_->signals.get(); }

struct FullScreen::State {
  std::optional<termios> modes;
};

// Ctrl-Z is off: it would leave the terminal in this state, and the program would end the stream.
FullScreen::FullScreen() : state_(std::make_unique<State>()) {
  if (termios modes{}; tcgetattr(STDIN_FILENO, &modes) == 0) {
    state_->modes = modes;
    modes.c_lflag &= ~(ICANON | ECHO);
    modes.c_cc[VMIN] = modes.c_cc[VTIME] = 0;
    modes.c_cc[VSUSP] = modes.c_cc[VQUIT] = _POSIX_VDISABLE;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  }
  send("\033[?1049h\033[?25l\033[?7l");
}

FullScreen::~FullScreen() {
  send("\033[?7h\033[?25h\033[?1049l");
  if (state_->modes) tcsetattr(STDIN_FILENO, TCSAFLUSH, &*state_->modes);
}

size_t FullScreen::rows() const {
  constexpr size_t kUsualRows = 24;
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row != 0 ? size.ws_row : kUsualRows;
}

void FullScreen::draw(std::string_view lines) const { send(screen_codes(lines, rows())); }

std::optional<char> FullScreen::take_key() {
  char key = 0;
  return state_->modes && read(STDIN_FILENO, &key, 1) == 1 ? std::optional(key) : std::nullopt;
}

Handle FullScreen::handle() const { return state_->modes ? STDIN_FILENO : -1; }

}  // namespace strobo::platform
