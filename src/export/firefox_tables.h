// The tables of the Firefox Profiler's format that describe stacks. Each thread has its own.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "export/json_stream.h"
#include "export/renumbering.h"

namespace strobo::exports {

// These are shared by all threads: a few of our own, then the program's.
class FirefoxCategories {
 public:
  enum Own : uint32_t { kOther, kNative, kBlocked, kRunnable, kOwnCount };

  explicit FirefoxCategories(const profile::Recording& recording)
      : recording_(recording), texts_(recording.texts.size()) {}

  // For one of Recording::texts.
  uint32_t of(uint32_t text);
  void write(JsonStream& json) const;

 private:
  const profile::Recording& recording_;
  Renumbering texts_;
};

class FirefoxTables {
 public:
  FirefoxTables(const profile::Profile& profile, FirefoxCategories& categories);

  // A row of the stack table. If the activity is a wait, that is its last frame.
  uint32_t stack(uint32_t stack, uint32_t activity = profile::kNone);
  uint32_t text(std::string_view text) { return texts_.intern(text); }

  // Writes the tables as fields of the thread's object, and empties them for the next.
  void flush(JsonStream& json);

 private:
  struct Frame {
    uint32_t function = 0;  // A row of the function table.
    int64_t address = -1;
    uint32_t line = profile::kNone;
    uint32_t inline_depth = 0;
    uint32_t category = profile::kNone;  // If none, the caller's.
    uint32_t symbol = profile::kNone;
  };

  struct Function {
    uint32_t name;
    uint32_t file;
    int64_t resource;
    bool is_script;
  };

  struct Symbol {
    uint32_t binary;
    uint64_t address;
    uint32_t name;
  };

  uint32_t function_row(uint32_t index);
  uint32_t first_frame(uint32_t location, bool is_root);
  void write_frames(JsonStream& json);

  const profile::Profile& profile_;
  const profile::Recording& recording_;
  FirefoxCategories& categories_;
  profile::TextTable texts_;
  std::vector<std::pair<uint32_t, uint32_t>> stacks_;  // A prefix and a frame.
  std::vector<Frame> frames_;
  std::vector<Function> functions_;
  std::vector<Symbol> symbols_;
  Renumbering resources_;  // Of binaries.
  Renumbering known_stacks_;
  std::vector<uint32_t> stack_rows_;  // For each of those.
  Renumbering known_locations_;       // Each has two entries, since a root frame has a category.
  std::vector<uint32_t> frame_rows_;
  profile::NumberMap<uint32_t> function_rows_;
  profile::NumberMap<uint32_t> symbol_rows_;
  profile::NumberMap<uint32_t> wait_frames_;
  profile::NumberMap<uint32_t> wait_stacks_;
  std::vector<uint32_t> path_;
};

}  // namespace strobo::exports
