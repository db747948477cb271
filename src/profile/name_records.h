// The records that name a recording's addresses. They fill one segment, and refer to earlier ones in it by number:
// texts count from 1 (0 is the empty text) and binaries from 0. docs/format.md describes the layout.
#pragma once

#include <string>
#include <string_view>
#include <tuple>

#include "format/records.h"
#include "profile/recording.h"

namespace strobo::profile {

struct NameText {
  static constexpr format::RecordKind kKind{32};
  std::string_view text;
  auto fields() { return std::tie(text); }
};

// Identifies a file as format::Module does.
struct NamedBinary {
  static constexpr format::RecordKind kKind{33};
  std::string_view path;
  std::string_view build_id;
  uint64_t file_size = 0;
  uint64_t file_modified = 0;
  Coverage coverage = Coverage::kNotLookedUp;
  auto fields() { return std::tie(path, build_id, file_size, file_modified, coverage); }
};

struct NamedAddress {
  static constexpr format::RecordKind kKind{34};
  uint32_t binary = 0;
  uint64_t address = 0;
  Origin origin = Origin::kUnnamed;
  std::string_view frames;  // For each SourceFrame, three varints: name, file, line.
  auto fields() { return std::tie(binary, address, origin, frames); }
};

struct NamesEnd {
  static constexpr format::RecordKind kKind{35};
  bool was_cut = false;  // The file ended inside a block, which was removed to make way for the names.
  auto fields() { return std::tie(was_cut); }
};

// The blocks of the segment that holds all of the recording's names.
std::string encode_names(const Recording& recording);

}  // namespace strobo::profile
