// Inlined functions, files and lines from DWARF.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "symbols/debug_frame.h"
#include "symbols/object_file.h"

namespace strobo::symbols {

class Dwarf {
 public:
  // Where the information goes on in other files.
  struct Companions {
    ObjectFile* shared = nullptr;  // What dwz moved out of several debug files.
    // Given the recorded path of a .dwo file that is not there: its present path, that of a .dwp file, or an empty one.
    std::function<std::string(const std::string&)> find_split;
  };

  // The files must outlive the result, which is null in a build without LLVM.
  static std::unique_ptr<Dwarf> read(ObjectFile& file, const Companions& companions);

  virtual ~Dwarf() = default;

  // The real function, then those inlined into it; empty if nothing is known. Quickest for rising addresses.
  virtual std::vector<DebugFrame> frames_at(uint64_t address) = 0;

  // The .dwo files that were needed so far and were missing or did not match.
  virtual const std::vector<std::string>& missing_files() const = 0;
};

}  // namespace strobo::symbols
