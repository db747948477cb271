// Inlined functions, files and lines from DWARF.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/demangle.h"
#include "symbols/elf_file.h"

namespace strobo::symbols {

struct DebugFrame {
  FunctionName function;  // Its name is empty if unknown.
  std::string file;
  uint32_t line = 0;
};

class DebugInfo {
 public:
  // Where the information goes on in other files.
  struct Companions {
    ElfFile* shared = nullptr;  // What dwz moved out of several debug files.
    // Given the recorded path of a .dwo file that is not there: its present path, that of a .dwp file, or an empty one.
    std::function<std::string(const std::string&)> find_split;
  };

  // The files must outlive this.
  DebugInfo(ElfFile& file, Companions companions);
  ~DebugInfo();

  // The real function, then those inlined into it; empty if nothing is known. Quickest for rising addresses.
  std::vector<DebugFrame> frames_at(uint64_t address);

  // The .dwo files that were needed so far and were missing or did not match.
  const std::vector<std::string>& missing_files() const;

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

// The functions that .eh_frame describes, by address.
std::vector<AddressRange> unwind_ranges(ElfFile& file);

}  // namespace strobo::symbols
