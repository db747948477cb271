// Finds the files that belong to a recorded binary. A name or a path only suggests a file: a build id, or else a size
// and a time, or a checksum, decides.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "profile/recording.h"
#include "symbols/debuginfod.h"
#include "symbols/object_file.h"
#include "symbols/symbols.h"

namespace strobo::symbols {

// Any of these may be null, and several may be one file.
struct BinaryFiles {
  std::shared_ptr<ObjectFile> code;
  std::shared_ptr<ObjectFile> symbol_table;
  std::shared_ptr<ObjectFile> debug_info;
  MappedFile pdb;
  profile::Coverage coverage = profile::Coverage::kMissing;  // Before any debug information is read.
  bool needs_llvm = false;                                   // For a file that this build cannot read.
};

class FileFinder {
 public:
  explicit FileFinder(const Options& options);

  BinaryFiles find(const profile::Binary& binary);

  // The file that dwz moved part of `debug_file` into, or null.
  std::shared_ptr<ObjectFile> find_shared_part(ObjectFile& debug_file);

  // The path of a file with this name beside the binary or under a symbol folder, or an empty one.
  std::string find_by_name(const profile::Binary& binary, std::string_view name);

 private:
  class Search;

  // Everything under the symbol folders.
  struct Index {
    std::multimap<std::string, std::string, std::less<>> by_name;  // In lower case.
    std::multimap<std::string, std::string, std::less<>> by_build_id;
  };

  const Index& index();
  std::vector<std::string> build_id_paths(std::string_view build_id) const;

  std::vector<std::string> indexed_as(std::string_view name);
  void look_beside(const profile::Binary& binary, Search& search);
  void look_in_stores(const profile::Binary& binary, Search& search);
  void warn_of_strangers(const profile::Binary& binary, const Search& search);

  const Options& options_;
  std::vector<std::string> debug_roots_;
  std::vector<std::string> stores_;
  std::vector<MappedFile> at_hand_;
  std::optional<Index> index_;
  Debuginfod debuginfod_;
};

}  // namespace strobo::symbols
