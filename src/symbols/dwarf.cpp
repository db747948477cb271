// LLVM parses; the look-ups are done here. Its own are misled by the code that a linker discarded, which stays in the
// tables at address 0 and there overlaps the real code of a position-independent file. Nor do they follow dwz's links.
#include "symbols/dwarf.h"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugArangeSet.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "profile/limits.h"
#include "profile/text.h"
#include "symbols/range_map.h"

namespace strobo::symbols {
namespace {

namespace dwarf = llvm::dwarf;
using llvm::DWARFDie;
using llvm::DWARFUnit;

// No real chain of references or scopes is this long; a damaged one may be a loop.
constexpr int kMaxLinks = 16;

void ignore(llvm::Error error) { llvm::consumeError(std::move(error)); }

// LLVM is given only the sections that naming needs, so that the others are never decompressed.
std::unique_ptr<llvm::DWARFContext> make_context(ObjectFile& file) {
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> sections;
  for (const std::string_view name : {".debug_info", ".debug_abbrev", ".debug_str", ".debug_str_offsets", ".debug_line",
                                      ".debug_line_str", ".debug_ranges", ".debug_rnglists", ".debug_addr"}) {
    sections[name.substr(1)] = llvm::MemoryBuffer::getMemBuffer(file.section(name), name, false);
  }
  return llvm::DWARFContext::create(sections, sizeof(uint64_t), true, ignore, ignore);
}

llvm::DWARFAddressRangesVector ranges_of(const DWARFDie& die) {
  return llvm::expectedToStdOptional(die.getAddressRanges()).value_or(llvm::DWARFAddressRangesVector{});
}

struct Unit {
  std::string folder;
  const llvm::DWARFDebugLine::LineTable* lines = nullptr;
  RangeMap<const llvm::DWARFDebugLine::Sequence*> sequences;
  RangeMap<DWARFDie> functions;
  std::map<uint64_t, std::string> files;
};

struct InlinedCall {
  AddressRange range;
  size_t depth;  // 1 for a call in the real function.
  DWARFDie die;
};

// Callers come before their callees.
std::vector<InlinedCall> inlined_calls(const DWARFDie& function) {
  std::vector<InlinedCall> calls;
  std::vector<std::pair<DWARFDie, size_t>> scopes = {{function, 0}};
  while (!scopes.empty()) {
    const auto [scope, depth] = scopes.back();
    scopes.pop_back();
    for (const DWARFDie& child : scope.children()) {
      const bool is_call = child.getTag() == dwarf::DW_TAG_inlined_subroutine;
      if (child.hasChildren() && child.getTag() != dwarf::DW_TAG_subprogram) {
        scopes.emplace_back(child, is_call ? depth + 1 : depth);
      }
      if (!is_call) continue;
      for (const llvm::DWARFAddressRange& range : ranges_of(child)) {
        calls.push_back({{range.LowPC, range.HighPC}, depth + 1, child});
      }
    }
  }
  return calls;
}

class DwarfReader final : public Dwarf {
 public:
  DwarfReader(ObjectFile& file, Companions companions)
      : companions_(std::move(companions)), bias_(file.debug_info_bias()), context_(make_context(file)) {
    if (companions_.shared != nullptr) shared_context_ = make_context(*companions_.shared);
    const llvm::DWARFDataExtractor index(llvm::StringRef(file.section(".debug_aranges")), true, 0);
    llvm::DWARFDebugArangeSet set;
    for (uint64_t offset = 0; index.isValidOffset(offset) && !llvm::errorToBool(set.extract(index, &offset, ignore));) {
      indexed_units_.insert(set.getCompileUnitDIEOffset());
      for (const auto& range : set.descriptors()) {
        unit_offsets_.add(range.Address, range.getEndAddress(), set.getCompileUnitDIEOffset());
      }
    }
  }

  std::vector<DebugFrame> frames_at(uint64_t address) override {
    address += bias_;
    Unit* unit = unit_at(address);
    if (unit == nullptr) return {};
    std::vector<DebugFrame> frames(1);
    if (const DWARFDie* function = unit->functions.find(address)) {
      if (*function != last_function_) last_calls_ = inlined_calls(last_function_ = *function);
      frames.front().function = name_of(*function);
      for (const InlinedCall& call : last_calls_) {
        if (call.depth != frames.size() || !call.range.contains(address)) continue;
        if (frames.size() == profile::kMaxInlineDepth) return frames;
        frames.back().file = file_path(*unit, dwarf::toUnsigned(call.die.find(dwarf::DW_AT_call_file), ~uint64_t{0}));
        frames.back().line = dwarf::toUnsigned(call.die.find(dwarf::DW_AT_call_line), 0);
        frames.push_back({name_of(call.die)});
      }
    }
    if (const auto* const* sequence = unit->sequences.find(address)) {
      const auto rows =
          std::span(unit->lines->Rows).first((*sequence)->LastRowIndex).subspan((*sequence)->FirstRowIndex);
      const auto after =
          std::ranges::upper_bound(rows, address, {}, [](const auto& row) { return row.Address.Address; });
      if (after != rows.begin()) {
        frames.back().file = file_path(*unit, (after - 1)->File);
        frames.back().line = (after - 1)->Line;
      }
    }
    return frames;
  }

  const std::vector<std::string>& missing_files() const override { return missing_files_; }

 private:
  Unit* unit_at(uint64_t address) {
    // Clang writes no index, and looking at every unit is slow, so that waits until the index has failed.
    if (unit_offsets_.find(address) == nullptr && !std::exchange(has_all_units_, true)) {
      for (const std::unique_ptr<DWARFUnit>& unit : context_->compile_units()) {
        if (indexed_units_.contains(unit->getOffset()) || !unit->getUnitDIE()) continue;
        for (const llvm::DWARFAddressRange& range : ranges_of(unit->getUnitDIE())) {
          unit_offsets_.add(range.LowPC, range.HighPC, unit->getOffset());
        }
      }
    }
    const uint64_t* offset = unit_offsets_.find(address);
    DWARFUnit* source = offset == nullptr ? nullptr : context_->getCompileUnitForOffset(*offset);
    if (source == nullptr || !source->getUnitDIE()) return nullptr;
    const auto [entry, is_new] = units_.try_emplace(*offset);
    if (is_new) read_unit(*source, entry->second);
    return &entry->second;
  }

  void read_unit(DWARFUnit& source, Unit& unit) {
    unit.folder = text_of(source.getUnitDIE(), {dwarf::DW_AT_comp_dir});
    unit.lines = llvm::expectedToStdOptional(context_->getLineTableForUnit(&source, ignore)).value_or(nullptr);
    if (unit.lines != nullptr) {
      for (const auto& sequence : unit.lines->Sequences) unit.sequences.add(sequence.LowPC, sequence.HighPC, &sequence);
    }
    DWARFUnit& whole = with_split_part(source, unit.folder);
    for (const llvm::DWARFDebugInfoEntry& entry : whole.dies()) {
      if (entry.getTag() != dwarf::DW_TAG_subprogram) continue;
      const DWARFDie die(&whole, &entry);
      for (const llvm::DWARFAddressRange& range : ranges_of(die)) unit.functions.add(range.LowPC, range.HighPC, die);
    }
  }

  DWARFUnit& with_split_part(DWARFUnit& unit, std::string_view folder) {
    llvm::SmallString<128> path(text_of(unit.getUnitDIE(), {dwarf::DW_AT_dwo_name, dwarf::DW_AT_GNU_dwo_name}));
    if (path.empty()) return unit;
    llvm::sys::fs::make_absolute(folder, path);
    const bool is_there = llvm::sys::fs::is_regular_file(path);
    const DWARFDie die = unit.getNonSkeletonUnitDIE(false, is_there ? "" : companions_.find_split(std::string(path)));
    if (die && die.getDwarfUnit() != &unit) return *die.getDwarfUnit();
    missing_files_.emplace_back(path);
    return unit;
  }

  static const std::string& file_path(Unit& unit, uint64_t index) {
    const auto [entry, is_new] = unit.files.try_emplace(index);
    constexpr auto kAbsolute = llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath;
    using Style = llvm::sys::path::Style;
    const Style style = profile::is_windows_path(unit.folder) ? Style::windows_backslash : Style::posix;
    if (is_new && unit.lines != nullptr &&
        unit.lines->Prologue.getFileNameByIndex(index, unit.folder, kAbsolute, entry->second, style)) {
      llvm::SmallString<128> path(entry->second);
      llvm::sys::path::remove_dots(path, false, style);
      entry->second = path.str();
    }
    return entry->second;
  }

  std::string_view text_of(const DWARFDie& die, llvm::ArrayRef<dwarf::Attribute> attributes) const {
    const std::optional<llvm::DWARFFormValue> value = die.find(attributes);
    if (!value) return {};
    if (value->getForm() != dwarf::DW_FORM_GNU_strp_alt && value->getForm() != dwarf::DW_FORM_strp_sup) {
      return dwarf::toStringRef(value);
    }
    if (!shared_context_) return {};
    uint64_t offset = value->getRawUValue();
    return shared_context_->getStringExtractor().getCStrRef(&offset);
  }

  // The entry that this one is a copy or the definition of.
  DWARFDie origin_of(const DWARFDie& die) const {
    const std::optional<llvm::DWARFFormValue> link =
        die.find({dwarf::DW_AT_abstract_origin, dwarf::DW_AT_specification});
    if (!link) return {};
    if (link->getForm() != dwarf::DW_FORM_GNU_ref_alt && link->getForm() != dwarf::DW_FORM_ref_sup4) {
      return die.getAttributeValueAsReferencedDie(*link);
    }
    return shared_context_ ? shared_context_->getDIEForOffset(link->getRawUValue()) : DWARFDie();
  }

  // GCC gives no mangled name to what is local to a file, so its scopes are spelt out, as the demangler would.
  FunctionName find_name(DWARFDie die, int links_left) const {
    std::string_view name;
    DWARFDie declaration;
    for (; die && links_left > 0; die = origin_of(die), --links_left) {
      const std::string_view symbol = text_of(die, {dwarf::DW_AT_linkage_name, dwarf::DW_AT_MIPS_linkage_name});
      if (is_mangled(symbol)) return demangle(symbol);
      if (name.empty()) name = text_of(die, {dwarf::DW_AT_name});
      declaration = die;
    }
    if (name.empty()) return {};

    std::string scoped(name);
    for (DWARFDie scope = declaration.getParent(); scope && scope.getParent(); scope = scope.getParent()) {
      if (scope.getTag() == dwarf::DW_TAG_lexical_block) continue;
      if (scope.isSubroutineDIE()) return {find_name(scope, links_left).name + "::" + scoped};
      const DWARFDie origin = origin_of(scope);
      std::string_view part = text_of(origin ? origin : scope, {dwarf::DW_AT_name});
      if (part.empty()) part = scope.getTag() == dwarf::DW_TAG_namespace ? "(anonymous namespace)" : "'lambda'";
      scoped = std::string(part).append("::").append(scoped);
    }
    return {scoped};
  }

  const FunctionName& name_of(const DWARFDie& die) {
    const auto [entry, is_new] = names_.try_emplace(die.getDebugInfoEntry());
    if (is_new) entry->second = find_name(die, kMaxLinks);
    return entry->second;
  }

  Companions companions_;
  uint64_t bias_;
  std::unique_ptr<llvm::DWARFContext> context_;
  std::unique_ptr<llvm::DWARFContext> shared_context_;
  RangeMap<uint64_t> unit_offsets_;
  std::set<uint64_t> indexed_units_;
  bool has_all_units_ = false;
  std::map<uint64_t, Unit> units_;
  std::map<const llvm::DWARFDebugInfoEntry*, FunctionName> names_;
  DWARFDie last_function_;
  std::vector<InlinedCall> last_calls_;
  std::vector<std::string> missing_files_;
};

}  // namespace

std::unique_ptr<Dwarf> Dwarf::read(ObjectFile& file, const Companions& companions) {
  return std::make_unique<DwarfReader>(file, companions);
}

}  // namespace strobo::symbols
