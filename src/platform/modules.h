// The executables and libraries loaded in this process. SIGNAL-SAFE.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace strobo::platform {

struct LoadedModule {
  uint64_t start = 0, end = 0;
  uint64_t bias = 0;
  uint64_t code_start = 0, code_end = 0;
  uint64_t tables_start = 0, tables_end = 0;  // The segment that holds the unwind tables.
  uint64_t table_index = 0;                   // .eh_frame_hdr, .pdata or __unwind_info; or 0.
  uint64_t table_index_end = 0;               // For the last two.
  uint64_t eh_frame = 0;                      // Beside __unwind_info.
  bool permanent = false;                     // It cannot be unloaded.
  // Memory whose content changes, or goes, when another module takes this one's place.
  uint64_t fingerprint_address = 0;
  size_t fingerprint_size = 0;
  // Where there is no build id, these identify the file.
  uint64_t file_size = 0, file_modified = 0;

  std::string_view path, build_id;  // These point into the ModuleScratch.
};

constexpr size_t kMaxFingerprintSize = 256;

// Too large for a signal handler's stack.
struct ModuleScratch {
  std::array<char, 4096> name, path, headers, notes;
};

// Notes which modules came with the program. Call it once; unlike the rest, it takes the loader's lock.
void find_permanent_modules();

// As it was then: the program may since have changed its root, or been replaced.
std::string_view executable_path();

// A path as far as it says nothing about the user: whole if the file is the system's, or else its name.
std::string_view impersonal_path(std::string_view path);

bool has_module_at(uint64_t address);

// Whether the module at `address` has a note by `owner`, as a toolchain signs its work.
bool module_has_note(uint64_t address, std::string_view owner);

// False if there is none, or if it was unloaded meanwhile.
bool describe_module(uint64_t address, ModuleScratch& scratch, LoadedModule& module);

}  // namespace strobo::platform
