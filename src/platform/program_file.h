// What can be told about a program before it runs. SIGNAL-SAFE.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace strobo::platform {

enum class ProgramKind : uint8_t {
  kMissing,
  kNotExecutable,
  kLoadsAgent,  // As far as can be told.
  kStatic,
  kPrivileged,  // It gains rights, so the loader ignores the agent.
  kForeign,     // For another processor or C library, whose loader would complain of the agent or die of it.
  kSystems,     // macOS protects it as its own.
  kHardened,    // Its signature, or the way it was linked, keeps other libraries out.
};

// A script is of its interpreter's kind.
ProgramKind inspect_program(const char* path);

// Why a program of this kind goes unprofiled, as what follows its name in a sentence; empty if it does not.
std::string_view why_unprofiled(ProgramKind kind);
std::string_view remedy_for(ProgramKind kind);  // A sentence. Also for one that is not executable.

// The file that a shell would run for `name`. `folders` is the search path, or null for the default one, and `buffer`
// has room for search_buffer_size(). Where nothing is found, the result is a path that says why to inspect_program.
size_t search_buffer_size(const char* name, const char* folders);
const char* search_program(const char* name, const char* folders, std::span<char> buffer);

}  // namespace strobo::platform
