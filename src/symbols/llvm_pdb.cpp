// LLVM parses; the look-ups are done here. Its own read a whole module again for each address, and give an address the
// name of whichever public symbol comes before it.
#include <llvm/DebugInfo/CodeView/DebugChecksumsSubsection.h>
#include <llvm/DebugInfo/CodeView/DebugInlineeLinesSubsection.h>
#include <llvm/DebugInfo/CodeView/DebugLinesSubsection.h>
#include <llvm/DebugInfo/CodeView/SymbolDeserializer.h>
#include <llvm/DebugInfo/MSF/MappedBlockStream.h>
#include <llvm/DebugInfo/PDB/Native/DbiStream.h>
#include <llvm/DebugInfo/PDB/Native/ISectionContribVisitor.h>
#include <llvm/DebugInfo/PDB/Native/ModuleDebugStream.h>
#include <llvm/DebugInfo/PDB/Native/PDBFile.h>
#include <llvm/DebugInfo/PDB/Native/PDBStringTable.h>
#include <llvm/DebugInfo/PDB/Native/SymbolStream.h>
#include <llvm/Object/COFF.h>
#include <llvm/Support/BinaryByteStream.h>

#include <map>
#include <stdexcept>

#include "profile/limits.h"
#include "symbols/pdb.h"
#include "symbols/pdb_names.h"
#include "symbols/range_map.h"

namespace strobo::symbols {
namespace {

namespace codeview = llvm::codeview;
namespace pdb = llvm::pdb;

template <typename Record>
std::optional<Record> record_of(const codeview::CVSymbol& symbol) {
  return llvm::expectedToStdOptional(codeview::SymbolDeserializer::deserializeAs<Record>(symbol));
}

template <typename Stream>
Stream* or_null(llvm::Expected<Stream&> stream) {
  return llvm::errorToBool(stream.takeError()) ? nullptr : &*stream;
}

struct Place {
  uint32_t file = 0;  // An offset in the module's list of files.
  uint32_t line = 0;
};

struct InlinedStretch {
  AddressRange range;
  size_t depth;  // 1 for a call in the real function.
  codeview::TypeIndex function;
  Place place;
};

struct Procedure {
  std::string_view name;
  codeview::TypeIndex type;
  uint64_t start = 0;
  uint64_t end = 0;
  std::vector<InlinedStretch> inlined;  // Callers come before their callees.
};

// What one object file gave.
struct Module {
  std::optional<pdb::ModuleDebugStreamRef> stream;
  std::map<uint32_t, uint32_t> file_names;  // As offsets in the table of strings.
  std::map<codeview::TypeIndex, Place> inlinee_starts;
  RangeMap<Place> lines;
  RangeMap<Procedure> procedures;
};

struct Contribution {
  uint32_t module;
  uint64_t start;
  bool is_one_function;
};

// The annotations are a program that steps through the code and the lines of one inlined call.
void add_stretches(const codeview::InlineSiteSym& site, size_t depth, Place place, Procedure& procedure) {
  using Step = codeview::BinaryAnnotationsOpCode;
  uint64_t address = procedure.start;
  bool is_open = false;
  const auto close = [&](uint64_t end) {
    if (std::exchange(is_open, false)) procedure.inlined.back().range.end = end;
  };
  const auto open = [&](uint32_t distance) {
    close(address += distance);
    procedure.inlined.push_back({{address, address}, depth, site.Inlinee, place});
    is_open = true;
  };
  for (const codeview::DecodedAnnotation& step : site.annotations()) {
    place.line += step.S1 != 0 && step.OpCode != Step::ChangeColumnEndDelta ? step.S1 : 0;
    switch (step.OpCode) {
      case Step::CodeOffset:
        address = procedure.start + step.U1;
        break;
      case Step::ChangeCodeOffsetBase:  // The rest is in a part that was moved out of the function.
        if (step.U1 != 0) return;
        break;
      case Step::ChangeCodeOffset:
      case Step::ChangeCodeOffsetAndLineOffset:
        open(step.U1);
        break;
      case Step::ChangeCodeLength:
        close(address += step.U1);
        break;
      case Step::ChangeCodeLengthAndCodeOffset:
        open(step.U2);
        close(address + step.U1);
        break;
      case Step::ChangeFile:
        place.file = step.U1;
        break;
      default:
        break;
    }
  }
}

class LlvmPdb final : public Pdb, pdb::ISectionContribVisitor {
 public:
  explicit LlvmPdb(const MappedFile& file)
      : mapped_(file),
        file_(file.path,
              std::make_unique<llvm::BinaryByteStream>(llvm::StringRef(file.bytes), llvm::endianness::little),
              memory_) {
    if (!llvm::errorToBool(file_.parseFileHeaders()) && !llvm::errorToBool(file_.parseStreamData()))
      index_ = or_null(file_.getPDBDbiStream());
    if (index_ == nullptr) throw std::runtime_error("it is damaged");
    const auto stream_size = [&](pdb::DbgHeaderType kind) {
      const uint32_t stream = index_->getDebugStreamIndex(kind);
      return stream < file_.getNumStreams() ? file_.getStreamByteSize(stream) : 0;
    };
    if (stream_size(pdb::DbgHeaderType::OmapToSrc) != 0)
      throw std::runtime_error("its code was rearranged after linking, which only Windows' dbghelp can follow");
    for (const llvm::object::coff_section& section : index_->getSectionHeaders())
      section_starts_.push_back(section.VirtualAddress);
    index_->visitSectionContributions(*this);
    for (uint32_t i = 0; i < index_->modules().getModuleCount(); ++i)
      has_lines_ |= index_->modules().getModuleDescriptor(i).getC13LineInfoByteSize() != 0;
    if (has_lines_) strings_ = or_null(file_.getStringTable());
  }

  bool has_lines() const override { return has_lines_; }

  std::vector<DebugFrame> frames_at(uint64_t address) override {
    const Contribution* contribution = contributions_.find(address);
    if (contribution == nullptr) return {};
    const Module& module = module_at(contribution->module);
    const Procedure* procedure = module.procedures.find(address);
    const Place* place = module.lines.find(address);
    if (procedure == nullptr && place == nullptr) return {};

    // The table of lines is the real function's, so it has the line of the outermost inlined call.
    std::vector<DebugFrame> frames(1);
    if (place != nullptr) set_place(frames.back(), module, *place);
    if (procedure == nullptr) return frames;
    frames.back().function = {plain_microsoft_name(std::string(procedure->name)), names_.parameters(procedure->type)};
    for (const InlinedStretch& stretch : procedure->inlined) {
      if (stretch.depth != frames.size() || !stretch.range.contains(address)) continue;
      if (frames.size() == profile::kMaxInlineDepth) break;
      frames.push_back({names_.function(stretch.function)});
      set_place(frames.back(), module, stretch.place);
    }
    return frames;
  }

  std::optional<FunctionName> public_at(uint64_t address) override {
    if (!publics_) read_publics();
    const auto after = publics_->upper_bound(address);
    if (after == publics_->begin()) return std::nullopt;
    const auto& [start, name] = *std::prev(after);
    const Contribution* contribution = contributions_.find(address);
    const bool reaches = contribution != nullptr && contribution->is_one_function && contribution->start == start;
    return start == address || reaches ? std::optional(demangle(name)) : std::nullopt;
  }

 private:
  // Zero if there is no such section.
  uint64_t address_of(uint32_t section, uint32_t offset) const {
    return section - size_t{1} < section_starts_.size() ? section_starts_[section - 1] + offset : 0;
  }

  void visit(const pdb::SectionContrib2& part) override { visit(part.Base); }
  void visit(const pdb::SectionContrib& part) override {
    if ((part.Characteristics & llvm::COFF::IMAGE_SCN_MEM_EXECUTE) == 0) return;
    const uint64_t start = address_of(part.ISect, part.Off);
    contributions_.add(start, start + static_cast<uint32_t>(part.Size),
                       {part.Imod, start, (part.Characteristics & llvm::COFF::IMAGE_SCN_LNK_COMDAT) != 0});
  }

  void read_publics() {
    publics_.emplace();
    const pdb::SymbolStream* symbols = or_null(file_.getPDBSymbolStream());
    if (symbols == nullptr) return;
    for (const codeview::CVSymbol& symbol : symbols->getSymbolArray()) {
      if (symbol.kind() != codeview::S_PUB32) continue;
      const auto record = record_of<codeview::PublicSym32>(symbol);
      if (record && !record->Name.empty()) publics_->emplace(address_of(record->Segment, record->Offset), record->Name);
    }
  }

  const Module& module_at(uint32_t number) {
    const auto [entry, is_new] = modules_.try_emplace(number);
    Module& module = entry->second;
    if (!is_new || number >= index_->modules().getModuleCount()) return module;
    const pdb::DbiModuleDescriptor descriptor = index_->modules().getModuleDescriptor(number);
    auto stream = llvm::expectedToStdOptional(file_.safelyCreateIndexedStream(descriptor.getModuleStreamIndex()));
    if (!stream || !*stream || llvm::errorToBool(module.stream.emplace(descriptor, std::move(*stream)).reload()))
      return module;
    for (const codeview::DebugSubsectionRecord& part : module.stream->subsections()) {
      const llvm::BinaryStreamReader reader(part.getRecordData());
      if (part.kind() == codeview::DebugSubsectionKind::Lines) read_lines(reader, module);
      if (part.kind() == codeview::DebugSubsectionKind::FileChecksums) read_files(reader, module);
      if (part.kind() == codeview::DebugSubsectionKind::InlineeLines) read_inlinees(reader, module);
    }
    read_procedures(module);
    return module;
  }

  void read_lines(const llvm::BinaryStreamReader& reader, Module& module) const {
    constexpr uint32_t kLineBits = 0xff'ffff;
    codeview::DebugLinesSubsectionRef table;
    if (llvm::errorToBool(table.initialize(reader))) return;
    const uint64_t start = address_of(table.header()->RelocSegment, table.header()->RelocOffset);
    if (start == 0) return;
    std::map<uint64_t, Place> rows;
    for (const codeview::LineColumnEntry& block : table) {
      for (const codeview::LineNumberEntry& row : block.LineNumbers)
        rows[start + row.Offset] = {block.NameIndex, row.Flags & kLineBits};
    }
    for (auto row = rows.begin(); row != rows.end(); ++row) {
      const auto next = std::next(row);
      module.lines.add(row->first, next == rows.end() ? start + table.header()->CodeSize : next->first, row->second);
    }
  }

  static void read_files(const llvm::BinaryStreamReader& reader, Module& module) {
    codeview::DebugChecksumsSubsectionRef files;
    if (llvm::errorToBool(files.initialize(reader))) return;
    for (auto file = files.begin(); file != files.end(); ++file)
      module.file_names[file.offset()] = file->FileNameOffset;
  }

  static void read_inlinees(const llvm::BinaryStreamReader& reader, Module& module) {
    codeview::DebugInlineeLinesSubsectionRef inlinees;
    if (llvm::errorToBool(inlinees.initialize(reader))) return;
    for (const codeview::InlineeSourceLine& inlinee : inlinees)
      module.inlinee_starts[inlinee.Header->Inlinee] = {inlinee.Header->FileID, inlinee.Header->SourceLineNum};
  }

  void read_procedures(Module& module) const {
    Procedure procedure;
    size_t depth = 0;
    const auto finish = [&] {
      const AddressRange range{procedure.start, procedure.end};
      module.procedures.add(range.start, range.end, std::exchange(procedure, {}));
      depth = 0;
    };
    for (const codeview::CVSymbol& symbol : module.stream->symbols(nullptr)) {
      const codeview::SymbolKind kind = symbol.kind();
      if (kind == codeview::S_GPROC32 || kind == codeview::S_LPROC32 || kind == codeview::S_SEPCODE) finish();
      if (kind == codeview::S_GPROC32 || kind == codeview::S_LPROC32) {
        const auto record = record_of<codeview::ProcSym>(symbol);
        const uint64_t start = record ? address_of(record->Segment, record->CodeOffset) : 0;
        if (start != 0) procedure = {record->Name, record->FunctionType, start, start + record->CodeSize};
      } else if (kind == codeview::S_INLINESITE || kind == codeview::S_INLINESITE2) {
        ++depth;
        auto site = record_of<codeview::InlineSiteSym>(symbol);
        if (!site) continue;
        // The second kind has a count of calls before its annotations.
        std::vector<uint8_t>& steps = site->AnnotationData;
        if (kind == codeview::S_INLINESITE2 && steps.size() >= 4) steps.erase(steps.begin(), steps.begin() + 4);
        const auto start = module.inlinee_starts.find(site->Inlinee);
        add_stretches(*site, depth, start == module.inlinee_starts.end() ? Place{UINT32_MAX} : start->second,
                      procedure);
      } else if (kind == codeview::S_INLINESITE_END && depth != 0) {
        --depth;
      }
    }
    finish();
  }

  void set_place(DebugFrame& frame, const Module& module, Place place) const {
    const auto name = module.file_names.find(place.file);
    if (name == module.file_names.end() || strings_ == nullptr) return;
    frame.file = llvm::expectedToStdOptional(strings_->getStringForID(name->second)).value_or("");
    frame.line = real_line(place.line);
  }

  MappedFile mapped_;
  llvm::BumpPtrAllocator memory_;
  pdb::PDBFile file_;
  PdbNames names_{file_};
  const pdb::DbiStream* index_ = nullptr;
  const pdb::PDBStringTable* strings_ = nullptr;
  bool has_lines_ = false;
  std::vector<uint64_t> section_starts_;
  RangeMap<Contribution> contributions_;
  // These two are read when first needed.
  std::map<uint32_t, Module> modules_;
  std::optional<std::map<uint64_t, std::string_view>> publics_;
};

}  // namespace

std::unique_ptr<Pdb> Pdb::read(const MappedFile& file, const ObjectFile* /*image*/) {
  return std::make_unique<LlvmPdb>(file);
}

}  // namespace strobo::symbols
