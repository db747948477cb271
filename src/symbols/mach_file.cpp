// LLVM's reader is not used, since it cannot read an image in memory, where macOS has its own libraries.
#include "symbols/mach_file.h"

#include <algorithm>
#include <string>

#include "format/bytes.h"
#include "symbols/bytes.h"

namespace strobo::symbols {
namespace {

struct MachHeader {
  uint32_t magic, processor, variant, kind, command_count, commands_size, flags, unused;
};

struct SegmentCommand {
  uint32_t command, command_size;
  char name[16];
  uint64_t address, size, offset, size_in_file;
  uint32_t protections[2];
  uint32_t section_count, flags;
};

struct SectionRecord {
  char name[16], segment[16];
  uint64_t address, size;
  uint32_t offset, alignment, relocations[2], flags, first_stub, stub_size, unused;
};

struct SymbolRecord {
  uint32_t name;
  uint8_t kind, section;
  uint16_t description;
  uint64_t address;
};

enum Command : uint8_t { kSymbols = 2, kDynamicSymbols = 0xb, kSegment = 0x19, kUuid = 0x1b, kFunctionStarts = 0x26 };

constexpr uint32_t kMagic = 0xfeed'facf;
constexpr uint32_t kX86 = 0x100'0007, kArm64 = 0x100'000c;
constexpr size_t kNameSize = 16;

class MachFile final : public ObjectFile {
 public:
  // `image` begins with the header. If it is loaded, it holds only that and the commands.
  MachFile(const MappedFile& file, std::string_view image, bool is_loaded)
      : ObjectFile(file), image_(image), header_(value_at<MachHeader>(image, 0)), is_loaded_(is_loaded) {
    std::string_view commands = part_of(image, sizeof header_, header_.commands_size);
    for (uint32_t i = 0; i < header_.command_count && !commands.empty(); ++i) {
      const std::string_view command = part_of(commands, 0, value_at<uint32_t>(commands, 4));
      if (command.size() < 8) break;
      commands.remove_prefix(command.size());
      commands_.push_back(command);
      if (value_at<uint32_t>(command, 0) == kSegment) add_segment(command);
    }
  }

  bool is_known() const { return header_.magic == kMagic && (is_x86() || header_.processor == kArm64); }

  Format format() const override { return Format::kMachO; }
  bool is_x86() const override { return header_.processor == kX86; }
  std::string_view build_id() const override { return part_of(command(kUuid), 8, 16); }

  bool has_code() const override { return !is_debug_file() && !code_sections().empty(); }
  bool has_debug_info() const override { return !contents_of(".debug_info").empty(); }
  std::string_view section(std::string_view name) override { return contents_of(name); }

  // `strip` leaves the table, with the exports. What is in memory has lost the names of the rest.
  bool has_symbol_table() const override {
    const std::vector<Symbol> all = labels();
    if (is_loaded_ || all.empty()) return false;
    if (is_debug_file() || std::ranges::any_of(all, &Symbol::is_local)) return true;
    const std::vector<uint64_t> starts = function_starts();
    return !starts.empty() && std::ranges::includes(all, starts, {}, [](const Symbol& at) { return at.range.start; });
  }

  std::vector<CodeSection> code_sections() const override {
    std::vector<CodeSection> code;
    for (const Section& section : sections_) {
      if (section.is_code()) code.push_back({section.name, section.range()});
    }
    return code;
  }

  // No symbol has a size here. Each reaches to the next function, where those are known.
  std::vector<Symbol> symbols() const override {
    std::vector<Symbol> all = labels();
    std::vector<uint64_t> starts = function_starts();
    if (!starts.empty() || has_symbol_table()) {
      for (const Symbol& label : all) starts.push_back(label.range.start);
      std::ranges::sort(starts);
      for (Symbol& label : all) label.range.end = end_of(label.range.start, starts);
    }
    std::erase_if(all, [](const Symbol& symbol) { return symbol.range.start == symbol.range.end; });
    add_stubs(all);
    return all;
  }

  std::vector<FunctionRange> functions() override {
    const std::vector<uint64_t> starts = function_starts();
    std::vector<FunctionRange> found;
    found.reserve(starts.size());
    for (const uint64_t start : starts) found.push_back({{start, end_of(start, starts)}, start});
    return found;
  }

 private:
  struct Section {
    std::string_view name;
    SectionRecord record;

    AddressRange range() const { return {record.address, record.address + record.size}; }
    bool is_code() const { return (record.flags & 0x8000'0400) != 0; }
    bool holds_stubs() const { return (record.flags & 0xff) == 8; }
  };

  void add_segment(std::string_view command) {
    constexpr size_t kMostSections = 255;
    const auto segment = value_at<SegmentCommand>(command, 0);
    const std::string_view name = padded_text_at(command, offsetof(SegmentCommand, name), kNameSize);
    if (name == "__TEXT") text_ = segment;
    if (name == "__LINKEDIT") tables_ = segment;
    for (uint64_t i = 0; i < segment.section_count && sections_.size() < kMostSections; ++i) {
      const std::string_view record =
          part_of(command, sizeof segment + i * sizeof(SectionRecord), sizeof(SectionRecord));
      if (record.empty()) break;
      sections_.push_back({padded_text_at(record, 0, kNameSize), value_at<SectionRecord>(record, 0)});
    }
  }

  bool is_debug_file() const { return header_.kind == 0xa; }

  std::string_view command(Command kind) const {
    const auto found =
        std::ranges::find(commands_, kind, [](std::string_view at) { return value_at<uint32_t>(at, 0); });
    return found == commands_.end() ? "" : *found;
  }

  // The table whose offset in the file and count of entries stand at `field` of a command.
  std::string_view table(Command kind, size_t field, size_t entry_size) const {
    const uint64_t offset = value_at<uint32_t>(command(kind), field);
    const uint64_t size = uint64_t{value_at<uint32_t>(command(kind), field + 4)} * entry_size;
    if (!is_loaded_) return part_of(image_, offset, size);
    const uint64_t start = reinterpret_cast<uint64_t>(image_.data()) + (tables_.address - text_.address);
    return part_of({reinterpret_cast<const char*>(start), tables_.size}, offset - tables_.offset, size);
  }
  std::string_view symbol_table() const { return table(kSymbols, 8, sizeof(SymbolRecord)); }
  std::string_view strings() const { return table(kSymbols, 16, 1); }

  std::string_view contents_of(std::string_view elf_name) const {
    if (!elf_name.starts_with(".debug_")) return {};
    const std::string name = ("__" + std::string(elf_name.substr(1))).substr(0, kNameSize);
    const auto found = std::ranges::find(sections_, name, &Section::name);
    return found == sections_.end() || is_loaded_ ? "" : part_of(image_, found->record.offset, found->record.size);
  }

  // A compiler puts an underscore before every name.
  static std::string_view name_of(const SymbolRecord& symbol, std::string_view strings) {
    const std::string_view name = symbol.name == 0 ? "" : text_at(strings, symbol.name);
    return name.substr(name.starts_with('_') ? 1 : 0);
  }

  // By address.
  std::vector<Symbol> labels() const {
    constexpr uint8_t kDebugAndKindBits = 0xee, kInSection = 0xe, kExternal = 1;
    const std::string_view records = symbol_table();
    const std::string_view names = strings();
    std::vector<Symbol> found;
    for (size_t offset = 0; offset < records.size(); offset += sizeof(SymbolRecord)) {
      const auto symbol = value_at<SymbolRecord>(records, offset);
      const size_t index = symbol.section - size_t{1};
      if ((symbol.kind & kDebugAndKindBits) != kInSection || index >= sections_.size()) continue;
      // The header has a symbol too, which claims to be in the first section.
      if (!sections_[index].is_code() || !sections_[index].range().contains(symbol.address)) continue;
      const std::string_view name = name_of(symbol, names);
      if (name.empty() || name == "<redacted>" || text_at(names, symbol.name).starts_with("ltmp")) continue;
      found.push_back({name, {symbol.address, symbol.address}, (symbol.kind & kExternal) == 0});
    }
    std::ranges::sort(found, {}, [](const Symbol& label) { return label.range.start; });
    return found;
  }

  void add_stubs(std::vector<Symbol>& all) const {
    constexpr size_t kTargetsField = 56;
    const std::string_view targets = table(kDynamicSymbols, kTargetsField, 4);
    const std::string_view records = symbol_table();
    const std::string_view names = strings();
    uint64_t left = targets.size() / 4;  // Damaged sections could all claim the whole table.
    for (const Section& section : sections_) {
      const SectionRecord& stubs = section.record;
      if (!section.holds_stubs() || stubs.stub_size == 0) continue;
      for (uint64_t i = 0; i < stubs.size / stubs.stub_size && stubs.first_stub + i < targets.size() / 4 && left != 0;
           ++i, --left) {
        const uint64_t target = value_at<uint32_t>(targets, (stubs.first_stub + i) * 4);
        const std::string_view name = name_of(value_at<SymbolRecord>(records, target * sizeof(SymbolRecord)), names);
        const uint64_t start = stubs.address + i * stubs.stub_size;
        if (!name.empty()) all.push_back({.name = name, .range = {start, start + stubs.stub_size}, .is_stub = true});
      }
    }
  }

  // They are stored as the steps from one to the next.
  std::vector<uint64_t> function_starts() const {
    format::ByteReader steps(format::bytes_of(table(kFunctionStarts, 8, 1)));
    std::vector<uint64_t> starts;
    for (uint64_t address = text_.address; !steps.at_end();) {
      const uint64_t next = address + steps.varint();
      if (next <= address) break;
      starts.push_back(address = next);
    }
    return starts;
  }

  uint64_t end_of(uint64_t start, const std::vector<uint64_t>& starts) const {
    const auto section =
        std::ranges::find_if(sections_, [&](const Section& at) { return at.is_code() && at.range().contains(start); });
    if (section == sections_.end()) return start;
    const auto next = std::ranges::upper_bound(starts, start);
    return std::min(section->range().end, next == starts.end() ? UINT64_MAX : *next);
  }

  std::string_view image_;
  MachHeader header_;
  bool is_loaded_;
  std::vector<std::string_view> commands_;
  std::vector<Section> sections_;
  SegmentCommand text_{};
  SegmentCommand tables_{};
};

uint64_t highest_first(std::string_view bytes, uint64_t offset, uint64_t size) {
  uint64_t value = 0;
  for (const char byte : part_of(bytes, offset, size)) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

// A Java class begins as a universal file does, with a version of 45 or more for the count.
std::vector<std::string_view> images_in(std::string_view bytes) {
  constexpr uint32_t kUniversal = 0xcafe'babe, kWideUniversal = 0xcafe'babf, kMostImages = 32;
  const uint64_t magic = highest_first(bytes, 0, 4);
  const uint64_t count = highest_first(bytes, 4, 4);
  if ((magic != kUniversal && magic != kWideUniversal) || count > kMostImages) return {bytes};
  const uint64_t width = magic == kUniversal ? 4 : 8;
  const uint64_t entry_size = magic == kUniversal ? 20 : 32;
  std::vector<std::string_view> images;
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t place = 8 + i * entry_size + 8;
    images.push_back(part_of(bytes, highest_first(bytes, place, width), highest_first(bytes, place + width, width)));
  }
  return images;
}

}  // namespace

std::vector<std::shared_ptr<ObjectFile>> read_mach_o(const MappedFile& file) {
  std::vector<std::shared_ptr<ObjectFile>> found;
  for (const std::string_view image : images_in(file.bytes)) {
    if (value_at<uint32_t>(image, 0) != kMagic) continue;
    if (auto mach = std::make_shared<MachFile>(file, image, false); mach->is_known()) found.push_back(std::move(mach));
  }
  return found;
}

std::shared_ptr<ObjectFile> read_loaded_mach_o(const void* header) {
  const auto* start = static_cast<const char*>(header);
  const auto fields = value_at<MachHeader>({start, sizeof(MachHeader)}, 0);
  if (fields.magic != kMagic) return nullptr;
  auto mach =
      std::make_shared<MachFile>(MappedFile{}, std::string_view(start, sizeof fields + fields.commands_size), true);
  return mach->is_known() ? mach : nullptr;
}

}  // namespace strobo::symbols
