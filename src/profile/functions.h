#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profile/recording.h"

namespace strobo::profile {

// Functions are told apart by name and binary, so the inlined and the real copies of one are the same function.
struct Function {
  std::string_view name;
  std::string_view module;  // The binary's file name, if there is a binary.
  uint32_t label = kNone;   // In Recording::labels. Such a function is called "name", or "name: text".
  uint32_t binary = kNone;
  uint32_t file = 0;  // In Recording::texts: the first that any of its code is in.
  bool is_script = false;
  bool is_named = true;  // Otherwise its name is made from an address, which another build would not have.
};

struct Frame {
  uint32_t function = 0;
  uint32_t file = 0;  // In Recording::texts.
  uint32_t line = 0;
};

// The functions at each of a recording's locations, with stand-ins for those that have no names.
class Functions {
 public:
  explicit Functions(const Recording& recording);

  const Function& operator[](uint32_t function) const { return functions_[function]; }
  uint32_t size() const { return functions_.size(); }

  // The real function, then those inlined into it; or a label, then those inlined inside it. Never empty.
  std::span<const Frame> at(uint32_t location) const {
    return std::span(frames_).subspan(first_frame_[location], first_frame_[location + 1] - first_frame_[location]);
  }

  // The function that the instruction at a location was compiled into. Any other there, a label aside, is inlined.
  uint32_t real(uint32_t location) const { return real_[location]; }
  bool is_inlined(uint32_t location, size_t position) const {
    const uint32_t function = at(location)[position].function;
    return functions_[function].label == kNone && (position != 0 || function != real_[location] || inlined_[location]);
  }

  // For a thread that waits, a function such as "[blocked: futex]" that can stand on top of its stack; else kNone.
  uint32_t wait(uint32_t activity) const { return waits_[activity]; }

  // For each function, whether it has exactly this name, a label's text aside. If none has: whether it has but
  // for its scope, template arguments or parameters. If none has that either: whether its name contains this.
  std::vector<bool> matching(std::string_view name) const;

 private:
  void add_labels(const Recording& recording);

  TextTable made_up_names_;
  std::vector<std::string_view> label_names_;  // Without their texts. The labels are the first functions.
  std::vector<Function> functions_;
  std::vector<Frame> frames_;
  std::vector<uint32_t> first_frame_;
  std::vector<uint32_t> real_;
  std::vector<bool> inlined_;
  std::vector<uint32_t> waits_;
  uint32_t stack_functions_ = 0;  // Those for waits come after them.
};

}  // namespace strobo::profile
