// By what the loader knows, and checked reads of that. SIGNAL-SAFE, except find_permanent_modules.
#include "platform/modules.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <algorithm>
#include <span>

#include "c_library.h"
#include "platform/linux/syscall.h"
#include "platform/memory.h"
#include "platform/text_buffer.h"

namespace strobo::platform {
namespace {

// 0 in a static program.
uint64_t loader_base() { return debugger_list() != nullptr ? debugger_list()->r_ldbase : 0; }

// Written once, before any reader starts. A module that does not fit only takes the slower path.
std::array<uint64_t, 512> permanent_biases;
size_t permanent_count = 0;
uint64_t vdso_start = 0;
// The main program's segments may lie apart, and glibc then gives only the one asked about.
uint64_t program_header_address = 0;
std::array<char, 4096> program_path;
LoadedModule program_file;

bool is_permanent(uint64_t bias) {
  const std::span biases(permanent_biases.data(), permanent_count);
  return !kLibcUnloadsModules || std::ranges::find(biases, bias) != biases.end();
}

template <typename Value>
Value value_at(const char* bytes) {
  Value value;
  __builtin_memcpy(&value, bytes, sizeof value);
  return value;
}

void find_build_id(const Elf64_Phdr& segment, ModuleScratch& scratch, LoadedModule& module) {
  const uint64_t address = module.bias + segment.p_vaddr;
  const size_t size = read_memory(address, scratch.notes.data(), std::min(segment.p_filesz, scratch.notes.size()));
  const size_t alignment = segment.p_align == 8 ? 8 : 4;
  for (size_t offset = 0; offset + sizeof(Elf64_Nhdr) <= size;) {
    const auto note = value_at<Elf64_Nhdr>(&scratch.notes[offset]);
    const size_t name = offset + sizeof note;
    const size_t content = round_up(name + note.n_namesz, alignment);
    if (content + note.n_descsz > size) return;
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && std::string_view(&scratch.notes[name], 3) == "GNU") {
      module.build_id = {&scratch.notes[content], note.n_descsz};
      module.fingerprint_address = address + content;
      module.fingerprint_size = std::min<size_t>(note.n_descsz, kMaxFingerprintSize);
      return;
    }
    offset = round_up(content + note.n_descsz, alignment);
  }
}

// Fills in the ranges and the build id, and returns the end of the module's first mapping; 0 on failure.
uint64_t read_segments(uint64_t header_address, ModuleScratch& scratch, LoadedModule& module) {
  Elf64_Ehdr header{};
  if (!read_value(header_address, header) || __builtin_memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return 0;
  const size_t size = std::min(header.e_phnum * sizeof(Elf64_Phdr), scratch.headers.size());
  if (read_memory(header_address + header.e_phoff, scratch.headers.data(), size) != size) return 0;
  uint64_t first_mapping_end = 0;
  for (size_t offset = 0; offset + sizeof(Elf64_Phdr) <= size; offset += sizeof(Elf64_Phdr)) {
    const auto segment = value_at<Elf64_Phdr>(&scratch.headers[offset]);
    if (segment.p_type == PT_NOTE && module.build_id.empty()) find_build_id(segment, scratch, module);
    if (segment.p_type != PT_LOAD) continue;
    const uint64_t start = module.bias + segment.p_vaddr;
    const uint64_t end = start + segment.p_memsz;
    if (kLoaderHasGaps && first_mapping_end != 0 && is_past_gap(module.start, module.end, start)) continue;
    if (first_mapping_end == 0) {
      module.start = start / page_size() * page_size();
      first_mapping_end = round_up(end, page_size());
    }
    module.end = end;
    // Only segments that touch make one range: what lies between others cannot be read.
    if ((segment.p_flags & PF_X) != 0) {
      const bool touches = start <= round_up(module.code_end, page_size());
      if (!touches && end - start > module.code_end - module.code_start) module.code_start = start;
      if (touches || module.code_start == start) module.code_end = end;
    }
    if (module.table_index >= start && module.table_index < end) {
      module.tables_start = start;
      module.tables_end = end;
    }
  }
  return first_mapping_end;
}

// The loader keeps a name as it was given, and the program may have changed its folder since.
std::string_view absolute_path(std::string_view name, uint64_t start, uint64_t first_mapping_end,
                               std::span<char> buffer) {
  if (name[0] == '/' && !name.starts_with("/proc/")) return name;
  std::array<char, 64> link{};
  TextBuffer(link).add("/proc/self/map_files/").add(start, 16).add("-").add(first_mapping_end, 16);
  if (const long size = sys(SYS_readlinkat, AT_FDCWD, link.data(), buffer.data(), buffer.size() - 1); size > 0) {
    buffer[size] = '\0';
    return {buffer.data(), static_cast<size_t>(size)};
  }
  const long folder_size = name[0] == '/' ? 0 : sys(SYS_getcwd, buffer.data(), buffer.size());
  if (folder_size <= 0) return name;
  TextBuffer(buffer.subspan(folder_size - 1)).add("/").add(name);
  return buffer.data();
}

void identify_file(const char* path, LoadedModule& module) {
  struct stat status{};
  if (sys(SYS_newfstatat, AT_FDCWD, path, &status, 0) != 0) return;
  module.file_size = status.st_size;
  module.file_modified = to_ns(status.st_mtim);
}

void find_program_file() {
  const char* link = "/proc/self/exe";
  // Where the loader was run by name, that link leads to it.
  const bool run_by_loader = getauxval(AT_BASE) == 0 && loader_base() != 0;
  if (run_by_loader || sys(SYS_readlinkat, AT_FDCWD, link, program_path.data(), program_path.size() - 1) <= 0) {
    link = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
    const long folder_size = link[0] == '/' ? 0 : sys(SYS_getcwd, program_path.data(), program_path.size());
    TextBuffer(std::span(program_path).subspan(std::max(folder_size - 1, 0L)))
        .add(folder_size > 0 ? "/" : "")
        .add(link);
  }
  constexpr std::string_view kDeleted = " (deleted)";
  if (executable_path().ends_with(kDeleted)) program_path[executable_path().size() - kDeleted.size()] = '\0';
  identify_file(link, program_file);
}

}  // namespace

// The loader lists the modules that came with the program before any that a constructor has opened since, and lists
// itself among the former. A static program has no loader in the list, and is itself the first.
void find_permanent_modules() {
  vdso_start = getauxval(AT_SYSINFO_EHDR);
  program_header_address = getauxval(AT_PHDR) / page_size() * page_size();
  find_program_file();
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t, void*) {
        permanent_biases[permanent_count++] = module->dlpi_addr;
        return static_cast<int>(module->dlpi_addr == loader_base() || loader_base() == 0 ||
                                permanent_count == permanent_biases.size());
      },
      nullptr);
}

std::string_view executable_path() { return program_path.data(); }

std::string_view impersonal_path(std::string_view path) {
  for (const std::string_view folder : {"/usr/lib/", "/usr/lib64/", "/usr/bin/", "/lib/", "/lib64/", "/bin/"}) {
    if (path.starts_with(folder) && path.find("/../") == std::string_view::npos) return path;
  }
  path.remove_prefix(path.rfind('/') + 1);
  return path;
}

bool has_module_at(uint64_t address) { return has_object_at(address, vdso_start); }

bool module_has_note(uint64_t address, std::string_view owner) {
  LoadedObject found;
  Elf64_Ehdr header{};
  if (!find_object(address, vdso_start, found)) return false;
  const uint64_t bias = found.bias, start = found.name[0] == '\0' ? program_header_address : found.start;
  if (!read_value(start, header)) return false;
  for (size_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    if (!read_value(start + header.e_phoff + index * sizeof segment, segment) || segment.p_type != PT_NOTE) continue;
    struct {
      Elf64_Nhdr header;
      std::array<char, 8> owner;
    } note{};
    for (uint64_t offset = 0; offset < segment.p_filesz && read_value(bias + segment.p_vaddr + offset, note);) {
      note.owner.back() = '\0';
      if (owner == note.owner.data()) return true;
      offset += sizeof note.header + round_up(note.header.n_namesz, 4) + round_up(note.header.n_descsz, 4);
    }
  }
  return false;
}

bool describe_module(uint64_t address, ModuleScratch& scratch, LoadedModule& module) {
  LoadedObject found;
  if (!find_object(address, vdso_start, found)) return false;
  const auto name_address = reinterpret_cast<uint64_t>(found.name);
  scratch.name[read_memory(name_address, scratch.name.data(), scratch.name.size() - 1)] = '\0';
  const std::string_view name = scratch.name.data();

  module = {.bias = found.bias,
            .table_index = found.table_index,
            .permanent = is_permanent(found.bias),
            .fingerprint_address = name_address,
            .fingerprint_size = std::min(name.size() + 1, kMaxFingerprintSize)};
  uint64_t first_mapping_end = read_segments(found.start, scratch, module);
  if (first_mapping_end == 0 && name.empty())
    first_mapping_end = read_segments(program_header_address, scratch, module);
  if (first_mapping_end == 0 || address < module.start || address >= module.end) return false;

  if (module.start == vdso_start) {
    module.path = "[vdso]";
  } else if (name.empty()) {
    module.path = executable_path();
    module.file_size = module.build_id.empty() ? program_file.file_size : 0;
    module.file_modified = module.build_id.empty() ? program_file.file_modified : 0;
  } else {
    module.path = absolute_path(name, module.start, first_mapping_end, scratch.path);
    if (module.build_id.empty()) identify_file(module.path.begin(), module);
  }
  // What was read belongs together only if the loader still says the same.
  LoadedObject again;
  return find_object(address, vdso_start, again) && again == found;
}

}  // namespace strobo::platform
