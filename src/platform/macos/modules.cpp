// A table that dyld's callbacks keep, and that is read without a lock. SIGNAL-SAFE, except watch_loader.
#include "platform/modules.h"

#include <dlfcn.h>
#include <mach-o/dyld.h>
#include <mach/mach.h>
#include <sys/param.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <span>

#include "platform/hosting.h"
#include "platform/macos/descriptors.h"
#include "platform/macos/libsystem.h"
#include "platform/macos/loader.h"
#include "platform/macos/macho.h"
#include "platform/memory.h"
#include "platform/suspension.h"

namespace strobo::platform {
namespace {

// Written under dyld's lock, with `header` last. A reader that finds `removals` unchanged afterwards has read one
// image.
struct Image {
  std::atomic<uint64_t> header{0};         // 0 in a free place.
  std::atomic<uint64_t> end{0};            // Of __TEXT, which holds the code and the unwind tables.
  std::atomic<const char*> path{nullptr};  // dyld's, and freed with the image.
  std::atomic<bool> is_permanent{false};
  std::atomic<uint32_t> removals{0};
};
constinit std::array<Image, 4096> images{};
std::atomic<size_t> images_used{0};
std::atomic<uint64_t> unloads{0};

// Written by watch_loader, before there is any reader.
constinit std::array<char, MAXPATHLEN> program_path{};
uint64_t sigtramp = 0;

std::span<Image> used_images() { return std::span(images).first(images_used.load()); }

Image* image_at(uint64_t address) {
  for (Image& image : used_images()) {
    const uint64_t header = image.header.load();
    if (header != 0 && address >= header && address < image.end.load()) return &image;
  }
  return nullptr;
}

bool copy_in_place(uint64_t /*source*/, uint64_t address, void* out, size_t size) {
  std::memcpy(out, reinterpret_cast<const void*>(address), size);
  return true;
}

bool copy_if_mapped(uint64_t /*source*/, uint64_t address, void* out, size_t size) {
  return read_memory(address, out, size) == size;
}

// One that finds no room is not known, and cuts the stacks that touch it.
void add_image(uint64_t header, const char* path, bool is_permanent) {
  const std::optional<MachoImage> layout = read_macho({copy_in_place, 0, header});
  size_t place = unloads.load() != 0 ? 0 : images_used.load();
  while (place < images_used.load() && images[place].header.load() != 0) ++place;
  if (!layout || place == images.size()) return;
  Image& image = images[place];
  image.end.store(header + layout->text.size);
  image.path.store(layout->is_program && program_path[0] != '\0' ? program_path.data() : path);
  image.is_permanent.store(is_permanent || layout->is_program || layout->is_in_shared_cache);
  image.header.store(header);
  if (place == images_used.load()) images_used.store(place + 1);
}

// dyld's lock is recursive.
void on_image_added(const mach_header* header, intptr_t /*slide*/) {
  if (Dl_info found{}; dladdr(header, &found) != 0) {
    add_image(reinterpret_cast<uint64_t>(header), found.dli_fname, _dyld_is_memory_immutable(header, sizeof *header));
  }
}

// It is still mapped.
void on_image_removed(const mach_header* header, intptr_t /*slide*/) {
  unloads.fetch_add(1);
  if (Image* image = image_at(reinterpret_cast<uint64_t>(header))) {
    image->header.store(0);
    image->removals.fetch_add(1);
  }
}

// No callback tells of dyld itself, though every main thread's stack begins there.
void add_dyld() {
  constexpr uint64_t kLoadAddressInAllImageInfos = 32;
  task_dyld_info answer{};
  mach_msg_type_number_t size = TASK_DYLD_INFO_COUNT;
  uint64_t header = 0;
  if (task_info(mach_task_self(), TASK_DYLD_INFO, reinterpret_cast<task_info_t>(&answer), &size) == KERN_SUCCESS &&
      read_value(answer.all_image_info_addr + kLoadAddressInAllImageInfos, header) &&
      read_macho({copy_if_mapped, 0, header})) {
    add_image(header, "/usr/lib/dyld", true);
  }
}

void find_program_path() {
  std::array<char, MAXPATHLEN> given{};
  uint32_t size = given.size();
  if (_NSGetExecutablePath(given.data(), &size) == 0 && realpath(given.data(), program_path.data()) == nullptr) {
    program_path = given;
  }
}

}  // namespace

// The handlers of `fork` are here since they must come before all others of Strobo's.
void watch_loader() {
  static std::atomic<bool> is_done{false};
  if (is_done.exchange(true)) return;
  on_fork(wipe_after_fork);
  on_fork(close_private_after_fork);
  find_program_path();
  sigtramp = reinterpret_cast<uint64_t>(find_exported("_sigtramp"));
  add_dyld();
  _dyld_register_func_for_remove_image(on_image_removed);
  _dyld_register_func_for_add_image(on_image_added);
}

uint64_t address_of_sigtramp() { return sigtramp; }
uint64_t modules_unloaded() { return unloads.load(); }

void find_permanent_modules() { watch_loader(); }

std::string_view executable_path() { return program_path.data(); }

std::string_view impersonal_path(std::string_view path) {
  for (const std::string_view folder : {"/usr/lib/", "/System/Library/", "/System/iOSSupport/"}) {
    if (path.starts_with(folder)) return path;
  }
  path.remove_prefix(path.rfind('/') + 1);
  return path;
}

bool has_module_at(uint64_t address) { return image_at(address) != nullptr; }

bool describe_module(uint64_t address, ModuleScratch& scratch, LoadedModule& module) {
  const Image* image = image_at(address);
  if (image == nullptr) return false;
  const uint32_t removals = image->removals.load();
  const uint64_t header = image->header.load();
  const std::optional<MachoImage> layout = read_macho({copy_if_mapped, 0, header});
  if (!layout || address - header >= layout->text.size) return false;

  const uint64_t end = header + layout->text.size;
  const uint64_t index = layout->unwind_info.size != 0 ? header + layout->unwind_info.start : 0;
  const size_t path_room = read_memory(reinterpret_cast<uint64_t>(image->path.load()), scratch.path.data(), MAXPATHLEN);
  std::memcpy(scratch.notes.data(), layout->uuid.data(), layout->uuid.size());
  module = {.start = header,
            .end = end,
            .bias = header - layout->text.start,
            .code_start = header,
            .code_end = end,
            .tables_start = header,
            .tables_end = end,
            .table_index = index,
            .table_index_end = index + layout->unwind_info.size,
            .eh_frame = layout->eh_frame.size != 0 ? header + layout->eh_frame.start : 0,
            .permanent = image->is_permanent.load(),
            .fingerprint_address = header + layout->uuid_at,
            .fingerprint_size = layout->uuid_at != 0 ? layout->uuid.size() : kMaxFingerprintSize,
            .path = {scratch.path.data(), strnlen(scratch.path.data(), path_room)},
            .build_id = {scratch.notes.data(), layout->uuid_at != 0 ? layout->uuid.size() : 0}};
  return image->removals.load() == removals && image->header.load() == header;
}

}  // namespace strobo::platform
