// LLVM's reader is not used, since most builds for Windows are without LLVM.
#include "symbols/pe_file.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "symbols/bytes.h"
#include "symbols/code_names.h"

namespace strobo::symbols {
namespace {

using namespace std::string_view_literals;

struct PeHeader {
  uint32_t signature;
  uint16_t machine, section_count;
  uint32_t time, symbols, symbol_count;
  uint16_t optional_size, flags;
};

struct SectionHeader {
  uint32_t name[2];
  uint32_t size, address, size_in_file, offset;
  uint32_t unused[3];
  uint32_t flags;
};

struct DebugEntry {
  uint32_t unused[3];
  uint32_t kind, size, address, offset;
};

struct ExportTables {
  uint32_t unused[5];
  uint32_t address_count, name_count, addresses, names, ordinals;
};

struct UnwindEntry {
  uint32_t start, end, codes;
};

enum Directory : uint8_t { kExports = 0, kUnwindEntries = 3, kDebugEntries = 6 };

constexpr size_t kSymbolSize = 18;
constexpr size_t kShortNameSize = 8;
constexpr size_t kIdentityOffset = 4, kIdentitySize = 20;  // In a CodeView record. The PDB's path follows.

}  // namespace

std::shared_ptr<PeFile> PeFile::read(const MappedFile& file) {
  if (!file.bytes.starts_with("MZ")) return nullptr;
  auto pe = std::make_shared<PeFile>(file);
  return pe->parse() ? pe : nullptr;
}

bool PeFile::parse() {
  constexpr uint32_t kSignature = 0x4550, kExecutable = 0x2000'0000;
  constexpr uint16_t kX64 = 0x8664, kWide = 0x20b, kMostSections = 256;
  constexpr size_t kHeaderLink = 0x3c, kImageBase = 24, kDirectoryCount = 108, kDirectories = 112;
  const uint64_t start = value_at<uint32_t>(bytes(), kHeaderLink);
  const auto header = value_at<PeHeader>(bytes(), start);
  const std::string_view optional = part_of(bytes(), start + sizeof header, header.optional_size);
  if (header.signature != kSignature || header.machine != kX64 || header.section_count > kMostSections ||
      optional.size() < kDirectories || value_at<uint16_t>(optional, 0) != kWide) {
    return false;
  }
  image_base_ = value_at<uint64_t>(optional, kImageBase);
  directories_ = optional.substr(kDirectories, uint64_t{value_at<uint32_t>(optional, kDirectoryCount)} * 8);

  // Half a table would give its last function the code of those that are missing.
  const uint64_t table_size = uint64_t{header.symbol_count} * kSymbolSize;
  const uint64_t strings = header.symbols + table_size;
  if (header.symbols != 0) strings_ = part_of(bytes(), strings, value_at<uint32_t>(bytes(), strings));
  if (!strings_.empty()) symbol_table_ = part_of(bytes(), header.symbols, table_size);

  for (size_t i = 0; i < header.section_count; ++i) {
    const uint64_t offset = start + sizeof header + optional.size() + i * sizeof(SectionHeader);
    const auto section = value_at<SectionHeader>(bytes(), offset);
    std::string_view name = padded_text_at(bytes(), offset, kShortNameSize);
    if (uint32_t place = 0; name.starts_with('/')) {
      std::from_chars(name.data() + 1, name.data() + name.size(), place);
      name = text_at(strings_, place);
    }
    const uint32_t size = section.size != 0 ? section.size : section.size_in_file;
    const uint32_t stored = section.offset == 0 ? 0 : std::min(size, section.size_in_file);
    sections_.push_back(
        {{name, {section.address, uint64_t{section.address} + size}, part_of(bytes(), section.offset, stored)},
         (section.flags & kExecutable) != 0});
  }
  return true;
}

const PeFile::Section* PeFile::section_at(uint64_t address) const {
  const auto found = std::ranges::find_if(sections_, [&](const Section& at) { return at.range.contains(address); });
  return found == sections_.end() ? nullptr : &*found;
}

std::string_view PeFile::contents_of(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? "" : found->bytes;
}

std::string_view PeFile::bytes_from(uint64_t address) const {
  const Section* section = section_at(address);
  if (section == nullptr) return {};
  return section->bytes.substr(std::min<uint64_t>(address - section->range.start, section->bytes.size()));
}

AddressRange PeFile::directory(size_t index) const {
  const uint64_t start = value_at<uint32_t>(directories_, index * 8);
  return {start, start + value_at<uint32_t>(directories_, index * 8 + 4)};
}

std::string_view PeFile::directory_bytes(size_t index) const {
  const AddressRange range = directory(index);
  return part_of(bytes_from(range.start), 0, range.end - range.start);
}

// The offset in the file is stale in a copy that objcopy has made.
std::string_view PeFile::code_view_record() const {
  constexpr uint32_t kCodeView = 2;
  const std::string_view entries = directory_bytes(kDebugEntries);
  for (size_t offset = 0; offset < entries.size(); offset += sizeof(DebugEntry)) {
    const auto entry = value_at<DebugEntry>(entries, offset);
    if (entry.kind != kCodeView) continue;
    const std::string_view record = entry.address != 0 ? part_of(bytes_from(entry.address), 0, entry.size)
                                                       : part_of(bytes(), entry.offset, entry.size);
    if (record.starts_with("RSDS")) return record;
  }
  return {};
}

std::string_view PeFile::build_id() const { return part_of(code_view_record(), kIdentityOffset, kIdentitySize); }

std::string_view PeFile::pdb_path() const { return text_at(code_view_record(), kIdentityOffset + kIdentitySize); }

bool PeFile::has_code() const {
  return std::ranges::any_of(sections_,
                             [](const Section& section) { return section.is_code && !section.bytes.empty(); });
}

std::vector<ObjectFile::CodeSection> PeFile::code_sections() const {
  std::vector<CodeSection> code;
  for (const Section& section : sections_) {
    if (section.is_code) code.push_back({"", section.range, section.bytes});
  }
  return code;
}

// The entry of a part leads to that of its function: by its lowest bit, or by a copy after its unwind codes.
std::vector<ObjectFile::FunctionRange> PeFile::unwind_entries() const {
  constexpr int kMostLinks = 32;
  constexpr uint8_t kChained = 4 << 3;
  const std::string_view table = directory_bytes(kUnwindEntries);
  std::vector<FunctionRange> found;
  for (size_t offset = 0; offset < table.size(); offset += sizeof(UnwindEntry)) {
    const auto part = value_at<UnwindEntry>(table, offset);
    UnwindEntry whole = part;
    for (int links = 0; links < kMostLinks; ++links) {
      const std::string_view codes = bytes_from(whole.codes & ~1U);
      const bool is_link = (whole.codes & 1) != 0;
      if (!is_link && (value_at<uint8_t>(codes, 0) & kChained) == 0) break;
      whole = value_at<UnwindEntry>(codes, is_link ? 0 : 4 + (value_at<uint8_t>(codes, 2) + 1) / 2 * 4);
    }
    if (part.start < part.end) found.push_back({{part.start, part.end}, whole.start != 0 ? whole.start : part.start});
  }
  std::ranges::sort(found, {}, [](const FunctionRange& part) { return part.range.start; });
  return found;
}

void PeFile::add_table_labels(std::vector<Symbol>& labels) const {
  constexpr size_t kValue = 8, kSection = 12, kType = 14, kClass = 16, kExtraCount = 17;
  constexpr uint8_t kExternal = 2, kStatic = 3, kFunction = 0x20;
  std::set<uint64_t> functions;
  std::vector<Symbol> untyped;
  for (size_t offset = 0; offset < symbol_table_.size();) {
    const std::string_view symbol = symbol_table_.substr(offset, kSymbolSize);
    offset += kSymbolSize * (1 + value_at<uint8_t>(symbol, kExtraCount));
    const size_t section = value_at<uint16_t>(symbol, kSection) - size_t{1};
    const auto kind = value_at<uint8_t>(symbol, kClass);
    if (section >= sections_.size() || !sections_[section].is_code || (kind != kExternal && kind != kStatic)) continue;
    const std::string_view name = value_at<uint32_t>(symbol, 0) == 0 ? text_at(strings_, value_at<uint32_t>(symbol, 4))
                                                                     : padded_text_at(symbol, 0, kShortNameSize);
    // Sections have symbols too, and so have the places that an assembler numbers.
    if (name.empty() || name.starts_with('.') || name.starts_with('$')) continue;
    const uint64_t address = sections_[section].range.start + value_at<uint32_t>(symbol, kValue);
    const bool is_function = value_at<uint16_t>(symbol, kType) == kFunction;
    if (is_function) functions.insert(address);
    (is_function ? labels : untyped).push_back({name, {address, address}, kind == kStatic});
  }
  // Those are an assembler's labels, but also the linker's marks, such as __end__.
  for (const Symbol& label : untyped) {
    if (!functions.contains(label.range.start)) labels.push_back(label);
  }
}

void PeFile::add_export_labels(std::vector<Symbol>& labels) const {
  const auto tables = value_at<ExportTables>(directory_bytes(kExports), 0);
  const std::string_view names = part_of(bytes_from(tables.names), 0, uint64_t{tables.name_count} * 4);
  const std::string_view ordinals = part_of(bytes_from(tables.ordinals), 0, uint64_t{tables.name_count} * 2);
  const std::string_view addresses = part_of(bytes_from(tables.addresses), 0, uint64_t{tables.address_count} * 4);
  for (size_t i = 0; i < std::min(names.size() / 4, ordinals.size() / 2); ++i) {
    const uint64_t address = value_at<uint32_t>(addresses, uint64_t{value_at<uint16_t>(ordinals, 2 * i)} * 4);
    const Section* section = section_at(address);
    const std::string_view name = text_at(bytes_from(value_at<uint32_t>(names, 4 * i)), 0);
    const bool is_forwarded = directory(kExports).contains(address);
    if (section != nullptr && section->is_code && !is_forwarded && !name.empty())
      labels.push_back({name, {address, address}});
  }
}

// A function that calls none and saves nothing has no unwind entry. Without a symbol table another such function may
// follow it unseen, so only two kinds have a known end: the stub of a system call, and a jump to another DLL.
uint64_t PeFile::end_of_leaf(uint64_t start) const {
  constexpr std::string_view kSystemCall = "\x4c\x8b\xd1\xb8"sv;  // mov r10, rcx; mov eax, NUMBER
  constexpr std::string_view kJumpThroughSlot = "\xff\x25"sv;
  constexpr uint64_t kSystemCallSize = 32, kJumpSize = 6;
  const Section* section = section_at(start);
  if (section == nullptr) return start;
  if (has_symbol_table()) return section->range.end;
  const std::string_view code = bytes_from(start);
  return start + (code.starts_with(kSystemCall) ? kSystemCallSize : code.starts_with(kJumpThroughSlot) ? kJumpSize : 0);
}

// No symbol has a size here. Each gets that of the unwind entries of its function.
std::vector<ObjectFile::Symbol> PeFile::symbols() const {
  std::vector<Symbol> labels;
  add_table_labels(labels);
  add_export_labels(labels);

  std::set<uint64_t> boundaries;
  std::multimap<uint64_t, AddressRange> parts;
  for (const Symbol& label : labels) boundaries.insert(label.range.start);
  for (const FunctionRange& part : unwind_entries()) {
    boundaries.insert({part.range.start, part.range.end});
    parts.emplace(part.function, part.range);
  }

  std::vector<Symbol> sized;
  std::ranges::sort(labels, is_before_or_better);
  for (size_t i = 0; i < labels.size(); ++i) {
    const uint64_t start = labels[i].range.start;
    if (i != 0 && labels[i - 1].range.start == start) continue;
    const auto [first, last] = parts.equal_range(start);
    for (auto part = first; part != last; ++part) sized.push_back({labels[i].name, part->second, labels[i].is_local});
    if (first != last) continue;
    const auto next = boundaries.upper_bound(start);
    const uint64_t end = std::min(end_of_leaf(start), next == boundaries.end() ? UINT64_MAX : *next);
    if (start < end) sized.push_back({labels[i].name, {start, end}, labels[i].is_local});
  }
  return sized;
}

}  // namespace strobo::symbols
