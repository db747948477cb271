#include "platform/library_thread.h"

#include <pthread.h>

#include <bit>
#include <cerrno>
#include <cstdlib>

#include "dialect.h"
#include "platform/clock.h"
#include "platform/compiler.h"

namespace strobo::platform {
namespace {

constexpr SignalMask kFaults = signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGFPE) | signal_bit(SIGILL);

STROBO_THREAD_LOCAL SignalMask held_back = 0;

}  // namespace

void* LibraryThread::entry(void* self) {
  auto& thread = *static_cast<LibraryThread*>(self);
  const Main main = thread.main_;
  void* argument = thread.argument_;
  const bool has_descriptors = thread.role_ == Role::kApart && leave_shared_descriptors(thread.passed_);
  settle_in(thread.name_);
  thread.id_.store(own_thread_id());
  wake_all(thread.id_);
  main(argument, has_descriptors);
  return nullptr;
}

bool LibraryThread::start(Main main, void* argument) {
  main_ = main;
  argument_ = argument;
  id_.store(0);
  pthread_t handle{};
  const SignalMask before = change_signal_mask(SIG_SETMASK, ~kLibcSignals);
  const int error = create_own_thread(handle, entry, this);
  change_signal_mask(SIG_SETMASK, before);
  if (error != 0) return false;
  if (role_ == Role::kCallbacks) {
    pthread_detach(handle);
  } else {
    handle_ = std::bit_cast<uintptr_t>(handle);
  }
  while (id_.load() == 0) wait_while(id_, 0, kNever);
  return true;
}

void LibraryThread::join() {
  if (handle_ != 0) pthread_join(std::bit_cast<pthread_t>(handle_), nullptr);
  handle_ = 0;
}

SignalChoice program_signal_choice() { return change_signal_mask(SIG_BLOCK, 0) & ~held_back; }

SignalsAsChosen::SignalsAsChosen(SignalChoice choice) : before_(change_signal_mask(SIG_SETMASK, choice)) {}
SignalsAsChosen::~SignalsAsChosen() { change_signal_mask(SIG_SETMASK, before_); }

void exit_as_last_thread() {
  change_signal_mask(SIG_SETMASK, 0);
  exit(0);
}

Uncancelled::Uncancelled() : error_(errno) { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }

Uncancelled::~Uncancelled() {
  pthread_setcancelstate(before_, nullptr);
  errno = error_;
}

Undisturbed::Undisturbed() : added_(~(kFaults | signal_bit(SIGSYS) | signals_never_held())) {
  added_ &= ~change_signal_mask(SIG_BLOCK, added_);
  held_back |= added_;
}

Undisturbed::~Undisturbed() {
  held_back &= ~added_;
  change_signal_mask(SIG_UNBLOCK, added_);
}

}  // namespace strobo::platform
