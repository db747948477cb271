#include "symbols/own_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "profile/limits.h"

namespace strobo::symbols {

std::optional<OwnFile> read_own_file(const std::string& path) {
  const auto check = [](const struct stat& status) {
    if (status.st_uid != geteuid()) throw std::runtime_error("belongs to another user, so it was not read");
    if (!S_ISREG(status.st_mode)) throw std::runtime_error("is not a plain file, so it was not read");
    if (static_cast<uint64_t>(status.st_size) >= profile::kMaxFileSize)
      throw std::runtime_error("is 2 GiB or larger, so it was not read");
  };
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return std::nullopt;
  check(status);

  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(
      fdopen(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC), "rb"));
  if (!file || fstat(fileno(file.get()), &status) != 0) throw std::runtime_error("cannot be opened");
  check(status);  // It may have been replaced meanwhile.
  OwnFile read{std::string(status.st_size, '\0'), static_cast<uint64_t>(status.st_mtime) * 1'000'000'000};
  read.bytes.resize(std::fread(read.bytes.data(), 1, read.bytes.size(), file.get()));
  return read;
}

}  // namespace strobo::symbols
