#include "profile/system.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <utility>

#include "profile/command_line.h"
#include "profile/hashing.h"

namespace strobo::profile {
namespace {

namespace fs = std::filesystem;

constexpr std::array kEndingSignals = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};

// Set by the one Replacement, before it installs the handler that reads it.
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

mode_t default_permissions() {
  const mode_t mask = umask(0077);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

std::optional<FileStamp> stamp_of(const std::string& path) {
  std::error_code no_size;
  std::error_code no_time;
  const uint64_t size = fs::file_size(path, no_size);
  const auto modified = std::chrono::file_clock::to_sys(fs::last_write_time(path, no_time)).time_since_epoch();
  if (no_size || no_time) return std::nullopt;
  return FileStamp{size, static_cast<uint64_t>(std::chrono::duration_cast<std::chrono::nanoseconds>(modified).count())};
}

bool is_remote_path(std::string_view /*path*/) { return false; }

bool write_to(std::FILE* stream, std::string_view bytes) {
  return bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size();
}

std::string shell_quoted(std::string_view word) { return posix_quoted(word); }

struct Replacement::State {
  ~State() {
    const int reason = errno;
    if (file != nullptr) std::fclose(file);
    unlink(temporary.c_str());
    replace_handlers(remove_and_end, SIG_DFL);
    doomed_path = nullptr;
    errno = reason;
  }

  std::string target;
  std::string temporary;
  mode_t permissions = default_permissions();
  std::FILE* file = nullptr;
};

Replacement::Replacement(std::unique_ptr<State> state) : state_(std::move(state)) {}
Replacement::~Replacement() = default;

// A link to an open file that has no name any more leads nowhere.
bool Replacement::is_stream(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  return fs::exists(status) && (!fs::is_regular_file(status) || fs::canonical(path, error).empty());
}

std::unique_ptr<Replacement> Replacement::of(const std::string& path) {
  std::error_code is_new;
  const fs::path real = fs::canonical(path, is_new);  // A link is written through, not replaced.
  if (!is_new && access(path.c_str(), W_OK) != 0) return nullptr;
  auto replacement = std::make_unique<Replacement>(std::make_unique<State>());
  replacement->copy_permissions(path);

  State& state = *replacement->state_;
  state.target = is_new ? path : real.string();
  state.temporary = fs::path(state.target).parent_path() / fmt::format(".strobo-{}-{:x}.part", getpid(), hash_seed());
  doomed_path = state.temporary.c_str();
  replace_handlers(SIG_DFL, remove_and_end);
  const int descriptor = open(state.temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0) return nullptr;
  state.file = fdopen(descriptor, "wb");
  if (state.file != nullptr) return replacement;
  close(descriptor);
  return nullptr;
}

std::FILE* Replacement::stream() const { return state_->file; }

void Replacement::copy_permissions(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) state_->permissions = status.st_mode & 0777;
}

bool Replacement::wait_for_disk() { return fsync(fileno(state_->file)) == 0; }

bool Replacement::take_place() {
  fchmod(fileno(state_->file), state_->permissions);  // Some file systems have no permissions.
  return std::fclose(std::exchange(state_->file, nullptr)) == 0 &&
         std::rename(state_->temporary.c_str(), state_->target.c_str()) == 0;
}

}  // namespace strobo::profile
