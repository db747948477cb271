// Finds the sound blocks of a recording file and gives their chunks. It trusts nothing in the file.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "format/block.h"

namespace strobo::profile {

// Throws unless `start`, the first kFileHeaderSize bytes or as many as there are, begins a recording that we can read.
void check_file_header(std::string_view start);

class BlockReader {
 public:
  struct Block {
    format::BlockHeader header;
    size_t offset = 0;  // Of the header.

    size_t size() const { return format::kBlockHeaderSize + header.stored_size; }
  };

  struct Chunk {
    uint32_t process = 0;
    format::Bytes records;
    size_t segment = 0;  // Differs from one segment to the next.
  };

  // `file` must outlive the reader.
  explicit BlockReader(std::string_view file);

  // The blocks whose checksums hold, and that follow their segment's start with none missing. Gaps are left out.
  const std::vector<Block>& blocks() const { return blocks_; }

  // Where the file's last, incomplete block begins; its size if there is none.
  size_t whole_size() const { return whole_size_; }

  // Every call visits the same chunks. Returns the number of blocks that had to be skipped.
  uint64_t read_chunks(const std::function<void(const Chunk&)>& visit) const;

 private:
  void find_blocks();
  size_t next_header(size_t from) const;

  std::string_view file_;
  std::vector<Block> blocks_;
  size_t whole_size_;
  uint64_t damaged_ = 0;
};

}  // namespace strobo::profile
