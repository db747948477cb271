// A 64-bit little-endian ELF file. Whatever is malformed in it reads as absent.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace strobo::symbols {

struct AddressRange {
  uint64_t start = 0;
  uint64_t end = 0;

  bool contains(uint64_t address) const { return start <= address && address < end; }
};

// Views of the file's bytes hold as long as it does.
class ElfFile {
 public:
  struct CodeSection {
    std::string_view name;
    AddressRange range;
    std::string_view bytes;  // Empty in a debug file.
  };

  struct Symbol {
    std::string_view name;
    AddressRange range;  // Empty if the symbol has no size.
    bool is_local = false;
  };

  // A word that the loader fills with a function's address.
  struct Slot {
    uint64_t address = 0;
    std::string_view symbol;
    uint64_t resolver = 0;  // Where there is no symbol: the function that chooses the address.
  };

  // Both give null for anything else.
  static std::shared_ptr<ElfFile> open(const std::string& path);
  static std::shared_ptr<ElfFile> in_memory(std::string_view bytes);

  ElfFile();
  ~ElfFile();

  const std::string& path() const;
  std::string_view bytes() const;
  uint64_t modified() const;  // Nanoseconds since 1970.
  bool is_x86() const;
  std::string_view build_id() const;

  bool has_section(std::string_view name) const;
  bool has_code() const;
  bool has_symbol_table() const { return has_section(".symtab"); }
  bool has_debug_info() const { return has_section(".debug_info") || has_section(".zdebug_info"); }

  // Decompressed if need be.
  std::string_view section(std::string_view name);
  uint64_t section_address(std::string_view name) const;

  std::vector<CodeSection> code_sections() const;

  // Those in code, from the symbol table and the exports alike.
  std::vector<Symbol> symbols() const;

  std::vector<Slot> slots() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace strobo::symbols
