// The library's threads. The C library knows of them, so they may allocate, and they change their user when the program
// does.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>

#include "platform/own_thread.h"

namespace strobo::platform {

class LibraryThread final : public OwnThread {
 public:
  enum class Role : uint8_t {
    kApart,      // It has descriptors of its own, so the program can neither see nor close them.
    kCallbacks,  // It runs the program's code, and shares its descriptors. Nobody joins it.
  };

  constexpr explicit LibraryThread(const char* name, Role role = Role::kApart) : name_(name), role_(role) {}

  // They are in rising order. Starting replaces each by the thread's own copy, which the thread must close if it has
  // descriptors of its own.
  void pass_descriptors(std::span<intptr_t> descriptors) { passed_ = descriptors; }

  // Returns once the thread has its descriptors and its id is known.
  bool start(Main main, void* argument) override;
  void join() override;
  void forget() override { handle_ = 0; }
  ThreadId id() const { return id_; }

  // What each such thread starts in, for the agent to know them by.
  static void* entry(void* self);

 private:
  const char* name_;
  Role role_;
  std::span<intptr_t> passed_;
  Main main_ = nullptr;
  void* argument_ = nullptr;
  uintptr_t handle_ = 0;
  [[maybe_unused]] intptr_t done_ = 0;  // An event, on a system where joining cannot always wait for the thread itself.
  std::atomic<uint32_t> id_{0};         // Written by the thread, after its last look at the rest.
};

// Which signals the program has blocked in the calling thread, apart from any Undisturbed.
using SignalChoice = uint64_t;
SignalChoice program_signal_choice();

// For a thread of Strobo's while it runs the program's code, whose own threads and children inherit this.
class SignalsAsChosen {
 public:
  explicit SignalsAsChosen(SignalChoice choice);
  ~SignalsAsChosen();
  SignalsAsChosen(const SignalsAsChosen&) = delete;
  SignalsAsChosen& operator=(const SignalsAsChosen&) = delete;

 private:
  SignalChoice before_;
};

// Does what the C library does when a program's last thread ends.
[[noreturn]] void exit_as_last_thread();

// Keeps the calling thread's `errno`, and keeps the thread from being cancelled.
class Uncancelled {
 public:
  Uncancelled();
  ~Uncancelled();
  Uncancelled(const Uncancelled&) = delete;
  Uncancelled& operator=(const Uncancelled&) = delete;

 private:
  int error_;
  int before_ = 0;
};

// Also holds the program's signals back, for the holder of a lock: a handler may call `exit`, which takes it too.
class Undisturbed : Uncancelled {
 public:
  Undisturbed();
  ~Undisturbed();
  Undisturbed(const Undisturbed&) = delete;
  Undisturbed& operator=(const Undisturbed&) = delete;

 private:
  uint64_t added_;
};

}  // namespace strobo::platform
