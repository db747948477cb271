// SIGNAL-SAFE.
#include "platform/macos/system_calls.h"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "platform/text_buffer.h"

namespace strobo::platform {
namespace {

// Mach's have negative numbers. Many have a second form, such as one that cannot be cancelled.
struct KnownCall {
  std::string_view name;
  int16_t number, other_number;
  bool only_waits;
};

// Those that a thread often waits in.
constexpr auto kKnownCalls = std::to_array<KnownCall>({{"read", 3, 396, false},
                                                       {"write", 4, 397, false},
                                                       {"open", 5, 398, false},
                                                       {"close", 6, 399, false},
                                                       {"recvmsg", 27, 401, false},
                                                       {"sendmsg", 28, 402, false},
                                                       {"recvfrom", 29, 403, false},
                                                       {"sendto", 133, 413, false},
                                                       {"ioctl", 54, 54, false},
                                                       {"msync", 65, 405, false},
                                                       {"munmap", 73, 73, false},
                                                       {"mprotect", 74, 74, false},
                                                       {"madvise", 75, 75, false},
                                                       {"fcntl", 92, 406, false},
                                                       {"fsync", 95, 408, false},
                                                       {"readv", 120, 411, false},
                                                       {"writev", 121, 412, false},
                                                       {"pread", 153, 414, false},
                                                       {"pwrite", 154, 415, false},
                                                       {"mmap", 197, 197, false},
                                                       {"posix_spawn", 244, 244, false},
                                                       {"sendfile", 337, 337, false},
                                                       {"stat64", 338, 338, false},
                                                       {"openat", 463, 464, false},
                                                       {"wait4", 7, 400, true},
                                                       {"waitid", 173, 416, true},
                                                       {"accept", 30, 404, true},
                                                       {"connect", 98, 409, true},
                                                       {"select", 93, 407, true},
                                                       {"pselect", 394, 395, true},
                                                       {"poll", 230, 417, true},
                                                       {"flock", 131, 131, true},
                                                       {"sigsuspend", 111, 410, true},
                                                       {"sigwait", 330, 422, true},
                                                       {"sem_wait", 271, 420, true},
                                                       {"semwait_signal", 334, 423, true},
                                                       {"psynch_mutexwait", 301, 301, true},
                                                       {"psynch_cvwait", 305, 305, true},
                                                       {"psynch_rw_rdlock", 306, 306, true},
                                                       {"psynch_rw_wrlock", 307, 307, true},
                                                       {"kevent", 363, 363, true},
                                                       {"kevent64", 369, 369, true},
                                                       {"kevent_qos", 374, 374, true},
                                                       {"kevent_id", 375, 375, true},
                                                       {"workq_kernreturn", 368, 368, true},
                                                       {"ulock_wait", 515, 515, true},
                                                       {"ulock_wait2", 544, 544, true},
                                                       {"mach_msg", -31, -47, false},
                                                       {"semaphore_wait", -36, -38, true},
                                                       {"yield", -59, -61, false},
                                                       {"mach_wait_until", -90, -90, true}});

SystemCall call_numbered(int32_t number) {
  const auto known = std::ranges::find_if(
      kKnownCalls, [&](const KnownCall& each) { return each.number == number || each.other_number == number; });
  const bool is_known = known != kKnownCalls.end();
  SystemCall call{.only_waits = is_known && known->only_waits};
  TextBuffer(call.name).add(is_known ? known->name : "system call");
  return call;
}

uint32_t word_at(const CodeBefore& code, size_t offset) {
  uint32_t word = 0;
  std::memcpy(&word, &code[offset], sizeof word);
  return word;
}

}  // namespace

// `mov x16, #number; svc #0x80`
std::optional<SystemCall> arm64_call_in(const CodeBefore& code) {
  constexpr uint32_t kSvc = 0xd4001001, kMovzX16 = 0xd2800010, kMovnX16 = 0x92800010, kImmediateBits = 0xffff << 5;
  if (word_at(code, 6) != kSvc) return std::nullopt;
  const uint32_t move = word_at(code, 2) & ~kImmediateBits;
  const auto immediate = static_cast<int32_t>((word_at(code, 2) & kImmediateBits) >> 5);
  return call_numbered(move == kMovzX16 ? immediate : move == kMovnX16 ? ~immediate : 0);
}

// `mov $number, %eax; mov %rcx, %r10; syscall`. Mach's stubs have the first two the other way round.
std::optional<SystemCall> x86_64_call_in(const CodeBefore& code) {
  constexpr uint32_t kMachClass = 1 << 24, kUnixClass = 2 << 24, kNumberBits = (1 << 24) - 1;
  constexpr std::array<uint8_t, 3> kMoveRcx = {0x49, 0x89, 0xca};
  constexpr uint8_t kMoveToEax = 0xb8;
  if (code[8] != 0x0f || code[9] != 0x05) return std::nullopt;
  const auto moves_rcx_at = [&](size_t offset) { return std::equal(kMoveRcx.begin(), kMoveRcx.end(), &code[offset]); };
  const uint32_t eax = code[0] == kMoveToEax && moves_rcx_at(5) ? word_at(code, 1)
                       : code[3] == kMoveToEax                  ? word_at(code, 4)
                                                                : 0;
  const auto number = static_cast<int32_t>(eax & kNumberBits);
  if ((eax & ~kNumberBits) == kUnixClass) return call_numbered(number);
  return (eax & ~kNumberBits) == kMachClass ? std::optional(call_numbered(-number)) : std::nullopt;
}

}  // namespace strobo::platform
