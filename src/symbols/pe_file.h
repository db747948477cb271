// A Windows program or DLL for x64. Its addresses count from the start of its image.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "symbols/object_file.h"

namespace strobo::symbols {

class PeFile final : public ObjectFile {
 public:
  // Null for anything else.
  static std::shared_ptr<PeFile> read(const MappedFile& file);

  explicit PeFile(const MappedFile& file) : ObjectFile(file) {}

  // Where the linker wrote its PDB; empty if it wrote none.
  std::string_view pdb_path() const;

  Format format() const override { return Format::kPe; }
  bool is_x86() const override { return true; }
  std::string_view build_id() const override;  // The PDB's GUID, then its age.
  bool has_code() const override;
  bool has_symbol_table() const override { return !symbol_table_.empty(); }
  bool has_debug_info() const override { return !contents_of(".debug_info").empty(); }
  std::string_view section(std::string_view name) override { return contents_of(name); }
  uint64_t debug_info_bias() const override { return image_base_; }
  std::vector<CodeSection> code_sections() const override;
  std::vector<Symbol> symbols() const override;
  std::vector<FunctionRange> functions() override { return unwind_entries(); }

 private:
  struct Section : CodeSection {
    bool is_code = false;
  };

  bool parse();
  const Section* section_at(uint64_t address) const;
  std::string_view contents_of(std::string_view name) const;
  std::string_view bytes_from(uint64_t address) const;  // To the end of its section.
  AddressRange directory(size_t index) const;
  std::string_view directory_bytes(size_t index) const;
  std::string_view code_view_record() const;
  std::vector<FunctionRange> unwind_entries() const;
  void add_table_labels(std::vector<Symbol>& labels) const;
  void add_export_labels(std::vector<Symbol>& labels) const;
  uint64_t end_of_leaf(uint64_t start) const;

  uint64_t image_base_ = 0;
  std::string_view directories_;
  std::string_view symbol_table_;
  std::string_view strings_;
  std::vector<Section> sections_;
};

}  // namespace strobo::symbols
