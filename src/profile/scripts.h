// The functions of scripts: those that a runtime defined, and those whose generated code a file listed.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "format/runtimes.h"
#include "profile/module_map.h"
#include "profile/recording_builder.h"

namespace strobo::profile {

class Scripts {
 public:
  // These return false for a record that makes no sense.
  bool add(uint32_t process, const format::Function& record, RecordingBuilder& builder);
  bool add(uint32_t process, const format::Code& record, RecordingBuilder& builder);

  // After the last of those, and before the first of the next.
  void finish(RecordingBuilder& builder);

  uint32_t location(uint32_t process, format::ScriptFrame frame, RecordingBuilder& builder) const;

  // kNone if no code that is known held the address. `lifetime` is narrowed to while the answer stays the same.
  uint32_t location(uint32_t process, uint64_t address, uint64_t time, Lifetime& lifetime,
                    RecordingBuilder& builder) const;

 private:
  struct Function {
    uint32_t name;  // In Recording::texts, as is `file`.
    uint32_t file;
    uint32_t line;
  };
  struct Code {
    uint32_t function = kNone;
    std::vector<std::pair<uint64_t, uint32_t>> lines;  // By offset.
  };

  uint32_t intern(std::string_view name, std::string_view file, uint32_t line, RecordingBuilder& builder);
  uint32_t place(uint32_t function, uint32_t line, bool is_inlined, RecordingBuilder& builder) const;

  std::vector<Function> functions_;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> numbers_;  // Of functions, by file, name and line.
  NumberMap<uint32_t> defined_;                                           // By process and key.
  std::vector<Code> code_;
  std::map<uint32_t, std::vector<LoadedModule>> listed_;  // By process. The key of each is its index in `code_`.
  std::map<uint32_t, ModuleMap> maps_;
};

}  // namespace strobo::profile
