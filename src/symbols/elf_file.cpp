#include "symbols/elf_file.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ELF.h>

#include <algorithm>
#include <map>

#include "symbols/compressed_sections.h"
#include "symbols/eh_frame_ranges.h"

namespace strobo::symbols {
namespace {

namespace elf = llvm::ELF;
using Elf = llvm::object::ELF64LEFile;
using Section = Elf::Elf_Shdr;

template <typename Value>
Value or_empty(llvm::Expected<Value> value) {
  return llvm::expectedToStdOptional(std::move(value)).value_or(Value{});
}

bool is_code(const Section& section) {
  return (section.sh_flags & elf::SHF_EXECINSTR) != 0 && (section.sh_flags & elf::SHF_ALLOC) != 0;
}

template <typename Header>
std::string_view find_build_id(const Elf& file, const Header& header, size_t alignment) {
  llvm::Error error = llvm::Error::success();
  std::string_view id;
  for (const auto& note : file.notes(header, error)) {
    if (note.getType() == elf::NT_GNU_BUILD_ID && note.getName() == "GNU") {
      id = note.getDescAsStringRef(std::max<size_t>(alignment, 4));
    }
  }
  llvm::consumeError(std::move(error));
  return id;
}

class ElfFile final : public ObjectFile {
 public:
  ElfFile(const MappedFile& mapped, Elf file)
      : ObjectFile(mapped), file_(std::move(file)), sections_(or_empty(file_.sections())) {
    for (const Section& section : sections_) named_.emplace(or_empty(file_.getSectionName(section)), &section);
  }

  Format format() const override { return Format::kElf; }
  bool is_x86() const override { return file_.getHeader().e_machine == elf::EM_X86_64; }
  std::string_view build_id() const override;
  bool has_code() const override;
  bool has_symbol_table() const override { return find(".symtab") != nullptr; }
  bool has_debug_info() const override { return find(".debug_info") != nullptr || find(".zdebug_info") != nullptr; }
  std::string_view section(std::string_view name) override;
  std::vector<CodeSection> code_sections() const override;
  std::vector<Symbol> symbols() const override;
  std::vector<FunctionRange> functions() override;
  std::vector<Slot> slots() const override;

 private:
  const Section* find(std::string_view name) const {
    const auto entry = named_.find(name);
    return entry == named_.end() || entry->second->sh_type == elf::SHT_NOBITS ? nullptr : entry->second;
  }

  std::string_view contents(const Section& section) const {
    if (section.sh_type == elf::SHT_NOBITS) return {};
    return llvm::toStringRef(or_empty(file_.getSectionContents(section)));
  }

  Elf file_;
  llvm::ArrayRef<Section> sections_;
  std::map<std::string_view, const Section*> named_;
  std::map<const Section*, ExpandedSection> expanded_;
};

// A debug file's segments may not match its contents, and a binary may have no sections.
std::string_view ElfFile::build_id() const {
  std::string_view id;
  for (const Section& section : sections_) {
    if (id.empty() && section.sh_type == elf::SHT_NOTE) id = find_build_id(file_, section, section.sh_addralign);
  }
  for (const Elf::Elf_Phdr& segment : or_empty(file_.program_headers())) {
    if (id.empty() && segment.p_type == elf::PT_NOTE) id = find_build_id(file_, segment, segment.p_align);
  }
  return id;
}

bool ElfFile::has_code() const {
  return std::ranges::any_of(
      sections_, [](const Section& section) { return is_code(section) && section.sh_type != elf::SHT_NOBITS; });
}

std::string_view ElfFile::section(std::string_view name) {
  const Section* section = find(name);
  if (section != nullptr && (section->sh_flags & elf::SHF_COMPRESSED) == 0) return contents(*section);
  const bool gnu_style = section == nullptr && name.starts_with(".debug_");
  if (gnu_style) section = find(std::string(".z").append(name.substr(1)));
  if (section == nullptr) return {};
  const auto [entry, is_new] = expanded_.try_emplace(section);
  const std::string_view stored = contents(*section);
  if (is_new) entry->second = gnu_style ? expand_gnu_section(stored) : expand_section(stored);
  return entry->second.bytes();
}

std::vector<ElfFile::FunctionRange> ElfFile::functions() {
  const Section* frames = find(".eh_frame");
  if (frames == nullptr) return {};
  std::vector<FunctionRange> found;
  for (const AddressRange range : ranges_in_eh_frame(section(".eh_frame"), frames->sh_addr)) {
    found.push_back({range, range.start});
  }
  std::ranges::sort(found, {}, &FunctionRange::function);
  return found;
}

std::vector<ElfFile::CodeSection> ElfFile::code_sections() const {
  std::vector<CodeSection> code;
  for (const Section& section : sections_) {
    if (!is_code(section)) continue;
    code.push_back({or_empty(file_.getSectionName(section)),
                    {section.sh_addr, section.sh_addr + section.sh_size},
                    contents(section)});
  }
  return code;
}

std::vector<ElfFile::Symbol> ElfFile::symbols() const {
  std::vector<Symbol> found;
  for (const Section& table : sections_) {
    if (table.sh_type != elf::SHT_SYMTAB && table.sh_type != elf::SHT_DYNSYM) continue;
    const llvm::StringRef names = or_empty(file_.getStringTableForSymtab(table));
    for (const Elf::Elf_Sym& symbol : or_empty(file_.symbols(&table))) {
      const bool is_function = symbol.getType() == elf::STT_FUNC || symbol.getType() == elf::STT_GNU_IFUNC;
      if (!is_function && symbol.getType() != elf::STT_NOTYPE) continue;
      if (symbol.st_shndx >= sections_.size() || !is_code(sections_[symbol.st_shndx])) continue;
      const std::string_view name = or_empty(symbol.getName(names));
      // On arm64, "$x" and "$d" mark where code and data begin.
      if (name.empty() || (!is_function && name.starts_with('$'))) continue;
      found.push_back(
          {name, {symbol.st_value, symbol.st_value + symbol.st_size}, symbol.getBinding() == elf::STB_LOCAL});
    }
  }
  return found;
}

std::vector<ElfFile::Slot> ElfFile::slots() const {
  constexpr uint32_t kX86Resolved = elf::R_X86_64_IRELATIVE, kArm64Resolved = elf::R_AARCH64_IRELATIVE;
  std::vector<Slot> found;
  for (const Section& section : sections_) {
    if (section.sh_type != elf::SHT_RELA || (section.sh_flags & elf::SHF_ALLOC) == 0) continue;
    const bool has_table = section.sh_link != 0 && section.sh_link < sections_.size();
    const Section* table = has_table ? &sections_[section.sh_link] : nullptr;
    const llvm::ArrayRef<Elf::Elf_Sym> symbols = or_empty(file_.symbols(table));
    const llvm::StringRef names = has_table ? or_empty(file_.getStringTableForSymtab(*table)) : "";
    for (const Elf::Elf_Rela& relocation : or_empty(file_.relas(section))) {
      const uint32_t symbol = relocation.getSymbol(false);
      if (symbol != 0 && symbol < symbols.size()) {
        found.push_back({.address = relocation.r_offset, .symbol = or_empty(symbols[symbol].getName(names))});
      } else if (relocation.getType(false) == (is_x86() ? kX86Resolved : kArm64Resolved)) {
        found.push_back({.address = relocation.r_offset, .resolver = static_cast<uint64_t>(relocation.r_addend)});
      }
    }
  }
  return found;
}

}  // namespace

std::shared_ptr<ObjectFile> read_elf(const MappedFile& file) {
  std::optional<Elf> parsed = is_elf(file.bytes) ? llvm::expectedToStdOptional(Elf::create(file.bytes)) : std::nullopt;
  return parsed ? std::make_shared<ElfFile>(file, std::move(*parsed)) : nullptr;
}

}  // namespace strobo::symbols
