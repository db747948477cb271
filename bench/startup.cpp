// Starts itself several times. Each child prints the nanoseconds from the parent's posix_spawn to its own main.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <string>

namespace {

constexpr int kChildren = 9;

long long now_ns() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2) return std::printf("%lld\n", now_ns() - std::stoll(argv[1])) < 0;
  for (int i = 0; i < kChildren; ++i) {
    std::string start = std::to_string(now_ns());
    const std::array<char*, 3> arguments{argv[0], start.data(), nullptr};
    pid_t child = 0;
    int status = 0;
    if (posix_spawn(&child, argv[0], nullptr, nullptr, arguments.data(), environ) != 0) return 1;
    if (waitpid(child, &status, 0) != child || status != 0) return 1;
  }
}
