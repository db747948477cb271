// This process as the unwinder sees it. Once constructed, it is SIGNAL-SAFE.
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <span>

#include "unwind/address_space.h"

namespace strobo::unwind {

// For one thread at a time.
class LiveProcess final : public AddressSpace {
 public:
  LiveProcess() {
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t, void* self) {
          static_cast<LiveProcess*>(self)->add(info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}).permanent = true;
          return 0;
        },
        this);
  }

  // By raw system calls, because a sanitizer would check the addresses.
  size_t read(uint64_t address, void* out, size_t size) override {
    iovec local{out, size}, remote{reinterpret_cast<void*>(address), size};
    const long copied = syscall(SYS_process_vm_readv, syscall(SYS_getpid), &local, 1L, &remote, 1L, 0L);
    if (copied >= 0) return copied;
    return errno == ENOSYS ? read_under_qemu(address, out, size) : 0;
  }

  size_t read_stack(uint64_t address, void* out, size_t size) override { return read(address, out, size); }

  bool find_module(uint64_t address, ModuleTables& module) override {
    for (size_t i = 0; i < count_; ++i) {
      module = modules_[i];
      if (module.code.contains(address)) return true;
    }
    dl_find_object found{};
    if (_dl_find_object(reinterpret_cast<void*>(address), &found) != 0) return false;
    for (size_t i = 0; i < count_; ++i) {
      module = modules_[i];
      if (module.eh_frame_hdr == reinterpret_cast<uint64_t>(found.dlfo_eh_frame) && module.id != 0) return true;
    }
    const auto* start = static_cast<const char*>(found.dlfo_map_start);
    const auto* header = reinterpret_cast<const Elf64_Ehdr*>(start);
    module = add(found.dlfo_link_map->l_addr,
                 {reinterpret_cast<const Elf64_Phdr*>(start + header->e_phoff), header->e_phnum});
    return true;
  }

  bool still_loaded(uint32_t id) override { return modules_[id - 1].id == id; }

  bool find_code(uint64_t address, ReportedCode& code) override {
    code = reported;
    return reported.range.contains(address);
  }

  bool trusts_frame_pointers() const override { return keeps_frame_pointers; }

  ReportedCode reported;
  bool keeps_frame_pointers = false;

  // For a module that the dynamic linker does not know.
  void add_image(ModuleTables image) {
    image.id = count_ + 1;
    modules_.at(count_++) = image;
  }

  // To be called after dlclose.
  void forget_plugins() {
    for (ModuleTables& module : modules_) {
      if (!module.permanent) module = {};
    }
  }

 private:
  // qemu-user has no process_vm_readv, but checks the buffer of a `write` before its descriptor.
  static size_t read_under_qemu(uint64_t address, void* out, size_t size) {
    size_t readable = 0;
    while (readable < size && syscall(SYS_write, -1, address + readable, 1) < 0 && errno == EBADF && address != 0) {
      readable = std::min<size_t>(size, readable + 4096 - (address + readable) % 4096);
    }
    if (readable != 0) std::memcpy(out, reinterpret_cast<const void*>(address), readable);
    return readable;
  }

  ModuleTables& add(uint64_t bias, std::span<const Elf64_Phdr> segments) {
    ModuleTables& module = modules_.at(count_++);
    module.id = count_;
    for (const Elf64_Phdr& segment : segments) {
      if (segment.p_type == PT_GNU_EH_FRAME) module.eh_frame_hdr = bias + segment.p_vaddr;
    }
    for (const Elf64_Phdr& segment : segments) {
      const Range range{bias + segment.p_vaddr, bias + segment.p_vaddr + segment.p_memsz};
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) module.code = range;
      if (segment.p_type == PT_LOAD && range.contains(module.eh_frame_hdr)) module.tables = range;
    }
    return module;
  }

  std::array<ModuleTables, 64> modules_;
  size_t count_ = 0;
};

inline Range stack_of_this_thread() {
  pthread_attr_t attributes;
  void* start = nullptr;
  size_t size = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<uint64_t>(start), reinterpret_cast<uint64_t>(start) + size};
}

}  // namespace strobo::unwind
