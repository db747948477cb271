// The names that a PDB keeps among its types: those of inlined functions, and of parameters' types.
#pragma once

#include <llvm/DebugInfo/CodeView/CVRecord.h>
#include <llvm/DebugInfo/CodeView/TypeIndex.h>
#include <llvm/DebugInfo/PDB/Native/PDBFile.h>

#include <optional>
#include <string>
#include <vector>

#include "symbols/demangle.h"

namespace strobo::symbols {

class PdbNames {
 public:
  explicit PdbNames(llvm::pdb::PDBFile& file) : file_(file) {}

  FunctionName function(llvm::codeview::TypeIndex id);

  // "(int, char const*)" for a function's type, as a demangler has it; empty for anything else.
  std::string parameters(llvm::codeview::TypeIndex type);

 private:
  enum class Table : uint8_t { kTypes, kIds };

  const llvm::codeview::CVType* find(Table table, llvm::codeview::TypeIndex index);
  template <typename Record>
  std::optional<Record> find_as(Table table, llvm::codeview::TypeIndex index, llvm::codeview::TypeLeafKind kind);
  std::string type_name(llvm::codeview::TypeIndex type, int links_left);
  std::string text(llvm::codeview::TypeIndex id);

  llvm::pdb::PDBFile& file_;
  std::optional<std::vector<llvm::codeview::CVType>> types_;
  std::optional<std::vector<llvm::codeview::CVType>> ids_;
};

}  // namespace strobo::symbols
