#include "symbols/mapped_file.h"

#include "profile/system.h"
#include "profile/windows/wide.h"

namespace strobo::symbols {

MappedFile MappedFile::open(const std::string& path) {
  if (!profile::stamp_of(path)) return {};
  HANDLE file = CreateFileW(profile::widened(path).c_str(), GENERIC_READ,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr, OPEN_EXISTING, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE) return {};
  BY_HANDLE_FILE_INFORMATION facts{};
  HANDLE section =
      GetFileInformationByHandle(file, &facts)
          ? CreateFileMappingW(file, nullptr, PAGE_READONLY, facts.nFileSizeHigh, facts.nFileSizeLow, nullptr)
          : nullptr;
  CloseHandle(file);
  if (section == nullptr) return {};
  void* start = MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0);
  CloseHandle(section);
  if (start == nullptr) return {};
  return {{static_cast<const char*>(start), uint64_t{facts.nFileSizeHigh} << 32 | facts.nFileSizeLow},
          path,
          profile::nanoseconds_since_1970(facts.ftLastWriteTime),
          std::shared_ptr<void>(start, UnmapViewOfFile)};
}

}  // namespace strobo::symbols
