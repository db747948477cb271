// What the library needs to know of, and arrange with, the program that hosts it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "platform/threads.h"

namespace strobo::platform {

// As format::Session names it.
std::string_view platform_name();

// The program's arguments, each ended by a zero, as far as they fit. It opens a descriptor for a moment.
std::string_view read_command(std::span<char> buffer);

// Null if it is not set, or the program is setuid or otherwise privileged.
const char* trusted_variable(const char* name);

// The first definition that the loader finds, in any module.
void* find_exported(const char* name);

// Makes `dlclose` leave this copy of the library where it is. It takes the loader's lock, so call it while loading.
void stay_loaded();

// Calls `function` now, or if the loader keeps new threads from starting, as soon as it does not.
void outside_loader(void (*function)());

// `function` runs while Strobo's threads still do.
bool at_exit(void (*function)());

// Changes when Strobo's threads are gone: in a forked child, and on Windows once ExitProcess has ended them.
uint32_t process_life();

StackBounds main_stack();

// Empty if unknown.
StackBounds own_stack();

// It takes one function, once. `at_end` runs on every thread that has called watch_own_end(), after the program's own
// destructors of thread-local data.
bool on_thread_end(void (*at_end)());
bool watch_own_end();  // False if it is too late.

// Each of these may be called again, though not by two threads at once.
bool at_own_thread_end(void (*at_end)());  // In place of the calling thread's earlier one.
bool on_fork(void (*in_child)());

// Stores the calling function's registers by their DWARF numbers, and returns a bit for each.
extern "C" uint64_t strobo_read_own_registers(uint64_t* values);

}  // namespace strobo::platform
