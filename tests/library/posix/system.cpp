#include "library/system.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#ifndef __APPLE__
#include <sys/syscall.h>
#endif

#include <csignal>
#include <filesystem>
#include <stdexcept>
#include <thread>

#include "support/files.h"

namespace strobo::test {

// Each end of a stretch can be off by a tick of the kernel's.
constexpr Duration kCpuClockError = std::chrono::milliseconds(10);
constexpr Duration kWork = std::chrono::milliseconds(40);
constexpr bool kNamesInlinedFunctions = true;
constexpr bool kSamplingCanStarve = false;

Duration thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

FRAME Duration spin(Duration cpu_time) {
  const Duration start = thread_cpu_time();
  for (;;) {
    for (int step = 0; step < 100'000; ++step) asm volatile("");
    if (const Duration spent = thread_cpu_time() - start; spent >= cpu_time) return spent;
  }
}

void call_as_handler(const std::function<void()>& work) {
  static const std::function<void()>* in_handler = nullptr;
  in_handler = &work;
  std::signal(SIGUSR1, [](int) { (*in_handler)(); });
  raise(SIGUSR1);
}

// A write to one that nobody reads would now end the test, unless the library sees to that.
std::array<Descriptor, 2> make_pipe() {
  std::signal(SIGPIPE, SIG_DFL);
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::runtime_error("no pipe");
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return {ends[0], ends[1]};
}

Descriptor create_file(const std::string& path) { return open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600); }
bool close_descriptor(Descriptor descriptor) { return close(descriptor) == 0; }

FRAME void parked_here(int descriptor, std::atomic<int>& interruptions) {
  pollfd watched{descriptor, POLLIN, 0};
  while (poll(&watched, 1, -1) < 0) ++interruptions;
}

Gate::Gate() : ends_(make_pipe()) {}
Gate::~Gate() { close_descriptor(ends_[0]); }
void Gate::wait(std::atomic<int>& interruptions) { parked_here(ends_[0], interruptions); }
void Gate::open() { close_descriptor(ends_[1]); }

// NOLINTBEGIN(readability-convert-member-functions-to-static): the interface is shared.
#ifdef __APPLE__
const char* const Gate::kWaitFrame = "[blocked: poll]";

bool Gate::holds(uint64_t /*thread*/) const {
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return true;
}

void name_own_thread(const char* name) { pthread_setname_np(name); }
std::string own_executable() {
  return std::filesystem::canonical(place_of(reinterpret_cast<uint64_t>(&spin)).module_path);
}
#else
#ifdef SYS_poll
constexpr int kPoll = SYS_poll;
const char* const Gate::kWaitFrame = "[blocked: poll]";
#else
constexpr int kPoll = SYS_ppoll;
const char* const Gate::kWaitFrame = "[blocked: ppoll]";
#endif

bool Gate::holds(uint64_t thread) const {
  return read_file("/proc/self/task/" + std::to_string(thread) + "/syscall").starts_with(std::to_string(kPoll) + " ");
}

void name_own_thread(const char* name) { pthread_setname_np(pthread_self(), name); }
std::string own_executable() { return std::filesystem::canonical("/proc/self/exe"); }
#endif
// NOLINTEND(readability-convert-member-functions-to-static)

Place place_of(uint64_t address) {
  Dl_info place{};
  dladdr(reinterpret_cast<void*>(address), &place);
  return {reinterpret_cast<uint64_t>(place.dli_fbase), place.dli_fname};
}

bool is_in_function(uint64_t address, const std::string& name) {
  Dl_info place{};
  dladdr(reinterpret_cast<void*>(address), &place);
  return place.dli_sname != nullptr && place.dli_sname == name;
}

const char* generate(std::string_view code) {
  char* page = static_cast<char*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  code.copy(page + 16, code.size());
  if (mprotect(page, 4096, PROT_READ | PROT_EXEC) != 0) throw std::runtime_error("no page for code");
  __builtin___clear_cache(page, page + 64);
  return page + 16;
}

}  // namespace strobo::test
