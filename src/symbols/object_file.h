// An executable, a library or a debug file, of 64 bits. Whatever is malformed in it reads as absent.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "symbols/mapped_file.h"

namespace strobo::symbols {

struct AddressRange {
  uint64_t start = 0;
  uint64_t end = 0;

  bool contains(uint64_t address) const { return start <= address && address < end; }
};

// Addresses are as a recording has them. Views of the file's bytes hold as long as it does.
class ObjectFile {
 public:
  enum class Format : uint8_t { kElf, kPe, kMachO };

  struct CodeSection {
    std::string_view name;
    AddressRange range;
    std::string_view bytes;  // Empty in a debug file.
  };

  struct Symbol {
    std::string_view name;
    AddressRange range;  // Empty if its size is not known.
    bool is_local = false;
    bool is_stub = false;  // It only jumps to the function of this name, in another file.
  };

  // A function, or a part that has been moved out of one.
  struct FunctionRange {
    AddressRange range;
    uint64_t function = 0;
  };

  // A word that the loader fills with a function's address.
  struct Slot {
    uint64_t address = 0;
    std::string_view symbol;
    uint64_t resolver = 0;  // Where there is no symbol: the function that chooses the address.
  };

  // Nothing for any other kind of file, and several for a universal one.
  static std::vector<std::shared_ptr<ObjectFile>> all_in(const MappedFile& file);

  ObjectFile(const ObjectFile&) = delete;
  ObjectFile& operator=(const ObjectFile&) = delete;
  virtual ~ObjectFile() = default;

  const std::string& path() const { return file_.path; }
  std::string_view bytes() const { return file_.bytes; }
  uint64_t modified() const { return file_.modified; }

  virtual Format format() const = 0;
  virtual bool is_x86() const = 0;
  virtual std::string_view build_id() const = 0;

  virtual bool has_code() const = 0;
  virtual bool has_symbol_table() const = 0;  // With the local functions.
  virtual bool has_debug_info() const = 0;

  // By the name that it has in ELF, and decompressed if need be.
  virtual std::string_view section(std::string_view name) = 0;

  // How much higher the addresses in its DWARF are.
  virtual uint64_t debug_info_bias() const { return 0; }

  virtual std::vector<CodeSection> code_sections() const = 0;

  // Those in code, from the symbol table and the exports alike.
  virtual std::vector<Symbol> symbols() const = 0;

  // Those that the unwind tables or the like know, by address.
  virtual std::vector<FunctionRange> functions() = 0;

  // Those that PLT stubs jump through.
  virtual std::vector<Slot> slots() const { return {}; }

 protected:
  explicit ObjectFile(MappedFile file) : file_(std::move(file)) {}

 private:
  MappedFile file_;
};

}  // namespace strobo::symbols
