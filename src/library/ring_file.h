// Keeps a file equal to a Store, such that it is a recording after every single write. For one thread.
//
// The file is the session, the ring's regions, and then the definitions. Free space lies in gap blocks: new bytes are
// written inside one, and its header is replaced last.
#pragma once

#include <cstdint>

#include "library/store.h"
#include "platform/files.h"

namespace strobo::library {

// Each function returns 0 or the system's error number. After an error the file is closed, and stays as it was.
class RingFile {
 public:
  RingFile() = default;
  RingFile(const RingFile&) = delete;
  RingFile& operator=(const RingFile&) = delete;
  ~RingFile();

  int create(const char* path, Store& store);
  int update(Store& store);
  int finish(const format::SessionEnd& end);

 private:
  void write(uint64_t offset, format::Bytes bytes);
  void append(Blocks& blocks);
  void update_definitions(const Definitions& definitions);
  void move_to_tail_start(format::Bytes blocks, uint64_t copy_at);
  void update_regions(Ring& ring);
  int result();

  platform::Descriptor file_ = platform::kNoDescriptor;
  int error_ = 0;
  uint64_t regions_at_ = 0, tail_at_ = 0, size_ = 0;

  // How far the file has followed the store.
  uint64_t edition_ = 0;
  size_t definitions_written_ = 0;
  uint64_t region_ = 0;
  size_t chunks_written_ = 0;
  size_t region_filled_ = 0;  // With the blocks' headers.
};

}  // namespace strobo::library
