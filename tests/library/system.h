// What the library's tests need that each system has its own way to do.
#pragma once

#include <strobo/strobo.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED
#endif

// A function that keeps its plain name and its own frame. The build turns tail calls off.
#ifdef __clang__
#define FRAME extern "C" EXPORTED __attribute__((noinline))
#else
#define FRAME extern "C" EXPORTED [[gnu::noipa]]
#endif

namespace strobo::test {

// By how much a thread's samples may miss its CPU time, whatever that is.
extern const Duration kCpuClockError;

// CPU time that is sure to hold samples, even where only the kernel's tick gives them.
extern const Duration kWork;

// Without LLVM, `strobo` reads no DWARF.
extern const bool kNamesInlinedFunctions;

// Whether samples are taken by another thread, which a loaded machine can starve while the sampled one runs.
extern const bool kSamplingCanStarve;

Duration thread_cpu_time();

// Computes for at least so much CPU time, however busy the machine is, and returns how much it was.
FRAME Duration spin(Duration cpu_time);

void name_own_thread(const char* name);

// In a signal handler, where there are any.
void call_as_handler(const std::function<void()>& work);

// The ends to read and to write, as the library takes them.
std::array<Descriptor, 2> make_pipe();
Descriptor create_file(const std::string& path);
bool close_descriptor(Descriptor descriptor);

// Holds one thread inside `parked_here` until it is opened.
class Gate {
 public:
  static const char* const kWaitFrame;

  Gate();
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();

  void wait(std::atomic<int>& interruptions);
  bool holds(uint64_t thread) const;
  void open();

 private:
  std::array<Descriptor, 2> ends_;
};

std::string own_executable();

struct Place {
  uint64_t module_base = 0;
  std::string module_path;
};
Place place_of(uint64_t address);
bool is_in_function(uint64_t address, const std::string& name);  // One that is marked FRAME.

// A page that holds `code`, and can be run. It is never freed.
const char* generate(std::string_view code);

}  // namespace strobo::test
