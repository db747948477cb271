// One HTML file that has the viewer and its data. web/payload.js reads what this writes: in base64 and gzipped, columns
// of varints, then an empty name, then JSON. A column is its name's length, its name, its count and its size.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "export/gzip.h"
#include "export/json_stream.h"
#include "format/bytes.h"

namespace strobo::exports {

class PageWriter {
 public:
  enum class Reach : uint8_t { kNothing, kItsServer };

  // `entry` is the module in web/ that starts the page.
  PageWriter(std::string_view title, std::string_view entry, const Sink& sink, Reach reach = Reach::kNothing);

  // What `get` makes of each item. An index that may be kNone goes in as one more, which wraps to 0.
  template <typename Range, typename Get>
  void column(std::string_view name, const Range& items, Get get) {
    size_t count = 0;
    size_t size = 0;
    for (const auto& item : items) {
      if (bytes_.size() < size + format::kMaxVarintSize) bytes_.resize(2 * size + format::kMaxVarintSize);
      size = format::put_varint(&bytes_[size], std::invoke(get, item)) - bytes_.data();
      ++count;
    }
    write_column(name, count, size);
  }

  // Writes the fields of the JSON object, and ends the page.
  void finish(const std::function<void(JsonStream&)>& write_fields);

 private:
  void write_column(std::string_view name, size_t count, size_t size);

  const Sink& sink_;
  std::string unsent_;  // Less than a group of base64.
  Sink encode_;
  GzipWriter gzip_{encode_};
  std::vector<uint8_t> bytes_;
};

}  // namespace strobo::exports
