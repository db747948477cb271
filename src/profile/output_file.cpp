#include "profile/output_file.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>

namespace strobo::profile {

OutputFile::OutputFile(const std::string& path) : name_(path) {
  if (path == "-") {
    name_ = "to standard output";
    file_ = stdout;
  } else if (Replacement::is_stream(path)) {
    file_ = std::fopen(path.c_str(), "wb");
  } else {
    replacement_ = Replacement::of(path);
    if (replacement_) file_ = replacement_->stream();
  }
  if (file_ == nullptr) fail();
}

OutputFile::~OutputFile() {
  if (!replacement_ && file_ != stdout) std::fclose(file_);
}

void OutputFile::copy_permissions(const std::string& path) {
  if (replacement_) replacement_->copy_permissions(path);
}

void OutputFile::write(std::string_view bytes) {
  if (!write_to(file_, bytes)) fail();
}

void OutputFile::commit() {
  if (replacement_ && (std::fflush(file_) != 0 || !replacement_->wait_for_disk())) fail();
  commit_quickly();
}

void OutputFile::commit_quickly() {
  if (std::fflush(file_) != 0 || (replacement_ && !replacement_->take_place())) fail();
}

void OutputFile::fail() const {
  const char* reason = std::strerror(errno);
  throw std::runtime_error(fmt::format("cannot write {}: {}", name_, reason));
}

}  // namespace strobo::profile
