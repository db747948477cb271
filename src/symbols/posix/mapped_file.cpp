#include "symbols/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/system.h"

namespace strobo::symbols {

MappedFile MappedFile::open(const std::string& path) {
  // The path may come from a recording. Opening a pipe would hang, and the kernel's own files claim to be empty.
  const std::optional<profile::FileStamp> stamp = profile::stamp_of(path);
  const int file = stamp && stamp->size != 0 ? ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
  if (file < 0) return {};
  // The size and time must be those of the file that was opened, whatever has taken its path since.
  struct stat opened{};
  struct stat named{};
  const bool is_same = fstat(file, &opened) == 0 && profile::stamp_of(path) == stamp &&
                       stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino &&
                       static_cast<uint64_t>(opened.st_size) == stamp->size;
  const size_t size = stamp->size;
  void* start = is_same ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
  close(file);
  if (start == MAP_FAILED) return {};
  return {{static_cast<const char*>(start), size},
          path,
          stamp->modified,
          std::shared_ptr<void>(start, [size](void* mapped) { munmap(mapped, size); })};
}

}  // namespace strobo::symbols
