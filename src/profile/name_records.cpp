#include "profile/name_records.h"

#include <algorithm>
#include <vector>

#include "profile/recording_writer.h"

namespace strobo::profile {
namespace {

constexpr size_t kChunkSize = 64 << 10;

class NameWriter {
 public:
  template <typename Record>
  void add(const Record& record) {
    append_record(records_, record);
    if (records_.size() >= kChunkSize) end_chunk();
  }

  std::string finish() {
    end_chunk();
    return encoder_.take_blocks();
  }

 private:
  void end_chunk() {
    encoder_.add_chunk(format::kNoProcess, records_);
    records_.clear();
  }

  BlockEncoder encoder_{BlockEncoder::Content::kNames};
  std::vector<uint8_t> records_;
};

}  // namespace

std::string encode_names(const Recording& recording) {
  NameWriter writer;
  std::vector<uint32_t> binary_numbers;  // Scripts are left out, since their names are among the other records.
  uint32_t binaries_written = 0;
  for (const Binary& binary : recording.binaries) {
    binary_numbers.push_back(binary.is_script ? kNone : binaries_written++);
    if (binary.is_script) continue;
    writer.add(
        NamedBinary{binary.paths.front(), binary.build_id, binary.file_size, binary.file_modified, binary.coverage});
  }

  // Neighbours have much in common, so they compress better in order, and with the texts apart.
  std::vector<const Location*> named;
  for (const Location& location : recording.locations) {
    if (location.binary != kNone && binary_numbers[location.binary] != kNone && !location.frames.empty())
      named.push_back(&location);
  }
  std::ranges::sort(named, {}, [](const Location* location) { return std::pair(location->binary, location->address); });

  std::vector<uint32_t> numbers(recording.texts.size());
  uint32_t written = 0;
  for (const Location* location : named) {
    for (const SourceFrame& frame : location->frames) {
      for (const uint32_t text : {frame.name, frame.file}) {
        if (text == 0 || numbers[text] != 0) continue;
        numbers[text] = ++written;
        writer.add(NameText{recording.texts[text]});
      }
    }
  }

  std::vector<uint8_t> frames;
  for (const Location* location : named) {
    frames.resize(location->frames.size() * 3 * format::kMaxVarintSize);
    uint8_t* end = frames.data();
    for (const SourceFrame& frame : location->frames) {
      for (const uint32_t number : {numbers[frame.name], numbers[frame.file], frame.line}) {
        end = format::put_varint(end, number);
      }
    }
    const std::string_view packed(reinterpret_cast<const char*>(frames.data()), end - frames.data());
    writer.add(NamedAddress{binary_numbers[location->binary], location->address, location->origin, packed});
  }
  writer.add(NamesEnd{recording.file.cut});
  return writer.finish();
}

}  // namespace strobo::profile
