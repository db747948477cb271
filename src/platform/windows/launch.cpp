#include "platform/launch.h"

#include <array>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "platform/session_memory.h"
#include "platform/windows/command_line.h"
#include "platform/windows/injection.h"
#include "platform/windows/timeouts.h"
#include "platform/windows/unicode.h"

namespace strobo::platform {
namespace {

namespace fs = std::filesystem;

// Set by the console's handler, on a thread of its own. It is never closed.
HANDLE end_asked = nullptr;

// The console tells the command too. Once its window is closed, this process lives only until the handler returns.
BOOL WINAPI on_console_event(DWORD event) {
  SetEvent(end_asked);
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

}  // namespace

bool CommandEnd::is_ordinary() const { return code == 0 || static_cast<DWORD>(code) == STATUS_CONTROL_C_EXIT; }

// As cmd.exe does: in the present folder and then along PATH.
std::string find_command(const std::string& name) {
  const std::wstring folders = L".;" + wide_variable(L"PATH");
  for (const wchar_t* extension : {L".exe", L".com", L"", L".bat", L".cmd"}) {
    std::wstring found(32768, L'\0');
    found.resize(SearchPathW(folders.c_str(), (to_wide(name) + extension).c_str(), nullptr, found.size(), found.data(),
                             nullptr));
    if (std::error_code absent; fs::is_regular_file(found, absent)) return to_utf8(found);
  }
  return name.find_first_of("\\/") != std::string::npos ? name : "";
}

std::string agent_path() {
  std::wstring program(32768, L'\0');
  program.resize(GetModuleFileNameW(nullptr, program.data(), program.size()));
  return to_utf8(fs::path(program).replace_filename(L"strobo-agent.dll").native());
}

struct Launch::State {
  OwnedHandle process;
  std::optional<CommandEnd> end;
};

Launch::Launch() : state_(std::make_unique<State>()) {
  if (end_asked == nullptr) end_asked = CreateEventW(nullptr, FALSE, FALSE, nullptr);
  SetConsoleCtrlHandler(on_console_event, TRUE);
}

Launch::~Launch() { SetConsoleCtrlHandler(on_console_event, FALSE); }

void Launch::start(const std::vector<std::string>& arguments, const std::string& session_address,
                   const std::vector<Variable>& variables) {
  const auto fail = [](const std::string& what, DWORD error = GetLastError()) {
    throw std::system_error(static_cast<int>(error), std::system_category(), what);
  };
  const std::wstring agent = to_wide(agent_path());
  if (GetFileAttributesW(agent.c_str()) == INVALID_FILE_ATTRIBUTES) fail("cannot find Strobo's agent " + agent_path());
  for (const auto& [name, value] : variables) SetEnvironmentVariableW(to_wide(name).c_str(), to_wide(value).c_str());
  SetEnvironmentVariableW(to_wide(kSessionVariable).c_str(),
                          session_address.empty() ? nullptr : to_wide(session_address).c_str());

  STARTUPINFOW start{.cb = sizeof start,
                     .dwFlags = STARTF_USESTDHANDLES,
                     .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                     .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                     .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
  PROCESS_INFORMATION child{};
  if (CreateProcessW(to_wide(find_command(arguments[0])).c_str(), command_line_of(arguments).data(), nullptr, nullptr,
                     TRUE, CREATE_SUSPENDED, nullptr, nullptr, &start, &child) == 0) {
    fail("cannot run " + arguments[0]);
  }
  const OwnedHandle thread(child.hThread);
  state_->process = OwnedHandle(child.hProcess);
  if (!inject_agent(child, agent.c_str(), {})) {
    const DWORD error = GetLastError();
    TerminateProcess(child.hProcess, 1);
    fail("cannot put Strobo's agent into " + arguments[0], error);
  }
  ResumeThread(thread.get());
}

Launch::Event Launch::wait(int64_t deadline, Handle /*wake_handle*/) {
  const std::array handles{end_asked, state_->process.get()};
  const DWORD woken = WaitForMultipleObjects(state_->end ? 1 : 2, handles.data(), FALSE, milliseconds_until(deadline));
  if (woken == WAIT_OBJECT_0 + 1) {
    DWORD code = 0;
    FILETIME created{}, ended{}, kernel{}, user{};
    GetExitCodeProcess(state_->process.get(), &code);
    GetProcessTimes(state_->process.get(), &created, &ended, &kernel, &user);
    state_->end = {.code = static_cast<int>(code), .cpu_ns = to_ns(kernel) + to_ns(user)};
  }
  return woken == WAIT_OBJECT_0 ? Event::kAskedToEnd : Event::kNothing;
}

// Nothing asks for it here.
void Launch::suspend() {}

const std::optional<CommandEnd>& Launch::end() const { return state_->end; }

// A process cannot become another, so this one stays and waits.
void become_with_agent(const std::vector<std::string>& arguments, const std::vector<Variable>& variables) {
  Launch launch;
  launch.start(arguments, "", variables);
  while (!launch.end()) launch.wait(kNever, kNoHandle);
  end_like(*launch.end());
}

void end_like(const CommandEnd& end) {
  std::fflush(nullptr);
  ExitProcess(end.code);
}

bool process_is_alive(uint32_t pid) {
  const OwnedHandle process(OpenProcess(SYNCHRONIZE, FALSE, pid));
  return process ? WaitForSingleObject(process.get(), 0) == WAIT_TIMEOUT : GetLastError() == ERROR_ACCESS_DENIED;
}

// These two are for perf's files, which runtimes do not write here.
std::string mapped_file(uint32_t /*pid*/, const std::string& /*name*/) { return {}; }
std::string working_folder(uint32_t /*pid*/) { return {}; }

// The status line needs a scroll region, which the command could not be told of.
std::optional<TerminalSize> status_terminal() { return std::nullopt; }

}  // namespace strobo::platform
