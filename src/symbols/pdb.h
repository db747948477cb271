// Functions, inlined functions, files and lines from a PDB: through LLVM, or else through Windows' dbghelp.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "symbols/debug_frame.h"
#include "symbols/object_file.h"

namespace strobo::symbols {

// Two great numbers stand for code that a debugger should step over or into.
inline uint32_t real_line(uint32_t line) { return line == 0xfeefee || line == 0xf00f00 ? 0 : line; }

class Pdb {
 public:
  // `image` is the program or DLL, or null. The result is null in a build that has no reader. Throws
  // std::runtime_error, with a clause, if the file cannot be used.
  static std::unique_ptr<Pdb> read(const MappedFile& file, const ObjectFile* image);

  virtual ~Pdb() = default;

  // Otherwise it has only public symbols, as Microsoft's own do. It may not be known before the look-ups.
  virtual bool has_lines() const = 0;

  // The real function, then those inlined into it; empty if nothing is known.
  virtual std::vector<DebugFrame> frames_at(uint64_t address) = 0;

  // The public symbol that begins at the address, or is known to reach it.
  virtual std::optional<FunctionName> public_at(uint64_t address) = 0;
};

}  // namespace strobo::symbols
