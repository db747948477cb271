#include "symbols/object_file.h"

#include "symbols/elf_file.h"
#include "symbols/mach_file.h"
#include "symbols/pe_file.h"

namespace strobo::symbols {

std::vector<std::shared_ptr<ObjectFile>> ObjectFile::all_in(const MappedFile& file) {
  if (std::shared_ptr<ObjectFile> elf = read_elf(file)) return {std::move(elf)};
  if (std::shared_ptr<ObjectFile> pe = PeFile::read(file)) return {std::move(pe)};
  return read_mach_o(file);
}

}  // namespace strobo::symbols
