#include "profile/output_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "profile/hashing.h"

namespace strobo::profile {

namespace fs = std::filesystem;

OutputFile::OutputFile(const std::string& path) : name_(path) {
  if (path == "-") {
    name_ = "to standard output";
    file_ = stdout;
    return;
  }
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  // A link is written through, not replaced. One to an open file that has no name any more leads nowhere.
  target_ = fs::exists(status) ? fs::canonical(path, error).string() : path;
  if (fs::exists(status) && (!fs::is_regular_file(status) || error)) {
    file_ = std::fopen(path.c_str(), "wb");
    if (file_ == nullptr) fail();
    return;
  }
  if (fs::exists(status) && access(path.c_str(), W_OK) != 0) fail();
  temporary_ = fs::path(target_).parent_path() / fmt::format(".strobo-{}-{:x}.part", getpid(), hash_seed());
  file_ = std::fopen(temporary_.c_str(), "wbx");
  if (file_ == nullptr) fail();
  if (fs::exists(status)) copy_permissions(path);
}

OutputFile::~OutputFile() {
  if (file_ != nullptr && file_ != stdout) std::fclose(file_);
  if (!temporary_.empty()) std::remove(temporary_.c_str());
}

void OutputFile::copy_permissions(const std::string& path) {
  std::error_code error;  // Some file systems have no permissions.
  const fs::file_status status = fs::status(path, error);
  if (!temporary_.empty() && fs::is_regular_file(status)) fs::permissions(temporary_, status.permissions(), error);
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void OutputFile::commit() {
  if (std::fflush(file_) != 0) fail();
  if (temporary_.empty()) return;
  if (fsync(fileno(file_)) != 0 || std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

void OutputFile::fail() const {
  const char* reason = std::strerror(errno);
  throw std::runtime_error(fmt::format("cannot write {}: {}", name_, reason));
}

}  // namespace strobo::profile
