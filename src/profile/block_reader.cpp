#include "profile/block_reader.h"

#include <fmt/core.h>
#include <zstd.h>

#include <limits>
#include <memory>
#include <stdexcept>

#include "profile/limits.h"

namespace strobo::profile {
namespace {

using format::BlockHeader;
using format::Codec;
using format::kBlockHeaderSize;
using format::kBlockMagic;
using format::kFileHeaderSize;
using format::kFileMagic;
using format::kFormatVersion;

constexpr size_t kNotFound = std::string_view::npos;

class Decompressor {
 public:
  Decompressor() {
    if (!zstd_) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(zstd_.get(), ZSTD_d_windowLogMax, kMaxWindowLog);
  }

  // The result holds until the next call.
  std::optional<format::Bytes> expand(const BlockHeader& header, std::string_view stored) {
    if (header.starts_segment) ZSTD_DCtx_reset(zstd_.get(), ZSTD_reset_session_only);
    if (header.codec == Codec::kRaw && header.raw_size == stored.size()) return format::bytes_of(stored);
    if (header.codec != Codec::kZstd) return std::nullopt;

    // The spare byte shows a block that holds more than it says.
    if (buffer_.size() <= header.raw_size) buffer_.resize(size_t{header.raw_size} + 1);
    ZSTD_inBuffer in{stored.data(), stored.size(), 0};
    ZSTD_outBuffer out{buffer_.data(), size_t{header.raw_size} + 1, 0};
    while (in.pos < in.size && out.pos < out.size) {
      if (ZSTD_isError(ZSTD_decompressStream(zstd_.get(), &out, &in)) != 0) return std::nullopt;
    }
    if (out.pos != header.raw_size) return std::nullopt;
    return format::Bytes(buffer_.data(), out.pos);
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::vector<uint8_t> buffer_;
};

bool split_chunks(format::Bytes block, size_t segment, const std::function<void(const BlockReader::Chunk&)>& visit) {
  format::ByteReader in(block);
  while (!in.at_end()) {
    const uint64_t process = in.varint();
    const format::Bytes records = in.bytes();
    if (in.failed() || process > std::numeric_limits<uint32_t>::max()) return false;
    visit({static_cast<uint32_t>(process), records, segment});
  }
  return true;
}

std::optional<BlockHeader> header_at(std::string_view file, size_t offset) {
  return format::parse_block_header(format::bytes_of(file.substr(offset)));
}

bool may_be_cut_header(std::string_view rest) {
  return rest.size() < kBlockHeaderSize && kBlockMagic.starts_with(rest.substr(0, kBlockMagic.size()));
}

}  // namespace

void check_file_header(std::string_view start) {
  if (start.empty()) throw std::runtime_error("the file is empty, not a Strobo recording");
  if (!kFileMagic.starts_with(start.substr(0, kFileMagic.size()))) throw std::runtime_error("not a Strobo recording");
  if (start.size() < kFileHeaderSize) throw std::runtime_error("the recording was cut inside its header");
  const uint32_t version = format::read_u32(format::bytes_of(start.substr(kFileMagic.size())));
  if (version == 0) throw std::runtime_error("the recording's header is damaged");
  if (version > kFormatVersion) {
    throw std::runtime_error(
        fmt::format("the recording has a newer format (version {}; this strobo reads up to {}): "
                    "open it with a newer strobo",
                    version, kFormatVersion));
  }
}

BlockReader::BlockReader(std::string_view file) : file_(file), whole_size_(file.size()) {
  check_file_header(file);
  find_blocks();
  Budget expansion(kFreeExpansion + kMaxExpansion * file.size(), "the file expands to over 200 times its size");
  for (const Block& block : blocks_) {
    if (block.header.raw_size > format::kMaxBlockSize) throw LimitError("a block is larger than 16 MiB");
    expansion.spend(block.header.raw_size);
  }
}

size_t BlockReader::next_header(size_t from) const {
  size_t offset = file_.find(kBlockMagic, from);
  while (offset != kNotFound && !header_at(file_, offset)) offset = file_.find(kBlockMagic, offset + 1);
  return offset;
}

void BlockReader::find_blocks() {
  bool in_segment = false;
  size_t rejected_until = 0;
  for (size_t offset = kFileHeaderSize; offset < file_.size();) {
    const std::optional<BlockHeader> header = header_at(file_, offset);
    const size_t end = offset + kBlockHeaderSize + (header ? header->stored_size : 0);
    const bool is_whole = header && end <= file_.size();
    if (is_whole && header->codec == Codec::kGap) {
      offset = end;
      continue;
    }
    if (is_whole && header->checksum == format::checksum(format::bytes_of(file_).subspan(offset + kBlockHeaderSize,
                                                                                         header->stored_size))) {
      in_segment = header->starts_segment ||
                   (in_segment && header->sequence == static_cast<uint16_t>(blocks_.back().header.sequence + 1));
      if (in_segment) {
        blocks_.push_back({*header, offset});
      } else {
        ++damaged_;
      }
      offset = end;
      continue;
    }

    // Bytes may be missing, so the next block can begin inside this one. That is not tried again within a rejected
    // block: nested false headers would have the same bytes summed over and over.
    const size_t next = next_header(is_whole && offset < rejected_until ? end : offset + 1);
    if (is_whole) rejected_until = std::max(rejected_until, end);
    if (next == kNotFound && !is_whole && (header || may_be_cut_header(file_.substr(offset)))) {
      whole_size_ = offset;
      return;
    }
    ++damaged_;
    in_segment = false;
    offset = next;
  }
}

uint64_t BlockReader::read_chunks(const std::function<void(const Chunk&)>& visit) const {
  Decompressor decompressor;
  uint64_t damaged = damaged_;
  size_t segment = 0;
  bool in_segment = false;
  for (const Block& block : blocks_) {
    if (block.header.starts_segment) {
      ++segment;
      in_segment = true;
    }
    if (in_segment) {
      const std::optional<format::Bytes> chunks =
          decompressor.expand(block.header, file_.substr(block.offset + kBlockHeaderSize, block.header.stored_size));
      in_segment = chunks && split_chunks(*chunks, segment, visit);
    }
    if (!in_segment) ++damaged;
  }
  return damaged;
}

}  // namespace strobo::profile
