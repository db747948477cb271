#include "export/gzip.h"

#include <new>

namespace strobo::exports {

GzipWriter::GzipWriter(const Sink& sink) : sink_(sink), buffer_(64 << 10, '\0') {
  constexpr int kWithGzipHeader = 16;
  if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kWithGzipHeader, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

void GzipWriter::compress(std::string_view bytes, int flush) {
  stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream_.avail_in = bytes.size();
  do {
    stream_.next_out = reinterpret_cast<Bytef*>(buffer_.data());
    stream_.avail_out = buffer_.size();
    deflate(&stream_, flush);
    sink_(std::string_view(buffer_).substr(0, buffer_.size() - stream_.avail_out));
  } while (stream_.avail_out == 0);
}

}  // namespace strobo::exports
