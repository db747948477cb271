#include "profile/recording_writer.h"

#include <zstd.h>

#include <array>
#include <stdexcept>
#include <utility>

#include "profile/limits.h"

namespace strobo::profile {
namespace {

using format::Codec;

// A cut file loses its last block, so blocks stay small. The shared window makes that nearly free.
constexpr size_t kTargetBlockSize = 256 << 10;
constexpr int kLevel = 7;
constexpr int kWindowLog = 22;
constexpr int kHashLog = 18;  // The level's own table takes milliseconds to clear, at the end of every short run.
static_assert(kWindowLog <= kMaxWindowLog);

size_t checked(size_t result) {
  if (ZSTD_isError(result) != 0) throw std::runtime_error(std::string("cannot compress: ") + ZSTD_getErrorName(result));
  return result;
}

}  // namespace

std::string recording_header() { return std::string(format::text_of(format::file_header())); }

void append_block(std::string& out, format::BlockHeader header, std::string_view stored) {
  header.stored_size = stored.size();
  header.checksum = format::checksum(format::bytes_of(stored));
  out.append(format::text_of(format::encode_block_header(header))).append(stored);
}

struct BlockEncoder::State {
  void close_block();
  void add_block(Codec codec, std::string_view bytes, size_t raw_size);
  void pad(size_t size);

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd{ZSTD_createCCtx(), ZSTD_freeCCtx};
  format::BlockHeader next{.starts_segment = true};
  std::vector<uint8_t> chunks;
  std::string stored;
  std::string blocks;
};

void BlockEncoder::State::close_block() {
  if (chunks.empty()) return;
  ZSTD_inBuffer in{chunks.data(), chunks.size(), 0};
  size_t size = 0;
  for (size_t left = 1; left != 0;) {
    stored.resize(size + ZSTD_compressBound(in.size - in.pos));
    ZSTD_outBuffer out{stored.data(), stored.size(), size};
    left = checked(ZSTD_compressStream2(zstd.get(), &out, &in, ZSTD_e_flush));
    size = out.pos;
  }
  add_block(Codec::kZstd, std::string_view(stored).substr(0, size), chunks.size());
  if (const size_t least = chunks.size() / kMaxExpansion; size < least) pad(least - size);
  chunks.clear();
}

void BlockEncoder::State::add_block(Codec codec, std::string_view bytes, size_t raw_size) {
  next.codec = codec;
  next.raw_size = raw_size;
  append_block(blocks, next, bytes);
  next.starts_segment = false;
  ++next.sequence;
}

// Deep recursion compresses so well that a reader would refuse it as a bomb. Two zero bytes are an empty chunk.
void BlockEncoder::State::pad(size_t size) {
  const std::string empty_chunks((size + size / 64) / 2 * 2 + 2, '\0');
  add_block(Codec::kRaw, empty_chunks, empty_chunks.size());
}

BlockEncoder::BlockEncoder(Content content) : state_(std::make_unique<State>()) {
  if (!state_->zstd) throw std::bad_alloc();
  state_->next.holds_names = content == Content::kNames;
  checked(ZSTD_CCtx_setParameter(state_->zstd.get(), ZSTD_c_compressionLevel, kLevel));
  checked(ZSTD_CCtx_setParameter(state_->zstd.get(), ZSTD_c_windowLog, kWindowLog));
  checked(ZSTD_CCtx_setParameter(state_->zstd.get(), ZSTD_c_hashLog, kHashLog));
}

BlockEncoder::~BlockEncoder() = default;

void BlockEncoder::add_chunk(uint32_t process, format::Bytes records) {
  if (records.empty()) return;
  std::array<uint8_t, 2 * format::kMaxVarintSize> prefix{};
  uint8_t* prefix_end = format::put_varint(format::put_varint(prefix.data(), process), records.size());
  const size_t size = prefix_end - prefix.data() + records.size();
  if (size > format::kMaxBlockSize) throw std::runtime_error("a chunk of records is larger than 16 MiB");

  std::vector<uint8_t>& chunks = state_->chunks;
  if (chunks.size() + size > kTargetBlockSize) state_->close_block();
  chunks.insert(chunks.end(), prefix.data(), prefix_end);
  chunks.insert(chunks.end(), records.begin(), records.end());
}

std::string BlockEncoder::take_blocks() {
  state_->close_block();
  return std::exchange(state_->blocks, {});
}

void BlockEncoder::start_segment() {
  state_->close_block();
  checked(ZSTD_CCtx_reset(state_->zstd.get(), ZSTD_reset_session_only));
  state_->next.starts_segment = true;
  state_->next.sequence = 0;
}

}  // namespace strobo::profile
