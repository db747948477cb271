#include "symbols/own_image.h"

#include <elf.h>
#include <sys/auxv.h>

#include "symbols/elf_file.h"
#include "symbols/linux/own_vdso.h"

namespace strobo::symbols {

// The kernel maps the whole file, which ends with its section headers.
std::string_view own_vdso() {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return {};
  return {reinterpret_cast<const char*>(header), header->e_shoff + size_t{header->e_shnum} * header->e_shentsize};
}

std::shared_ptr<ObjectFile> own_image(const profile::Binary& /*binary*/) { return read_elf({own_vdso()}); }

}  // namespace strobo::symbols
