// Generates code as a runtime that knows nothing of Strobo would, and lists it in a perf map or a jitdump file. One
// address holds `first` and then `second`, which later moves.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <string>
#include <string_view>

#include "machine_code.h"

namespace {

constexpr std::string_view kLoop = machine_code::kCountDown;
char* const memory =
    static_cast<char*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
const auto address = reinterpret_cast<uint64_t>(memory);
const uint32_t pid = getpid();

uint64_t now(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

void run(size_t offset, uint64_t ms) {
  std::memcpy(memory + offset, kLoop.data(), kLoop.size());
  __builtin___clear_cache(memory + offset, memory + offset + kLoop.size());
  for (const uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + ms * 1'000'000; now(CLOCK_THREAD_CPUTIME_ID) < end;) {
    reinterpret_cast<void (*)(int)>(memory + offset)(200'000);
  }
}

template <typename... Numbers>
std::string packed(Numbers... numbers) {
  return (std::string(reinterpret_cast<const char*>(&numbers), sizeof numbers) + ...);
}

void write(FILE* file, const std::string& bytes) {
  std::fwrite(bytes.data(), 1, bytes.size(), file);
  std::fflush(file);
}

void list_in_map() {
  FILE* file = std::fopen(("/tmp/perf-" + std::to_string(pid) + ".map").c_str(), "w");
  for (const char* name : {"first", "second"}) {
    std::fprintf(file, "%lx %zx %s\n", address, kLoop.size(), name);
    std::fflush(file);
    run(0, 500);
  }
  std::fprintf(file, "%lx 5 unfini", address);
  std::fclose(file);
}

void list_in_dump() {
  FILE* file = std::fopen(("elsewhere/jit-" + std::to_string(pid) + ".dump").c_str(), "w+");
  write(file, packed(0x4a695444, 1, 40, machine_code::kElfMachine, 0, pid, now(CLOCK_MONOTONIC), 0L));
  if (mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED) return;
  const auto record = [&](int kind, const std::string& body) {
    write(file, packed(kind, static_cast<int>(16 + body.size()), now(CLOCK_MONOTONIC)) + body);
  };
  for (const std::string name : {"first", "second"}) {
    record(2, packed(address, 1L, address, name == "first" ? 11 : 22, 0) + "app.script" + '\0');
    record(0, packed(pid, pid, address, address, kLoop.size(), 1L) + name + '\0' + std::string(kLoop));
    run(0, name == "first" ? 500 : 250);
  }
  record(1, packed(pid, pid, address + 64, address, address + 64, kLoop.size(), 1L));
  run(64, 250);
  write(file, packed(0, 100));
  std::fclose(file);
}

}  // namespace

int main(int /*words*/, char** word) {
  std::printf("%u\n", pid);
  std::string_view(word[1]) == "map" ? list_in_map() : list_in_dump();
}
