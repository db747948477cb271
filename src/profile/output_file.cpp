#include "profile/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "profile/hashing.h"

namespace strobo::profile {
namespace {

namespace fs = std::filesystem;

constexpr std::array kEndingSignals = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};

// Set by the one OutputFile that has a temporary file, before it installs the handler that reads it.
std::atomic<const char*> doomed_path{nullptr};

void remove_and_end(int number) {
  if (const char* path = doomed_path.load()) unlink(path);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

// A signal that the program ignores or handles itself is left as it is.
void replace_handlers(void (*old_handler)(int), void (*new_handler)(int)) {
  for (const int number : kEndingSignals) {
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler == old_handler) std::signal(number, new_handler);
  }
}

unsigned default_permissions() {
  const mode_t mask = umask(0077);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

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
  permissions_ = default_permissions();
  copy_permissions(path);
  open_temporary();
}

void OutputFile::open_temporary() {
  temporary_ = fs::path(target_).parent_path() / fmt::format(".strobo-{}-{:x}.part", getpid(), hash_seed());
  doomed_path = temporary_.c_str();
  replace_handlers(SIG_DFL, remove_and_end);
  const int descriptor = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor >= 0) file_ = fdopen(descriptor, "wb");
  if (file_ != nullptr) return;
  const int reason = errno;
  if (descriptor >= 0) close(descriptor);
  remove_temporary();
  errno = reason;
  fail();
}

void OutputFile::remove_temporary() {
  if (temporary_.empty()) return;
  unlink(temporary_.c_str());
  replace_handlers(remove_and_end, SIG_DFL);
  doomed_path = nullptr;
}

OutputFile::~OutputFile() {
  if (file_ != nullptr && file_ != stdout) std::fclose(file_);
  remove_temporary();
}

void OutputFile::copy_permissions(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) permissions_ = status.st_mode & 0777;
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void OutputFile::commit() {
  if (!temporary_.empty() && (std::fflush(file_) != 0 || fsync(fileno(file_)) != 0)) fail();
  commit_quickly();
}

void OutputFile::commit_quickly() {
  if (std::fflush(file_) != 0) fail();
  if (temporary_.empty()) return;
  fchmod(fileno(file_), permissions_);  // Some file systems have no permissions.
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
}

void OutputFile::fail() const {
  const char* reason = std::strerror(errno);
  throw std::runtime_error(fmt::format("cannot write {}: {}", name_, reason));
}

}  // namespace strobo::profile
