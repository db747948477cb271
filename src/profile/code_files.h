// What was seen, while a process ran, of the files in which its runtime lists generated code.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace strobo::profile {

struct CodeFiles {
  struct Size {
    uint64_t time;  // The last at which the file was seen to be no larger.
    uint64_t bytes;
  };
  std::vector<Size> perf_map_sizes;  // Rising. A perf map has no times of its own.
  std::string jit_dump;              // The one that the process had mapped, if any.
  std::string folder;                // In which it worked.
};

using CodeFilesByPid = std::map<uint32_t, CodeFiles>;

// Runtimes do not heed TMPDIR for it.
inline std::string perf_map_path(uint32_t pid) { return "/tmp/perf-" + std::to_string(pid) + ".map"; }
inline std::string jit_dump_name(uint32_t pid) { return "jit-" + std::to_string(pid) + ".dump"; }

}  // namespace strobo::profile
