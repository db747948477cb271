// PE, Mach-O and PDB files. The folders that build.py makes are good seeds.
#include <stdexcept>

#include "symbols/code_names.h"
#include "symbols/pdb.h"
#include "symbols/pdb_identity.h"

namespace symbols = strobo::symbols;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr uint64_t kFirstCode = 0x1000, kCodeSize = 0x200, kStep = 13;
  const symbols::MappedFile file{{reinterpret_cast<const char*>(data), size}};
  for (const std::shared_ptr<symbols::ObjectFile>& object : symbols::ObjectFile::all_in(file)) {
    if (object->format() == symbols::ObjectFile::Format::kElf) continue;
    object->build_id();
    object->section(".debug_info");
    symbols::CodeNames names(object.get(), object->has_symbol_table() ? object.get() : nullptr);
    for (const auto& section : object->code_sections()) {
      for (uint64_t offset = 0; offset < kCodeSize; offset += kStep) {
        names.name_at(section.range.start + offset);
        names.function_start(section.range.start + offset);
      }
    }
  }
  if (symbols::pdb_identity(file.bytes).empty()) return 0;
  try {
    const std::unique_ptr<symbols::Pdb> pdb = symbols::Pdb::read(file, nullptr);
    for (uint64_t offset = 0; offset < kCodeSize; offset += kStep) {
      pdb->frames_at(kFirstCode + offset);
      pdb->public_at(kFirstCode + offset);
    }
  } catch (const std::runtime_error&) {
    return 0;
  }
  return 0;
}

// LLVM 19 loses the error that it makes for a damaged table of named streams.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() { return "leak:llvm::pdb::InfoStream::reload\n"; }
