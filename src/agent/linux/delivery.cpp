// SIGNAL-SAFE.
#include "agent/linux/delivery.h"

#include <ucontext.h>

#include <atomic>
#include <cerrno>

#include "agent/linux/held_signals.h"
#include "agent/linux/masks.h"
#include "agent/linux/signal_stacks.h"
#include "frames.h"
#include "platform/clock.h"
#include "platform/linux/restarts.h"
#include "platform/modules.h"

namespace strobo::agent {
namespace {

// Set by sigaction or a handler; one that sees it late sends its reminder a sample later.
std::atomic<bool> handler_is_go{false};

// A new thread has its creator's marker a moment before it learns what that means. It looks for held signals then.
bool may_have_inherited_a_block(SignalMask saved) {
  return (saved & kMarkerBit) != 0 && this_thread.marker_meaning == 0 && this_thread.recorded == nullptr &&
         starting_threads.load() != 0;
}

// Where the signal is really blocked in the saved mask, it came in under the mask of a call such as ppoll.
bool blocks_sampling_signal(const ucontext_t& context) {
  const SignalMask saved = bits_of(context.uc_sigmask);
  return (saved & kSamplingSignalBit) == 0 &&
         (program_blocks_sampling_signal(saved) || may_have_inherited_a_block(saved));
}

bool ended_call_under_own_mask(const ucontext_t& context) {
  return call_result(context) == -EINTR && (bits_of(context.uc_sigmask) & kSamplingSignalBit) != 0;
}

// The kernel saves the mask from before a call such as sigsuspend, and the call's own is lost under the wrapper's.
SignalMask mask_when_interrupted(const ucontext_t& context) {
  constexpr uint64_t kLibraryFrames = 256;
  const bool in_call = call_result(context) == -EINTR &&
                       this_thread.call_frame - stack_pointer(context) < kLibraryFrames && is_leaving_call(context);
  this_thread.call_frame = 0;
  return in_call ? this_thread.call_mask : to_program_mask(bits_of(context.uc_sigmask));
}

// It takes the place of the kernel's call to the program's handler, and returns into the kernel's frame.
void run_handler(int number, siginfo_t* info, ucontext_t* context, Handler handler, SignalMask mask) {
  const SignalMask meaning = this_thread.marker_meaning;
  const stack_t disarmed = disarm_program_stack();
  platform::change_signal_mask(SIG_SETMASK, is_in_charge() ? to_kernel_mask(mask) : mask);
  handler(number, info, context);
  if (disarmed.ss_size != 0) this_thread.program_stack = disarmed;
  if (meaning != 0) this_thread.marker_meaning = meaning;
  if (!program_action(kSamplingSignal).has_handler() || !is_in_charge()) return;
  // One that is held must wait until the return has put the mask back.
  platform::change_signal_mask(SIG_BLOCK, kSamplingSignalBit);
  on_mask_changed(program_blocks_sampling_signal(bits_of(context->uc_sigmask)));
}

// The frame is on Strobo's stack. It moves to where the kernel would have put it, which frees that stack for samples.
void deliver(int number, siginfo_t* info, ucontext_t* context, const Action& action, HandlerEntry entry) {
  const auto handler = reinterpret_cast<Handler>(action.handler);
  const SignalMask own = (action.flags & SA_NODEFER) != 0 ? 0 : platform::signal_bit(number);
  const SignalMask mask = mask_when_interrupted(*context) | action.mask | own;
  if (!is_kernel_frame(info, context, entry)) {
    const SignalMask before = kernel_mask();
    run_handler(number, info, context, handler, mask);
    platform::change_signal_mask(SIG_SETMASK, before);
    return;
  }
  const uint64_t frame = frame_of(context);
  const int64_t distance = distance_to_handler_stack(frame, stack_pointer(*context), action);
  if (distance != 0) {
    __builtin_memcpy(reinterpret_cast<void*>(frame + distance), reinterpret_cast<void*>(frame),
                     this_thread.interrupt_stack.high - frame);
    info = reinterpret_cast<siginfo_t*>(reinterpret_cast<uint64_t>(info) + distance);
    context = reinterpret_cast<ucontext_t*>(reinterpret_cast<uint64_t>(context) + distance);
    follow_move(*context, entry, distance);
  }
  enter_frame(entry, run_handler, number, info, context, handler, mask);
}

// Go preempts a thread with a raw tgkill of this signal, which can merge with a sample, and never sends that thread
// another until it has arrived. Its handler expects spurious ones.
bool go_needs_reminder() {
  if (!handler_is_go.load(std::memory_order_relaxed)) return false;
  const int64_t now = platform::now();
  if (now - this_thread.last_go_reminder < platform::kMillisecond) return false;
  this_thread.last_go_reminder = now;
  return true;
}

// Whether the program is due a signal now. If so, `info` describes it.
bool find_due_signal(siginfo_t& info, ucontext_t& context, bool is_programs) {
  if (!is_in_charge()) return is_programs;
  if (is_programs && info.si_code == SI_TKILL && static_cast<uint32_t>(info.si_pid) == platform::process_id() &&
      program_action(kSamplingSignal).looks_like_go() && this_thread.mailbox != nullptr && !is_muted()) {
    handler_is_go.store(true);  // It was built with no id, but the C library did not send this.
    program_uses_sampling_signal.store(true);
  }
  if (blocks_sampling_signal(context)) {
    if (is_programs) hold_signal(info);
    if (signalfd_wants_signal() && has_held_signal()) {
      recorder::notice(
          "A thread is not sampled from when a SIGURG arrives for a signalfd until it unblocks that signal.");
      leave_signals_to_kernel();
      bits_of(context.uc_sigmask) |= kSamplingSignalBit;
    }
    return false;
  }
  if (is_programs || take_held_signal(info)) return true;
  if (!go_needs_reminder()) return false;
  info = signal_from_self();
  return true;
}

__attribute__((noinline)) void serve_program(siginfo_t* info, ucontext_t* context, bool is_programs,
                                             HandlerEntry entry) {
  if (!find_due_signal(*info, *context, is_programs)) return;
  const Action action = program_action(kSamplingSignal);
  if (!action.has_handler()) return;
  if ((action.flags & SA_RESETHAND) != 0 && is_in_charge()) reset_sampling_action();
  this_thread.call_cut_short = false;
  deliver(kSamplingSignal, info, context, action, entry);
}

}  // namespace

void on_sampling_signal(int /*number*/, siginfo_t* info, void* raw_context) {
  auto* context = static_cast<ucontext_t*>(raw_context);
  const std::optional<platform::Interrupt> interrupt = platform::decode_interrupt(*info, context);
  if (interrupt && !is_sandboxed()) recorder::on_interrupt(*interrupt);
  if (ended_call_under_own_mask(*context)) this_thread.call_cut_short = true;
  if (!is_sandboxed()) platform::undo_unwanted_restart(*context, interrupt);
  if (interrupt && !program_uses_sampling_signal.load()) return;
  serve_program(info, context, !interrupt, handler_entry());
}

void on_program_signal(int number, siginfo_t* info, void* raw_context) {
  auto* context = static_cast<ucontext_t*>(raw_context);
  deliver(number, info, context, program_action(number), handler_entry());
}

void on_sampling_action_changed(const Action& action) {
  const bool is_go = action.has_handler() && action.looks_like_go() && platform::module_has_note(action.handler, "Go");
  handler_is_go.store(is_go);
  if (is_go) program_uses_sampling_signal.store(true);
}

}  // namespace strobo::agent
