// Of process.h, only run(). The input and the environment stay this process's.
#include "support/process.h"

#include <stdexcept>

#include "platform/windows/command_line.h"
#include "support/files.h"

namespace strobo::test {

Outcome run(const Command& command) {
  using platform::OwnedHandle;
  const TempDir folder;
  const auto stream = [&](const char* name) {
    SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
    return OwnedHandle(CreateFileW((folder.path() / name).c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE,
                                   &inherited, CREATE_NEW, 0, nullptr));
  };
  const OwnedHandle out = stream("out"), err = stream("err");
  STARTUPINFOW start{
      .cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES, .hStdOutput = out.get(), .hStdError = err.get()};
  PROCESS_INFORMATION child{};
  if (CreateProcessW(nullptr, platform::command_line_of(command.argv).data(), nullptr, nullptr, TRUE, 0, nullptr,
                     command.cwd.empty() ? nullptr : command.cwd.c_str(), &start, &child) == 0) {
    throw std::runtime_error("cannot run " + command.argv[0]);
  }
  const OwnedHandle process(child.hProcess), thread(child.hThread);
  if (WaitForSingleObject(process.get(), command.deadline / std::chrono::milliseconds(1)) != WAIT_OBJECT_0) {
    TerminateProcess(process.get(), 1);
    throw std::runtime_error(command.argv[0] + " hangs");
  }
  DWORD status = 0;
  GetExitCodeProcess(process.get(), &status);
  return {.status = static_cast<int>(status), .out = read_file(folder / "out"), .err = read_file(folder / "err")};
}

}  // namespace strobo::test
