#include "export/gzip.h"

#include <new>

namespace strobo::exports {

GzipWriter::GzipWriter(const Sink& sink) : sink_(sink) {
  constexpr int kWithGzipHeader = 16;
  if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kWithGzipHeader, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

void GzipWriter::write(std::string_view bytes) {
  background_.write(bytes, [&] { sink_(std::exchange(compressed_, {})); });
}

void GzipWriter::finish() {
  background_.finish();
  compress({}, Z_FINISH);
  sink_(compressed_);
}

void GzipWriter::compress(std::string_view bytes, int flush) {
  constexpr size_t kStep = 64 << 10;
  stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream_.avail_in = bytes.size();
  do {
    compressed_.resize(compressed_.size() + kStep);
    stream_.next_out = reinterpret_cast<Bytef*>(&compressed_[compressed_.size() - kStep]);
    stream_.avail_out = kStep;
    deflate(&stream_, flush);
    compressed_.resize(compressed_.size() - stream_.avail_out);
  } while (stream_.avail_out == 0);
}

}  // namespace strobo::exports
