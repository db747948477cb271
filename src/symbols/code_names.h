// Which function holds an address, by symbols, PLT stubs and unwind tables: all that there is without debug
// information.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "symbols/demangle.h"
#include "symbols/object_file.h"

namespace strobo::symbols {

// Orders symbols by address, and of aliases puts first the one that a programmer would write.
bool is_before_or_better(const ObjectFile::Symbol& a, const ObjectFile::Symbol& b);

class CodeNames {
 public:
  // `code` has the instructions and `table` the symbol table. Either may be null, and both must outlive this.
  CodeNames(ObjectFile* code, ObjectFile* table);

  // Never the name of a symbol that merely comes before the address.
  std::optional<FunctionName> name_at(uint64_t address);

  std::optional<uint64_t> function_start(uint64_t address);

 private:
  const ObjectFile::CodeSection* section_at(uint64_t address) const;
  const ObjectFile::Symbol* symbol_at(uint64_t address);
  FunctionName stub_name(const ObjectFile::CodeSection& section, uint64_t address);
  void follow_vdso_jumps();
  void sort_symbols();

  ObjectFile* code_;
  bool has_all_symbols_;
  std::vector<ObjectFile::CodeSection> sections_;
  std::vector<ObjectFile::Symbol> symbols_;  // By address, with the best of each set of aliases.
  std::vector<uint64_t> furthest_ends_;      // Of the symbols up to each.
  // These two are read when first needed.
  std::optional<std::vector<ObjectFile::FunctionRange>> functions_;
  std::optional<std::map<uint64_t, ObjectFile::Slot>> slots_;
};

}  // namespace strobo::symbols
