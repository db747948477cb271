#include "library/ring_file.h"

#include <cerrno>

namespace strobo::library {

using format::kBlockHeaderSize;

RingFile::~RingFile() {
  if (file_ != platform::kNoDescriptor) platform::close_descriptor(file_);
}

int RingFile::create(const char* path, Store& store) {
  error_ = platform::create_exclusive_file(path, file_);
  Blocks start;
  start.add_file_header();
  start.add_chunk(format::kNoProcess, store.session());
  append(start);
  regions_at_ = size_;
  const Ring& ring = store.ring();
  for (size_t place = 0; place < ring.region_count(); ++place, size_ += ring.region_size()) {
    write(size_, header_of_gap(ring.region_size()));
  }
  tail_at_ = size_;
  edition_ = store.definitions().edition();
  update_definitions(store.definitions());
  return result();
}

// Definitions first: they hold the horizon, and what the new samples refer to.
int RingFile::update(Store& store) {
  if (file_ == platform::kNoDescriptor) return 0;
  update_definitions(store.definitions());
  update_regions(store.ring());
  return result();
}

int RingFile::finish(const format::SessionEnd& end) {
  if (file_ == platform::kNoDescriptor) return 0;
  Blocks blocks;
  blocks.add_record(format::kNoProcess, end);
  append(blocks);
  return result();
}

void RingFile::write(uint64_t offset, format::Bytes bytes) {
  if (error_ == 0) error_ = platform::write_at(file_, offset, bytes);
}

void RingFile::append(Blocks& blocks) {
  if (error_ == 0 && blocks.failed()) error_ = ENOMEM;
  write(size_, blocks.finish().span());
  size_ += blocks.size();
}

void RingFile::update_definitions(const Definitions& definitions) {
  const bool is_new_edition = std::exchange(edition_, definitions.edition()) != definitions.edition();
  if (is_new_edition) definitions_written_ = 0;
  Blocks blocks;
  blocks.add_definitions(kOwnProcess, definitions.records().subspan(definitions_written_));
  definitions_written_ = definitions.records().size();
  if (blocks.size() == 0) return;
  const uint64_t copy_at = size_;
  append(blocks);
  if (is_new_edition && tail_at_ + blocks.size() + kBlockHeaderSize <= copy_at) {
    move_to_tail_start(blocks.finish().span(), copy_at);
  }
}

// The file has a copy of them at its end all the while.
void RingFile::move_to_tail_start(format::Bytes blocks, uint64_t copy_at) {
  const uint64_t end = tail_at_ + blocks.size();
  write(tail_at_, header_of_gap(copy_at - tail_at_));
  write(tail_at_ + kBlockHeaderSize, blocks.subspan(kBlockHeaderSize));
  write(end, header_of_gap(copy_at - end));
  write(tail_at_, blocks.first(kBlockHeaderSize));
  if (error_ == 0) error_ = platform::resize_file(file_, size_ = end);
}

void RingFile::update_regions(Ring& ring) {
  for (uint64_t region = std::max(region_, ring.oldest()); region <= ring.newest(); ++region) {
    const uint64_t start = regions_at_ + region % ring.region_count() * ring.region_size();
    if (std::exchange(region_, region) != region) {
      write(start, header_of_gap(ring.region_size()));
      chunks_written_ = region_filled_ = 0;
    }
    const format::Bytes chunks = ring.chunks(region).subspan(chunks_written_);
    if (chunks.empty()) continue;
    const uint64_t block = start + region_filled_;
    chunks_written_ += chunks.size();
    region_filled_ += kBlockHeaderSize + chunks.size();
    write(block + kBlockHeaderSize, chunks);
    write(start + region_filled_, header_of_gap(ring.region_size() - region_filled_));
    write(block, header_of_block(chunks));
    if (region == ring.newest()) ring.charge_for_block();
  }
}

int RingFile::result() {
  if (error_ != 0 && file_ != platform::kNoDescriptor) {
    platform::close_descriptor(std::exchange(file_, platform::kNoDescriptor));
  }
  return error_;
}

}  // namespace strobo::library
