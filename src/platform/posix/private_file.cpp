#include "platform/private_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cstdio>
#include <filesystem>

#include "platform/posix/host.h"

namespace strobo::platform {

struct PrivateFile::State {
  ~State() {
    if (!temporary_name.empty()) unlink(temporary_name.c_str());
  }

  Descriptor file;
  std::string cannot_write;
  std::string temporary_name;
  uint64_t size = 0;
};

PrivateFile::PrivateFile(std::unique_ptr<State> state) : state_(std::move(state)) {}
PrivateFile::PrivateFile(PrivateFile&&) noexcept = default;
PrivateFile& PrivateFile::operator=(PrivateFile&&) noexcept = default;
PrivateFile::~PrivateFile() = default;

PrivateFile PrivateFile::create_beside(const std::string& path) {
  auto state = std::make_unique<State>();
  state->cannot_write = "cannot write " + path;
  std::string name = std::filesystem::path(path).replace_filename(".strobo-XXXXXX");
  state->file = Descriptor(or_throw(mkostemp(name.data(), O_CLOEXEC | O_APPEND), state->cannot_write));
  state->temporary_name = name;
  flock(state->file.get(), LOCK_EX | LOCK_NB);
  return PrivateFile(std::move(state));
}

PrivateFile PrivateFile::open_stream(const std::string& path) {
  auto state = std::make_unique<State>();
  state->cannot_write = "cannot write " + path;
  state->file = Descriptor(or_throw(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY), state->cannot_write));
  return PrivateFile(std::move(state));
}

void PrivateFile::check_replaceable(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file.is_open() && errno == ENOENT) return;
  or_throw(file.get(), "cannot write " + path);
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw std::runtime_error("another `strobo record` is writing " + path + "; choose a different file with -o");
  }
}

uint64_t PrivateFile::size() const { return state_->size; }

void PrivateFile::append(std::string_view bytes) {
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t written = write(state_->file.get(), rest.data(), rest.size());
    if (written < 0) {
      const int error = errno;
      std::ignore = ftruncate(state_->file.get(), static_cast<off_t>(state_->size));
      throw std::system_error(error, std::generic_category(), state_->cannot_write);
    }
    rest.remove_prefix(written);
  }
  state_->size += bytes.size();
}

void PrivateFile::append_from(const PrivateFile& other, uint64_t offset) {
  std::string buffer(size_t{1} << 20, '\0');
  while (const ssize_t size =
             or_throw(pread(other.state_->file.get(), buffer.data(), buffer.size(), static_cast<off_t>(offset)),
                      state_->cannot_write)) {
    append(std::string_view(buffer).substr(0, size));
    offset += size;
  }
}

void PrivateFile::rename_to(const std::string& path) {
  or_throw(std::rename(state_->temporary_name.c_str(), path.c_str()), state_->cannot_write);
  state_->temporary_name.clear();
}

bool PrivateFile::is_at(const std::string& path) const {
  struct stat ours{};
  struct stat there{};
  return fstat(state_->file.get(), &ours) == 0 && stat(path.c_str(), &there) == 0 && ours.st_dev == there.st_dev &&
         ours.st_ino == there.st_ino;
}

// Half of the descriptors stay free for naming the samples.
std::optional<std::string> hold_file(const std::string& path) {
  std::error_code error;
  rlimit limit{};
  if (!std::filesystem::is_regular_file(path, error) || getrlimit(RLIMIT_NOFILE, &limit) != 0) return std::nullopt;
  const int file = open_to_hold(path);
  if (file < 0) return std::nullopt;
  if (static_cast<rlim_t>(file) < limit.rlim_cur / 2) return path_of_descriptor(file);
  close(file);
  return std::nullopt;
}

}  // namespace strobo::platform
