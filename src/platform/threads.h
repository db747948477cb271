// The threads of this process. SIGNAL-SAFE.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace strobo::platform {

using ThreadId = int32_t;
constexpr uint64_t kThreadIdLimit = uint64_t{1} << 31;  // No id reaches it.

ThreadId own_thread_id();
ThreadId main_thread_id();
uint32_t process_id();
uint32_t parent_process_id();

struct ThreadName {
  std::array<char, 64> text{};  // Ends in a zero.
  std::string_view view() const { return text.data(); }
};
ThreadName own_thread_name();

// How often the calling thread has blocked.
uint64_t own_voluntary_switches();

struct StackBounds {
  uint64_t low = 0;
  uint64_t high = 0;
  bool contains(uint64_t address) const { return address >= low && address < high; }
};

// No signal handler may use `stack` meanwhile.
void call_on_stack(StackBounds stack, void (*function)(void*), void* argument);

// Where the calling thread's `own` stack is nearly full or not in use, that is on its interrupt stack, `spare`.
void call_with_room(StackBounds own, StackBounds spare, void (*function)(void*), void* argument);

// Sleeps while `word` holds `value`, at most until `deadline` on now()'s clock. It may return early.
void wait_while(const std::atomic<uint32_t>& word, uint32_t value, int64_t deadline);
void wake_all(std::atomic<uint32_t>& word);

}  // namespace strobo::platform
