#include "platform/console.h"

#include <string>
#include <system_error>

#include "platform/screen_codes.h"
#include "platform/windows/unicode.h"

namespace strobo::platform {
namespace {

// The handler runs on a thread of Windows' making, and may outlive an EndRequest. So the event is never closed.
HANDLE end_event() {
  static HANDLE event = CreateEventW(nullptr, TRUE, FALSE, nullptr);
  return event;
}

// For all but the two keys, Windows ends the process when this returns, or after a few seconds.
BOOL WINAPI ask_to_end(DWORD cause) {
  SetEvent(end_event());
  if (cause != CTRL_C_EVENT && cause != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

HANDLE output() { return GetStdHandle(STD_OUTPUT_HANDLE); }
HANDLE input() { return GetStdHandle(STD_INPUT_HANDLE); }

void send(std::string_view codes) {
  const std::wstring wide = to_wide(codes);
  DWORD written = 0;
  WriteConsoleW(output(), wide.data(), static_cast<DWORD>(wide.size()), &written, nullptr);
}

// Returns the mode as it was, if this is a console.
std::optional<DWORD> change_mode(HANDLE console, DWORD added, DWORD removed) {
  DWORD mode = 0;
  if (!GetConsoleMode(console, &mode)) return std::nullopt;
  SetConsoleMode(console, (mode | added) & ~removed);
  return mode;
}

}  // namespace

struct EndRequest::State {};

EndRequest::EndRequest() {
  if (end_event() == nullptr || !ResetEvent(end_event()) || !SetConsoleCtrlHandler(ask_to_end, TRUE))
    throw std::system_error(static_cast<int>(GetLastError()), std::system_category(), "cannot watch for Ctrl-C");
}

EndRequest::~EndRequest() { SetConsoleCtrlHandler(ask_to_end, FALSE); }

bool EndRequest::has_come() { return WaitForSingleObject(end_event(), 0) == WAIT_OBJECT_0; }

Handle EndRequest::handle() const { return number_of(end_event()); }

struct FullScreen::State {
  std::optional<DWORD> input_mode = change_mode(input(), 0, ENABLE_LINE_INPUT | ENABLE_ECHO_INPUT);
  std::optional<DWORD> output_mode =
      change_mode(output(), ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING, DISABLE_NEWLINE_AUTO_RETURN);
};

FullScreen::FullScreen() : state_(std::make_unique<State>()) { send("\033[?1049h\033[?25l\033[?7l"); }

FullScreen::~FullScreen() {
  send("\033[?7h\033[?25h\033[?1049l");
  if (state_->output_mode) SetConsoleMode(output(), *state_->output_mode);
  if (!state_->input_mode) return;
  FlushConsoleInputBuffer(input());
  SetConsoleMode(input(), *state_->input_mode);
}

size_t FullScreen::rows() const {
  constexpr size_t kUsualRows = 24;
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  return GetConsoleScreenBufferInfo(output(), &screen) ? screen.srWindow.Bottom - screen.srWindow.Top + 1 : kUsualRows;
}

void FullScreen::draw(std::string_view lines) const { send(screen_codes(lines, rows())); }

// The handle is signalled by every kind of event, so the others are taken too.
std::optional<char> FullScreen::take_key() {
  INPUT_RECORD event{};
  for (DWORD count = 0; state_->input_mode && GetNumberOfConsoleInputEvents(input(), &count) && count != 0 &&
                        ReadConsoleInputW(input(), &event, 1, &count);) {
    if (event.EventType != KEY_EVENT || !event.Event.KeyEvent.bKeyDown) continue;
    const wchar_t letter = event.Event.KeyEvent.uChar.UnicodeChar;
    if (letter != 0 && letter < 0x80) return static_cast<char>(letter);
  }
  return std::nullopt;
}

Handle FullScreen::handle() const { return state_->input_mode ? number_of(input()) : kNoHandle; }

}  // namespace strobo::platform
