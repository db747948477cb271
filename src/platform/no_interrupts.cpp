// interrupts.h and own_handler.h for a system that has no interrupts, and so no clocks or handler to keep.
#include "platform/interrupts.h"
#include "platform/own_handler.h"

namespace strobo::platform {

bool has_interrupts() { return false; }

void set_interrupt_stack(StackBounds /*stack*/) {}
StackBounds own_interrupt_stack() { return {}; }
InterruptsHeld::InterruptsHeld() : signal_(0), were_held_(false) {}
InterruptsHeld::~InterruptsHeld() = default;
bool keep_interrupts_ours() { return true; }
void follow_ignored_signals() {}
void interrupt_thread(ThreadId /*thread*/, Cookie /*cookie*/) {}

// NOLINTBEGIN(readability-convert-member-functions-to-static): the interface is shared.
bool CpuTimer::create(ThreadId /*thread*/, Cookie /*cookie*/) { return false; }
bool CpuTimer::start(int64_t /*first_ns*/, int64_t /*period_ns*/) const { return false; }
void CpuTimer::destroy() {}

void UserClocks::reset() { capacity_ = 0; }
int UserClocks::open(size_t /*index*/, ThreadId /*thread*/, Cookie /*cookie*/, int64_t /*first_ns*/) const {
  return -1;
}
void UserClocks::fire_once(size_t /*index*/) const {}
void UserClocks::repeat(size_t /*index*/, int64_t /*period_ns*/) const {}
void UserClocks::close(size_t /*index*/) const {}
// NOLINTEND(readability-convert-member-functions-to-static)
bool UserClocks::can_repeat() { return true; }
bool UserClocks::is_refusal(int /*error*/) { return true; }

// A program that chooses a signal for Linux's sake runs here too.
namespace {
int chosen_signal = 0;  // Under the library's lock.
}
bool can_carry_interrupts(int /*signal*/) { return true; }
int interrupt_signal() { return chosen_signal; }
void choose_interrupt_signal(int signal) { chosen_signal = signal; }
int signal_named(std::string_view /*name*/) { return 0; }
bool install_interrupt_handler(void (* /*on_interrupt*/)(const Interrupt&)) { return true; }

}  // namespace strobo::platform
