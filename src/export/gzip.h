#pragma once

#include <zlib.h>

#include <string>
#include <string_view>

#include "export/export.h"

namespace strobo::exports {

class GzipWriter {
 public:
  explicit GzipWriter(const Sink& sink);
  GzipWriter(const GzipWriter&) = delete;
  GzipWriter& operator=(const GzipWriter&) = delete;
  ~GzipWriter() { deflateEnd(&stream_); }

  void write(std::string_view bytes) { compress(bytes, Z_NO_FLUSH); }
  void finish() { compress({}, Z_FINISH); }

 private:
  void compress(std::string_view bytes, int flush);

  const Sink& sink_;
  z_stream stream_{};
  std::string buffer_;
};

}  // namespace strobo::exports
