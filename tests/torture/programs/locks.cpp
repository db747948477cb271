// Samples land while the allocator's, the loader's and the C++ runtime's locks are held.
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "case.h"

namespace {

using PluginRun = int (*)(int64_t us, void (*callback)());

PluginRun entry_of(void* plugin) {
  CHECK(plugin != nullptr);
  return reinterpret_cast<PluginRun>(dlsym(plugin, "plugin_run"));
}

FRAME void throw_from(int depth) {
  if (depth == 0) throw std::runtime_error("thrown");
  if (depth > 0) throw_from(depth - 1);
}

void throw_and_catch() {
  try {
    throw_from(10);
    CHECK(false);
  } catch (const std::runtime_error& error) {
    CHECK(std::strcmp(error.what(), "thrown") == 0);
  }
}

void allocate() {
  std::array<char*, 64> blocks{};
  for (size_t i = 0; i < blocks.size(); ++i) {
    blocks[i] = static_cast<char*>(std::malloc(size_t{16} << (i % 16)));
    *static_cast<volatile char*>(blocks[i]) = static_cast<char>(i);
  }
  for (size_t i = 0; i < blocks.size(); ++i) {
    CHECK(*static_cast<volatile char*>(blocks[i]) == static_cast<char>(i));
    std::free(blocks[i]);
  }
}

void load_run_unload(const char* name, int64_t us) {
  void* plugin = dlopen(name, RTLD_NOW);
  CHECK(entry_of(plugin)(us, throw_and_catch) > 0);
  CHECK(dlclose(plugin) == 0);
}

void load_and_unload() {
  load_run_unload("libfirst.so", 50);
  load_run_unload("libsecond.so", 50);
}

void list_modules() {
  const auto visit = [](dl_phdr_info*, size_t, void*) {
    spin_us(2);
    return 0;
  };
  CHECK(dl_iterate_phdr(visit, nullptr) == 0);
  usleep(10);  // The loader's lock is not fair.
}

void take_backtrace() {
  std::array<void*, 32> frames{};
  CHECK(backtrace(frames.data(), frames.size()) >= 3);
}

void start_allocating_thread() {
  join(start_thread_with([](void* unused) { return allocate(), unused; }, nullptr));
}

void run_together(std::initializer_list<void (*)()> steps, int ms = 400) {
  for (const auto step : steps) in_background(step);
  REPEAT_FOR_MS(ms) for (const auto step : steps) step();
}

pthread_barrier_t barrier;
PluginRun late_plugin;

void* use_late_thread_locals(void* unused) {
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  for (int call = 1; call <= 100; ++call) CHECK(late_plugin(100, nullptr) == call);
  return unused;
}

}  // namespace

extern "C" {

CASE(throw) { run_together({throw_and_catch, throw_and_catch, take_backtrace}); }
CASE(allocate) { run_together({allocate, allocate, start_allocating_thread}); }
CASE(dlopen_and_dlclose) { run_together({load_and_unload, load_and_unload, list_modules}); }
CASE(all_at_once) { run_together({throw_and_catch, allocate, load_and_unload, list_modules, start_allocating_thread}); }

CASE(fork_while_others_allocate) {
  in_background(allocate);
  in_background(start_allocating_thread);
  REPEAT_FOR_MS(300) CHECK(status_of_child(allocate) == 0);
}

// The child inherits the loader's lock from a thread that it does not have. It is fine as long as it never asks.
CASE(fork_while_others_list_modules) {
  in_background(list_modules);
  in_background(list_modules);
  REPEAT_FOR_MS(300) CHECK(status_of_child(compute) == 0);
  CHECK(status_of_child(work_in_child) == 0);
}

CASE(thread_started_under_the_loader_lock) {
  dl_iterate_phdr([](dl_phdr_info*, size_t, void*) { return join(start_thread_with(working_thread, nullptr)), 1; },
                  nullptr);
}

CASE(plugins_found_by_origin) {
  void* host = dlopen("$ORIGIN/plugins/libhost.so", RTLD_NOW);
  CHECK(host != nullptr);
  CHECK(reinterpret_cast<int (*)()>(dlsym(host, "host_loads_nested_plugin"))());
  CHECK(dlerror() == nullptr);
  load_run_unload("libfirst.so", kWorkUs);
  load_run_unload("libsecond.so", kWorkUs);
  expect_samples("work_in_first");
  expect_samples("work_in_second");
}

CASE(dlerror_kept) {
  CHECK(dlopen("libmissing.so", RTLD_NOW) == nullptr);
  join(start_thread_with(working_thread, nullptr));
  CHECK(!is_blocked(SIGURG) && status_of_child(compute) == 0);
  const char* error = dlerror();
  CHECK(error != nullptr && std::strstr(error, "libmissing.so") != nullptr);
}

CASE(thread_locals_loaded_late) {
  std::array<pthread_t, 4> threads{};
  pthread_barrier_init(&barrier, nullptr, threads.size() + 1);
  for (int round = 0; round < 4; ++round) {
    for (pthread_t& thread : threads) thread = start_thread_with(use_late_thread_locals, nullptr);
    pthread_barrier_wait(&barrier);
    void* plugin = dlopen(round % 2 == 0 ? "libfirst.so" : "libsecond.so", RTLD_LAZY);
    late_plugin = entry_of(plugin);
    pthread_barrier_wait(&barrier);
    for (const pthread_t thread : threads) join(thread);
    CHECK(dlclose(plugin) == 0);
  }
  expect_samples("work_in_first");
}

UNLISTED_CASE(all_for_a_minute) {
  run_together({allocate, throw_and_catch, load_and_unload, start_allocating_thread}, 60'000);
}

// The soak's long-lived process. For each byte of input it forks for a second, then prints its process id.
UNLISTED_CASE(churn) {
  for (const auto step : {start_allocating_thread, load_and_unload, throw_and_catch}) in_background(step);
  for (char request = 0; read(STDIN_FILENO, &request, 1) == 1;) {
    REPEAT_FOR_MS(1000) {
      start_allocating_thread();
      load_and_unload();
      CHECK(status_of_child(compute) == 0);
      CHECK(std::system("true") == 0);
    }
    dprintf(STDOUT_FILENO, "%d\n", getpid());
  }
}

}  // extern "C"
