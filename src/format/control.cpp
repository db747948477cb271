#include "format/control.h"

#include <algorithm>

#include "format/block.h"

namespace strobo::format::control {
namespace {

constexpr std::array<uint8_t, 3> kMagic = {0x89, 'S', 'C'};
constexpr size_t kRecordSizeAt = 4, kPayloadSizeAt = 8;

}  // namespace

std::array<uint8_t, kHeaderSize> encode_header(uint32_t record_size, uint32_t payload_size) {
  std::array<uint8_t, kHeaderSize> header{kMagic[0], kMagic[1], kMagic[2], kVersion};
  put_u32(put_u32(&header[kRecordSizeAt], record_size), payload_size);
  return header;
}

Message read_message(Bytes input, size_t longest_payload) {
  using Fault = Message::Fault;
  const Bytes magic = input.first(std::min(input.size(), kMagic.size()));
  if (!std::equal(magic.begin(), magic.end(), kMagic.begin())) return {Fault::kNotOurs};
  if (input.size() > kMagic.size() && input[kMagic.size()] != kVersion) return {Fault::kOtherVersion};
  if (input.size() < kHeaderSize) return {Fault::kIncomplete};
  const size_t record_size = read_u32(input.subspan(kRecordSizeAt));
  const size_t payload_size = read_u32(input.subspan(kPayloadSizeAt));
  if (record_size > kLongestRecord || payload_size > longest_payload) return {Fault::kTooLarge};
  const size_t size = kHeaderSize + record_size + payload_size;
  if (input.size() < size) return {Fault::kIncomplete, size};
  return {Fault::kNone, size, input.subspan(kHeaderSize, record_size),
          input.subspan(kHeaderSize + record_size, payload_size)};
}

}  // namespace strobo::format::control
