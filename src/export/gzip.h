#pragma once

#include <zlib.h>

#include <memory>
#include <string>
#include <string_view>

#include "export/background_sink.h"

namespace strobo::exports {

// It compresses on another thread, and calls the sink only on the caller's.
class GzipWriter {
 public:
  explicit GzipWriter(const Sink& sink);
  GzipWriter(const GzipWriter&) = delete;
  GzipWriter& operator=(const GzipWriter&) = delete;

  void write(std::string_view bytes);
  void finish();

 private:
  void compress(std::string_view bytes, int flush);

  const Sink& sink_;
  z_stream stream_{};
  std::unique_ptr<z_stream, decltype(&deflateEnd)> ender_{&stream_, deflateEnd};
  std::string compressed_;  // This and the stream are the background's while it is busy.
  BackgroundSink background_{[this](std::string_view bytes) { compress(bytes, Z_NO_FLUSH); }};
};

}  // namespace strobo::exports
