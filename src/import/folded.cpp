// Lines of "root;...;leaf N".
#include <fmt/core.h>

#include <charconv>

#include "import/readers.h"
#include "profile/recording_builder.h"
#include "profile/shortening.h"
#include "profile/text.h"

namespace strobo::imports {
namespace {

using profile::StackTree;

constexpr std::string_view kDigits = "0123456789";
constexpr size_t kNotFound = std::string_view::npos;

// Besides spaces and tabs: a no-break space, the byte-order mark of each joined file, and DOS's end of file.
constexpr std::string_view kBlanks[] = {" ", "\t", "\xc2\xa0", "\xef\xbb\xbf", "\x1a"};

std::string_view trimmed(std::string_view text) {
  const auto is_letter = [](char letter) { return letter > ' ' && letter <= '~'; };
  for (size_t size = kNotFound;
       size != text.size() && !text.empty() && !(is_letter(text.front()) && is_letter(text.back()));) {
    size = text.size();
    for (const std::string_view blank : kBlanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

struct Line {
  std::string_view stack;
  std::string_view count;
};

Line split(std::string_view line) {
  const size_t gap = line.find_last_of(" \t\xa0");
  return {trimmed(line.substr(0, gap + 1)), line.substr(gap + 1)};
}

bool is_number(std::string_view text) { return !text.empty() && text.find_first_not_of(kDigits) == kNotFound; }

class FoldedReader {
 public:
  explicit FoldedReader(profile::Recording& recording) : recording_(recording), builder_(recording) {
    recording.has_threads = false;
    recording.default_metric = static_cast<profile::Metric>(recording.metrics.size());
    recording.metrics.push_back({"count", "count"});
    const uint32_t thread = builder_.thread(builder_.process(1), 1);
    recording.threads[thread].name = "[all threads]";
    activity_ = builder_.activity(
        {.thread = thread, .has_own_stack = true, .wall_only = true, .metric = recording.default_metric});
  }

  void read(std::string_view text) {
    const bool has_returns = text.find('\r') != kNotFound;
    while (!text.empty()) {
      const size_t end = std::min(has_returns ? text.find_first_of("\r\n") : text.find('\n'), text.size());
      ++line_number_;
      const std::string_view line = trimmed(text.substr(0, end));
      // Tools write " 42" for samples with no frames. A bare number may be the end of a line that was wrapped.
      if (is_number(line) && text.front() == line.front()) fail(line, "has a count and no stack");
      if (!line.empty() && line != "#" && !line.starts_with("# ")) add(line);
      text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
    }
    if (lines_ == 0) throw unknown_format("it has only blank lines and comments");
    if (lines_ > 1 && lines_with_two_counts_ == lines_) {
      throw std::runtime_error(
          "every line ends in two numbers, as in a difference of two profiles; give strobo diff the two files");
    }
  }

 private:
  [[noreturn]] void fail(std::string_view line, std::string_view fault) const {
    constexpr size_t kShown = 60;
    const std::string_view ends = line.size() > 4 * kShown ? line.substr(line.size() - 4 * kShown) : line;
    const std::string cause =
        fmt::format("line {} {}: {}", line_number_, fault, profile::shortened(profile::printable(ends), kShown));
    if (lines_ == 0) throw unknown_format(cause);
    throw std::runtime_error(cause);
  }

  uint64_t count_of(std::string_view line, std::string_view word) const {
    if (word.find_first_not_of("0123456789.,+-") != kNotFound) fail(line, "does not end in a space and a count");
    // "12.0" is 12, but "12.000" may be twelve thousand.
    if (word.ends_with(".0") || word.ends_with(".00")) word = word.substr(0, word.rfind('.'));
    if (!is_number(word)) fail(line, "has a count that is not a plain whole number");
    uint64_t count = 0;
    if (std::from_chars(word.data(), word.data() + word.size(), count).ec != std::errc())
      fail(line, "has a count that is too large");
    return count;
  }

  void add(std::string_view line) {
    auto [rest, word] = split(line);
    const uint64_t count = count_of(line, word);
    if (const Line inner = split(rest); !inner.stack.empty() && is_number(inner.count)) ++lines_with_two_counts_;
    uint32_t stack = StackTree::kRoot;
    for (size_t depth = 0; !rest.empty();) {
      const size_t end = std::min(rest.find(';'), rest.size());
      if (const std::string_view name = trimmed(rest.substr(0, end)); !name.empty()) {
        if (++depth > profile::kMaxStackDepth) fail(line, "has over 65,536 frames");
        stack = recording_.stacks.child(stack, location_of(name));
      }
      rest.remove_prefix(std::min(rest.size(), end + 1));
    }
    ++lines_;
    sum_.spend(count);
    if (stack == StackTree::kRoot) stack = recording_.stacks.child(stack, profile::kNoStack);
    if (count != 0) recording_.amounts.push_back({.value = count, .activity = activity_, .stack = stack});
  }

  uint32_t location_of(std::string_view name) {
    const uint32_t text = builder_.name(name);
    if (text >= locations_.size()) locations_.resize(text + 1, profile::kNone);
    if (locations_[text] == profile::kNone) {
      locations_[text] = builder_.location(profile::kNone, text);
      recording_.locations[locations_[text]].frames = {{.name = text}};
    }
    return locations_[text];
  }

  profile::Recording& recording_;
  profile::RecordingBuilder builder_;
  profile::Budget sum_ = sum_budget();
  uint32_t activity_ = 0;
  std::vector<uint32_t> locations_;  // For each text.
  size_t line_number_ = 0;
  size_t lines_ = 0;
  size_t lines_with_two_counts_ = 0;
};

}  // namespace

void read_folded(std::string_view text, profile::Recording& recording) { FoldedReader(recording).read(text); }

}  // namespace strobo::imports
