#include "session/live_file.h"

#include <filesystem>
#include <stdexcept>
#include <utility>
#include <vector>

#include "profile/recording_writer.h"

namespace strobo::session {
namespace {

namespace fs = std::filesystem;
using platform::PrivateFile;

bool names_stream(const std::string& path) {
  std::error_code error;
  return fs::is_other(path, error);
}

// A link is followed, and not replaced.
std::string resolved(const std::string& path) {
  std::error_code error;
  return fs::is_symlink(path, error)
             ? fs::weakly_canonical(fs::path(path).parent_path() / fs::read_symlink(path)).string()
             : path;
}

PrivateFile open_output(const std::string& path, bool is_stream, bool is_ring) {
  if (path.empty()) throw std::runtime_error("the output's name is empty");
  if (is_stream && is_ring) throw std::runtime_error("--ring needs an ordinary file, and " + path + " is not one");
  if (is_stream) return PrivateFile::open_stream(path);
  PrivateFile::check_replaceable(path);
  return PrivateFile::create_beside(path);
}

std::string unused_name(const std::string& stem) {
  std::error_code error;
  std::string name = stem;
  for (int number = 2; fs::exists(fs::symlink_status(name, error)); ++number) name = stem + std::to_string(number);
  return name;
}

std::string horizon_segment(int64_t time) {
  std::vector<uint8_t> records;
  profile::append_record(records, format::Horizon{static_cast<uint64_t>(time)});
  profile::BlockEncoder encoder;
  encoder.add_chunk(format::kNoProcess, records);
  return encoder.take_blocks();
}

}  // namespace

LiveFile::LiveFile(const std::string& path, std::optional<uint64_t> ring_size)
    : is_stream_(names_stream(path)),
      path_(is_stream_ ? path : resolved(path)),
      ring_size_(ring_size),
      file_(open_output(path_, is_stream_, ring_size.has_value())) {}

void LiveFile::start_segment(int64_t time) {
  if (size() == 0) file_->append(profile::recording_header());
  segments_.push_back({size(), time});
}

void LiveFile::append(std::string_view blocks) {
  if (ring_size_ && size() + blocks.size() > *ring_size_) drop_oldest(blocks.size());
  file_->append(blocks);
}

// A file cannot lose its beginning everywhere, so the rest is copied. Dropping a quarter at a time keeps that rare.
void LiveFile::drop_oldest(uint64_t room_needed) {
  size_t dropped = 0;
  while (dropped + 1 < segments_.size() && size() - segments_[dropped].offset + room_needed > *ring_size_ / 4 * 3) {
    ++dropped;
  }
  if (dropped == 0) return;
  const Segment first = segments_[dropped];
  PrivateFile smaller = PrivateFile::create_beside(path_);
  smaller.append(profile::recording_header() + horizon_segment(first.time));
  const uint64_t new_offset = smaller.size();
  smaller.append_from(*file_, first.offset);
  replace_with(std::move(smaller));
  segments_.erase(segments_.begin(), segments_.begin() + static_cast<ptrdiff_t>(dropped));
  for (Segment& segment : segments_) segment.offset = segment.offset - first.offset + new_offset;
}

void LiveFile::replace_with(PrivateFile file) {
  if (is_published_) file.rename_to(path_);
  file_ = std::move(file);
}

void LiveFile::publish() {
  if (!is_stream_ && !is_published_) {
    std::error_code error;
    if (fs::file_size(path_, error) > 0 && !error) {
      const std::string aside = unused_name(path_ + ".old");
      fs::rename(path_, aside, error);
      if (!error) earlier_ = aside;
    }
    file_->rename_to(path_);
  }
  is_published_ = true;
}

std::optional<std::string> LiveFile::close(bool keep_earlier) {
  // The command has removed it, as `make clean` might.
  if (is_published_ && !is_stream_ && !file_->is_at(path_)) {
    if (const fs::path folder = fs::path(path_).parent_path(); !folder.empty()) fs::create_directories(folder);
    PrivateFile copy = PrivateFile::create_beside(path_);
    copy.append_from(*file_, 0);
    replace_with(std::move(copy));
  }
  closed_size_ = size();
  file_.reset();
  std::error_code error;
  if (earlier_ && !keep_earlier) fs::remove(*std::exchange(earlier_, std::nullopt), error);
  return earlier_;
}

}  // namespace strobo::session
