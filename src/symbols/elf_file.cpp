#include "symbols/elf_file.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/Decompressor.h>
#include <llvm/Object/ELF.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>
#include <map>

namespace strobo::symbols {
namespace {

namespace elf = llvm::ELF;
using Elf = llvm::object::ELF64LEFile;
using Section = Elf::Elf_Shdr;

// Beyond this, a section's stated size is taken for damage.
constexpr uint64_t kMaxSectionSize = uint64_t{16} << 30;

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

std::string expand(std::string_view name, std::string_view stored) {
  std::optional<llvm::object::Decompressor> decompressor =
      llvm::expectedToStdOptional(llvm::object::Decompressor::create(name, stored, true, true));
  std::string expanded;
  if (!decompressor || decompressor->getDecompressedSize() > kMaxSectionSize) return {};
  return llvm::errorToBool(decompressor->resizeAndDecompress(expanded)) ? std::string() : std::move(expanded);
}

// A ".zdebug" section is "ZLIB", its size in eight bytes with the highest first, and a zlib stream.
std::string expand_gnu_style(std::string_view stored) {
  constexpr size_t kHeaderSize = 12;
  if (stored.size() < kHeaderSize || !stored.starts_with("ZLIB")) return {};
  size_t size = llvm::support::endian::read64be(&stored[4]);
  if (size > kMaxSectionSize) return {};
  std::string expanded(size, '\0');
  const bool failed = llvm::errorToBool(llvm::compression::zlib::decompress(
      llvm::arrayRefFromStringRef(stored.substr(kHeaderSize)), reinterpret_cast<uint8_t*>(expanded.data()), size));
  return failed ? std::string() : std::move(expanded);
}

}  // namespace

struct ElfFile::State {
  bool parse(std::string_view image) {
    constexpr std::string_view kIdentity = "\177ELF\2\1";
    if (!image.starts_with(kIdentity)) return false;
    bytes = image;
    file = llvm::expectedToStdOptional(Elf::create(image));
    if (!file) return false;
    sections = or_empty(file->sections());
    for (const Section& section : sections) named.emplace(or_empty(file->getSectionName(section)), &section);
    return true;
  }

  const Section* find(std::string_view name) const {
    const auto entry = named.find(name);
    return entry == named.end() || entry->second->sh_type == elf::SHT_NOBITS ? nullptr : entry->second;
  }

  std::string_view contents(const Section& section) const {
    if (section.sh_type == elf::SHT_NOBITS) return {};
    return llvm::toStringRef(or_empty(file->getSectionContents(section)));
  }

  std::string path;
  uint64_t modified = 0;
  std::unique_ptr<llvm::MemoryBuffer> mapping;
  std::string_view bytes;
  std::optional<Elf> file;
  llvm::ArrayRef<Section> sections;
  std::map<std::string_view, const Section*> named;
  std::map<const Section*, std::string> expanded;
};

ElfFile::ElfFile() : state_(std::make_unique<State>()) {}
ElfFile::~ElfFile() = default;

std::shared_ptr<ElfFile> ElfFile::open(const std::string& path) {
  // The path may come from a recording. Opening a pipe would hang, and the kernel's own files claim to be empty.
  namespace fs = llvm::sys::fs;
  fs::file_status status;
  if (fs::status(path, status) || !fs::is_regular_file(status) || status.getSize() == 0) return nullptr;
  std::optional<fs::file_t> descriptor = llvm::expectedToStdOptional(fs::openNativeFileForRead(path));
  if (!descriptor) return nullptr;

  auto result = std::make_shared<ElfFile>();
  State& state = *result->state_;
  // The time must be that of the file that was opened, whatever has taken its path since.
  if (!fs::status(*descriptor, status)) {
    auto mapping = llvm::MemoryBuffer::getOpenFile(*descriptor, path, status.getSize(), false);
    if (mapping) state.mapping = std::move(*mapping);
  }
  if (fs::closeFile(*descriptor)) return nullptr;
  state.path = path;
  state.modified = status.getLastModificationTime().time_since_epoch().count();
  return state.mapping && state.parse(state.mapping->getBuffer()) ? result : nullptr;
}

std::shared_ptr<ElfFile> ElfFile::in_memory(std::string_view bytes) {
  auto result = std::make_shared<ElfFile>();
  return result->state_->parse(bytes) ? result : nullptr;
}

const std::string& ElfFile::path() const { return state_->path; }
std::string_view ElfFile::bytes() const { return state_->bytes; }
uint64_t ElfFile::modified() const { return state_->modified; }
bool ElfFile::is_x86() const { return state_->file->getHeader().e_machine == elf::EM_X86_64; }
bool ElfFile::has_section(std::string_view name) const { return state_->find(name) != nullptr; }

// A debug file's segments may not match its contents, and a binary may have no sections.
std::string_view ElfFile::build_id() const {
  std::string_view id;
  for (const Section& section : state_->sections) {
    if (id.empty() && section.sh_type == elf::SHT_NOTE)
      id = find_build_id(*state_->file, section, section.sh_addralign);
  }
  for (const Elf::Elf_Phdr& segment : or_empty(state_->file->program_headers())) {
    if (id.empty() && segment.p_type == elf::PT_NOTE) id = find_build_id(*state_->file, segment, segment.p_align);
  }
  return id;
}

bool ElfFile::has_code() const {
  return std::ranges::any_of(
      state_->sections, [](const Section& section) { return is_code(section) && section.sh_type != elf::SHT_NOBITS; });
}

std::string_view ElfFile::section(std::string_view name) {
  const Section* section = state_->find(name);
  if (section != nullptr && (section->sh_flags & elf::SHF_COMPRESSED) == 0) return state_->contents(*section);
  const bool gnu_style = section == nullptr && name.starts_with(".debug_");
  if (gnu_style) section = state_->find(std::string(".z").append(name.substr(1)));
  if (section == nullptr) return {};
  const auto [entry, is_new] = state_->expanded.try_emplace(section);
  const std::string_view stored = state_->contents(*section);
  if (is_new) entry->second = gnu_style ? expand_gnu_style(stored) : expand(name, stored);
  return entry->second;
}

uint64_t ElfFile::section_address(std::string_view name) const {
  const Section* section = state_->find(name);
  return section == nullptr ? 0 : uint64_t{section->sh_addr};
}

std::vector<ElfFile::CodeSection> ElfFile::code_sections() const {
  std::vector<CodeSection> code;
  for (const Section& section : state_->sections) {
    if (!is_code(section)) continue;
    code.push_back({or_empty(state_->file->getSectionName(section)),
                    {section.sh_addr, section.sh_addr + section.sh_size},
                    state_->contents(section)});
  }
  return code;
}

std::vector<ElfFile::Symbol> ElfFile::symbols() const {
  std::vector<Symbol> found;
  for (const Section& table : state_->sections) {
    if (table.sh_type != elf::SHT_SYMTAB && table.sh_type != elf::SHT_DYNSYM) continue;
    const llvm::StringRef names = or_empty(state_->file->getStringTableForSymtab(table));
    for (const Elf::Elf_Sym& symbol : or_empty(state_->file->symbols(&table))) {
      const bool is_function = symbol.getType() == elf::STT_FUNC || symbol.getType() == elf::STT_GNU_IFUNC;
      if (!is_function && symbol.getType() != elf::STT_NOTYPE) continue;
      if (symbol.st_shndx >= state_->sections.size() || !is_code(state_->sections[symbol.st_shndx])) continue;
      const std::string_view name = or_empty(symbol.getName(names));
      if (name.empty()) continue;
      found.push_back(
          {name, {symbol.st_value, symbol.st_value + symbol.st_size}, symbol.getBinding() == elf::STB_LOCAL});
    }
  }
  return found;
}

std::vector<ElfFile::Slot> ElfFile::slots() const {
  std::vector<Slot> found;
  for (const Section& section : state_->sections) {
    if (section.sh_type != elf::SHT_RELA || (section.sh_flags & elf::SHF_ALLOC) == 0) continue;
    const bool has_table = section.sh_link != 0 && section.sh_link < state_->sections.size();
    const Section* table = has_table ? &state_->sections[section.sh_link] : nullptr;
    const llvm::ArrayRef<Elf::Elf_Sym> symbols = or_empty(state_->file->symbols(table));
    const llvm::StringRef names = has_table ? or_empty(state_->file->getStringTableForSymtab(*table)) : "";
    for (const Elf::Elf_Rela& relocation : or_empty(state_->file->relas(section))) {
      const uint32_t symbol = relocation.getSymbol(false);
      if (symbol != 0 && symbol < symbols.size()) {
        found.push_back({.address = relocation.r_offset, .symbol = or_empty(symbols[symbol].getName(names))});
      } else if (relocation.getType(false) == elf::R_X86_64_IRELATIVE) {
        found.push_back({.address = relocation.r_offset, .resolver = static_cast<uint64_t>(relocation.r_addend)});
      }
    }
  }
  return found;
}

}  // namespace strobo::symbols
