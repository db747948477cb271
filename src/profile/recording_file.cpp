#include "profile/recording_file.h"

#include <fmt/core.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <memory>
#include <thread>

#include "profile/block_reader.h"
#include "profile/limits.h"
#include "profile/name_records.h"
#include "profile/output_file.h"

namespace strobo::profile {
namespace {

namespace fs = std::filesystem;

// A recorder at work writes several times in this long.
constexpr std::chrono::milliseconds kQuietTime{1200};

}  // namespace

std::string read_bytes(const std::string& path, void (*check_start)(std::string_view)) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
  if (!file) throw std::runtime_error(std::strerror(errno));

  std::string bytes;
  const auto read_more = [&](size_t count) {
    const size_t size = bytes.size();
    if (size + count > kMaxFileSize) throw LimitError("the file is 2 GiB or larger");
    bytes.resize(size + count);
    bytes.resize(size + std::fread(bytes.data() + size, 1, count, file.get()));
    if (std::ferror(file.get()) != 0) throw std::runtime_error(std::strerror(errno));
  };
  read_more(format::kFileHeaderSize);
  check_start(bytes);

  std::error_code is_a_pipe;
  const uint64_t size = fs::file_size(path, is_a_pipe);
  if (!is_a_pipe && size >= bytes.size()) read_more(size - bytes.size() + 1);
  while (std::feof(file.get()) == 0) read_more(1 << 20);
  return bytes;
}

void naming_file(const std::string& path, const std::function<void()>& read) {
  try {
    read();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", path, error.what()));
  } catch (const std::bad_alloc&) {
    throw std::runtime_error(fmt::format("{}: there is not enough memory to read it", path));
  }
}

RecordingFile::RecordingFile(std::string path) : path_(std::move(path)) {
  naming_file(path_, [&] {
    bytes_ = read_bytes(path_, check_file_header);
    recording_ = parse_recording(bytes_);
  });
}

void RecordingFile::add(const std::string& blocks) {
  added_ += blocks;
  const FileState file = recording_.file;
  recording_ = {};
  naming_file(path_,
              [&] { recording_ = parse_recording(bytes_.substr(0, BlockReader(bytes_).whole_size()) + added_); });
  recording_.file = file;
}

// Replacing a file under its recorder would lose all that it goes on to write.
void RecordingFile::check_unchanged() const {
  if (!fs::is_regular_file(path_)) throw std::runtime_error(path_ + " is not a regular file: give an output with -o");
  // A ring file changes in place through a mapping, which shows in neither its size nor its time.
  const bool may_be_ring = !recording_.end && recording_.session.by_library;
  if (may_be_ring) {
    std::this_thread::sleep_for(kQuietTime);
  } else if (!recording_.end) {
    const auto age = fs::file_time_type::clock::now() - fs::last_write_time(path_);
    if (age < kQuietTime) std::this_thread::sleep_for(kQuietTime - std::max(age, decltype(age)::zero()));
  }
  if (fs::file_size(path_) != bytes_.size() || (may_be_ring && read_bytes(path_, check_file_header) != bytes_)) {
    throw std::runtime_error(path_ + " is still being written: wait for its recorder, or name a copy with -o");
  }
}

void RecordingFile::append(const std::string& names) const {
  std::FILE* file = std::fopen(path_.c_str(), "ab");
  const bool written = file != nullptr && std::fwrite(names.data(), 1, names.size(), file) == names.size();
  if (file != nullptr && std::fclose(file) == 0 && written) return;
  const char* reason = std::strerror(errno);
  std::error_code ignored;  // At worst the file ends in part of a block, which readers pass over.
  fs::resize_file(path_, bytes_.size(), ignored);
  throw std::runtime_error(fmt::format("cannot write {}: {}", path_, reason));
}

void RecordingFile::save(const std::string& path) {
  const std::string names = added_ + encode_names(recording_);
  const BlockReader blocks(bytes_);
  std::error_code is_new;
  if (path == path_ || fs::equivalent(path, path_, is_new)) {
    check_unchanged();
    // This needs no room for a second copy.
    if (recording_.file.names_bytes == 0 && blocks.whole_size() == bytes_.size()) return append(names);
  }

  OutputFile out(path);
  out.copy_permissions(path_);
  const std::string_view whole = std::string_view(bytes_).substr(0, blocks.whole_size());
  size_t copied = 0;
  for (const BlockReader::Block& block : blocks.blocks()) {
    if (!block.header.holds_names) continue;
    out.write(whole.substr(copied, block.offset - copied));
    copied = block.offset + block.size();
  }
  out.write(whole.substr(copied));
  out.write(names);
  out.commit();
}

}  // namespace strobo::profile
