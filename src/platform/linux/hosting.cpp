#include "platform/hosting.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "c_library.h"
#include "platform/linux/syscall.h"
#include "platform/memory.h"

// A static program need not take these.
#pragma weak dlopen
#pragma weak dlsym

namespace strobo::platform {
namespace {

// Written once, before any thread is watched.
pthread_key_t end_key;
void (*thread_ends)() = nullptr;
char not_yet, last_round;  // The key's two values.

void end_round(void* round) {
  if (round == &not_yet) {
    pthread_setspecific(end_key, &last_round);
  } else {
    thread_ends();
  }
}

}  // namespace

std::string_view platform_name() { return kPlatformName; }

std::string_view read_command(std::span<char> buffer) {
  const int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const ssize_t size = read(file, buffer.data(), buffer.size());
  close(file);
  if (size <= 0) return {};
  buffer[size - 1] = '\0';
  return {buffer.data(), static_cast<size_t>(size)};
}

const char* trusted_variable(const char* name) { return secure_getenv(name); }

void* find_exported(const char* name) {
  if (&dlsym == nullptr) return nullptr;
  void* found = dlsym(RTLD_DEFAULT, name);
  // Success clears what the program's `dlerror` would find.
  if (found == nullptr) dlsym(RTLD_DEFAULT, "dlsym");  // NOLINT(bugprone-unused-return-value)
  return found;
}

void stay_loaded() {
  const link_map* module = unloadable_module_of(&end_key);
  if (&dlopen == nullptr || module == nullptr) return;
  for (const Elf64_Dyn* entry = module->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_FLAGS_1 && (entry->d_un.d_val & DF_1_NODELETE) != 0) return;
  }
  dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

StackBounds main_stack() {
  // The kernel keeps other mappings at least this far below the main stack, whatever the limit.
  constexpr rlim_t kLeastRoom = rlim_t{128} << 20;
  rlimit limit{};
  sys(SYS_prlimit64, 0, RLIMIT_STACK, nullptr, &limit);
  const uint64_t high = round_up(main_stack_end(), page_size());
  return {high - std::min(limit.rlim_cur, kLeastRoom), high};
}

// For the main thread the C library would open a file.
StackBounds own_stack() {
  const auto here = reinterpret_cast<uint64_t>(__builtin_frame_address(0));
  if (const StackBounds main = main_stack(); main.contains(here)) return main;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* low = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &low, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<uint64_t>(low), reinterpret_cast<uint64_t>(low) + size};
}

bool on_thread_end(void (*at_end)()) {
  thread_ends = at_end;
  return pthread_key_create(&end_key, end_round) == 0;
}

bool watch_own_end() { return pthread_setspecific(end_key, &not_yet) == 0; }

}  // namespace strobo::platform
