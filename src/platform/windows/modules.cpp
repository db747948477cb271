// By the memory manager, which needs none of the loader's locks.
#include "platform/modules.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "platform/memory.h"
#include "platform/text_buffer.h"
#include "platform/windows/loader.h"
#include "platform/windows/nt.h"
#include "platform/windows/wide_text.h"

namespace strobo::platform {
namespace {

// Written by find_permanent_modules, before there is any reader.
constinit std::array<char, kMaxPathSize> program_path{};
constinit std::array<char, MAX_PATH> windows_folder{};

uint64_t image_at(uint64_t address) {
  MEMORY_BASIC_INFORMATION pages{};
  return nt::query_pages(address, pages) && pages.Type == MEM_IMAGE ? reinterpret_cast<uint64_t>(pages.AllocationBase)
                                                                    : 0;
}

// From the kernel's name for a file, such as \Device\HarddiskVolume3\app.exe, to the user's.
std::string_view users_path(std::string_view kernels, std::span<char> out) {
  const auto with_prefix = [&](std::string_view prefix, size_t dropped) {
    kernels.remove_prefix(dropped);
    return TextBuffer(out).add(prefix).add(kernels).view();
  };
  constexpr std::string_view kDrive = R"(\??\)", kNetwork = R"(\Device\Mup\)";
  if (kernels.starts_with(kDrive)) return with_prefix("", kDrive.size());
  if (kernels.starts_with(kNetwork)) return with_prefix(R"(\\)", kNetwork.size());
  for (std::array<char, 3> drive = {'A', ':'}; drive[0] <= 'Z'; ++drive[0]) {
    std::array<wchar_t, 128> wide{};
    if (QueryDosDeviceW(widen<3>(drive.data()).data(), wide.data(), wide.size()) == 0) continue;
    const std::string_view device = narrow(wide.data(), out);
    if (kernels.size() > device.size() && kernels.starts_with(device) && kernels[device.size()] == '\\') {
      return with_prefix(drive.data(), device.size());
    }
  }
  return with_prefix(R"(\\?\GLOBALROOT)", 0);
}

std::string_view path_of_image(uint64_t base, ModuleScratch& scratch) {
  constexpr ULONG kMappedFileName = 2;
  // The headers have been read by now.
  auto* answer = reinterpret_cast<nt::Text*>(round_up(reinterpret_cast<uint64_t>(scratch.headers.data()), 8));
  if (NtQueryVirtualMemory(GetCurrentProcess(), reinterpret_cast<void*>(base), kMappedFileName, answer,
                           scratch.headers.size() - 8, nullptr) < 0) {
    return {};
  }
  return users_path(narrow({answer->letters, answer->size / sizeof(wchar_t)}, scratch.name), scratch.path);
}

void find_code(uint64_t sections_at, size_t count, ModuleScratch& scratch, LoadedModule& module) {
  const size_t size = read_memory(sections_at, scratch.headers.data(),
                                  std::min(count * sizeof(IMAGE_SECTION_HEADER), scratch.headers.size()));
  module.code_start = module.end;
  for (size_t offset = 0; offset + sizeof(IMAGE_SECTION_HEADER) <= size; offset += sizeof(IMAGE_SECTION_HEADER)) {
    IMAGE_SECTION_HEADER section{};
    std::memcpy(&section, &scratch.headers[offset], sizeof section);
    const uint64_t start = module.start + section.VirtualAddress;
    const uint64_t end = std::min(start + section.Misc.VirtualSize, module.end);
    if ((section.Characteristics & IMAGE_SCN_MEM_EXECUTE) == 0) continue;
    module.code_start = std::min(module.code_start, start);
    module.code_end = std::max(module.code_end, end);
  }
}

// The GUID and the age of its PDB.
void find_build_id(IMAGE_DATA_DIRECTORY debug, ModuleScratch& scratch, LoadedModule& module) {
  constexpr size_t kMostEntries = 32, kSignature = 4, kGuidAndAge = 20;
  for (size_t index = 0; index < std::min(debug.Size / sizeof(IMAGE_DEBUG_DIRECTORY), kMostEntries); ++index) {
    IMAGE_DEBUG_DIRECTORY entry{};
    if (!read_value(module.start + debug.VirtualAddress + index * sizeof entry, entry)) return;
    if (entry.Type != IMAGE_DEBUG_TYPE_CODEVIEW || entry.AddressOfRawData == 0) continue;
    const uint64_t record = module.start + entry.AddressOfRawData;
    const std::string_view bytes(scratch.notes.data(),
                                 read_memory(record, scratch.notes.data(), kSignature + kGuidAndAge));
    if (bytes.size() != kSignature + kGuidAndAge || !bytes.starts_with("RSDS")) continue;
    module.build_id = {&scratch.notes[kSignature], kGuidAndAge};
    module.fingerprint_address = record;
    module.fingerprint_size = bytes.size();
    return;
  }
}

void identify_by_file(LoadedModule& module) {
  WIN32_FILE_ATTRIBUTE_DATA file{};
  if (GetFileAttributesExW(WidePath(module.path).c_str(), GetFileExInfoStandard, &file) == 0) return;
  module.file_size = uint64_t{file.nFileSizeHigh} << 32 | file.nFileSizeLow;
  module.file_modified = to_unix_time(file.ftLastWriteTime);
}

}  // namespace

void find_permanent_modules() {
  watch_loader();
  ModuleScratch scratch;
  TextBuffer(program_path).add(path_of_image(reinterpret_cast<uint64_t>(GetModuleHandleW(nullptr)), scratch));
  std::array<wchar_t, MAX_PATH> folder{};
  GetSystemWindowsDirectoryW(folder.data(), MAX_PATH);
  narrow(folder.data(), windows_folder);
}

std::string_view executable_path() { return program_path.data(); }

std::string_view impersonal_path(std::string_view path) {
  const std::string_view folder = windows_folder.data();
  const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; };
  const bool is_systems = !folder.empty() && path.size() > folder.size() && path[folder.size()] == '\\' &&
                          std::ranges::equal(std::span(path).first(folder.size()), folder, {}, lower, lower);
  return is_systems ? path : file_name_of(path);
}

bool has_module_at(uint64_t address) { return image_at(address) != 0; }

bool describe_module(uint64_t address, ModuleScratch& scratch, LoadedModule& module) {
  const uint64_t base = image_at(address);
  IMAGE_DOS_HEADER stub{};
  IMAGE_NT_HEADERS64 headers{};
  if (base == 0 || !read_value(base, stub) || !read_value(base + stub.e_lfanew, headers) ||
      headers.Signature != IMAGE_NT_SIGNATURE || headers.OptionalHeader.Magic != IMAGE_NT_OPTIONAL_HDR64_MAGIC) {
    return false;
  }
  const auto directory = [&](size_t index) {
    return index < headers.OptionalHeader.NumberOfRvaAndSizes ? headers.OptionalHeader.DataDirectory[index]
                                                              : IMAGE_DATA_DIRECTORY{};
  };
  const uint64_t headers_at = base + stub.e_lfanew, end = base + headers.OptionalHeader.SizeOfImage;
  const IMAGE_DATA_DIRECTORY functions = directory(IMAGE_DIRECTORY_ENTRY_EXCEPTION);
  module = {.start = base,
            .end = end,
            .bias = base,
            .tables_start = base,
            .tables_end = end,
            .table_index = base + functions.VirtualAddress,
            .table_index_end = base + functions.VirtualAddress + functions.Size,
            .permanent = is_permanent(base),
            .fingerprint_address = headers_at,
            .fingerprint_size = std::min(sizeof headers, kMaxFingerprintSize)};
  find_code(headers_at + offsetof(IMAGE_NT_HEADERS64, OptionalHeader) + headers.FileHeader.SizeOfOptionalHeader,
            headers.FileHeader.NumberOfSections, scratch, module);
  find_build_id(directory(IMAGE_DIRECTORY_ENTRY_DEBUG), scratch, module);
  module.path = path_of_image(base, scratch);
  if (module.build_id.empty()) identify_by_file(module);

  // Another module may have taken its place halfway.
  IMAGE_NT_HEADERS64 again{};
  return !module.path.empty() && address < end && read_value(headers_at, again) &&
         std::memcmp(&again, &headers, sizeof again) == 0;
}

}  // namespace strobo::platform
