#include "platform/program_file.h"

#include "platform/windows/wide_text.h"

namespace strobo::platform {

ProgramKind inspect_program(const char* path) {
  const OwnedHandle file(CreateFileW(WidePath(path).c_str(), GENERIC_READ,
                                     FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr, OPEN_EXISTING, 0,
                                     nullptr));
  if (!file) {
    // The Store's programs are reached through links that only CreateProcess can follow.
    if (GetLastError() == ERROR_CANT_ACCESS_FILE) return ProgramKind::kLoadsAgent;
    return *path != '\0' && GetLastError() == ERROR_ACCESS_DENIED ? ProgramKind::kNotExecutable : ProgramKind::kMissing;
  }
  const auto read_at = [&](LONG offset, auto& value) {
    OVERLAPPED place{};
    place.Offset = offset;
    DWORD size = 0;
    return ReadFile(file.get(), &value, sizeof value, &size, &place) != 0 && size == sizeof value;
  };
  IMAGE_DOS_HEADER stub{};
  IMAGE_NT_HEADERS32 headers{};
  if (!read_at(0, stub) || stub.e_magic != IMAGE_DOS_SIGNATURE || !read_at(stub.e_lfanew, headers) ||
      headers.Signature != IMAGE_NT_SIGNATURE || (headers.FileHeader.Characteristics & IMAGE_FILE_DLL) != 0) {
    return ProgramKind::kNotExecutable;
  }
  // One for .NET may say that it is 32-bit, and run as 64-bit all the same.
  const bool is_managed = headers.OptionalHeader.Magic == IMAGE_NT_OPTIONAL_HDR32_MAGIC &&
                          headers.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].Size != 0;
  return headers.FileHeader.Machine == IMAGE_FILE_MACHINE_AMD64 || is_managed ? ProgramKind::kLoadsAgent
                                                                              : ProgramKind::kForeign;
}

std::string_view why_unprofiled(ProgramKind kind) {
  return kind == ProgramKind::kForeign ? "is not an x64 program" : "";
}

std::string_view remedy_for(ProgramKind kind) {
  return kind == ProgramKind::kForeign ? "Build it for x64."
                                       : "Give an .exe file; for a batch file, run `cmd /c FILE`.";
}

}  // namespace strobo::platform
