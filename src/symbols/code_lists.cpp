#include "symbols/code_lists.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <utility>

namespace strobo::symbols {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSpaces = " \t\r";

bool skip(std::string_view& text, std::string_view prefix) {
  const bool has_prefix = text.starts_with(prefix);
  if (has_prefix) text.remove_prefix(prefix.size());
  return has_prefix;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

// Removes ":12" from the end.
std::optional<uint32_t> take_last_number(std::string_view& text) {
  const size_t colon = text.rfind(':');
  uint32_t number = 0;
  const char* end = text.data() + text.size();
  if (colon == kNowhere || colon + 1 == text.size() || std::from_chars(&text[colon + 1], end, number).ptr != end)
    return {};
  text = text.substr(0, colon);
  return number;
}

// "JS:*work /app/main.js:2:14". The sign is the compiler's tier, and the tiers of a function count as one.
bool describe_v8(std::string_view text, ListedCode& code) {
  const auto kinds = {"JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
  if (std::ranges::none_of(kinds, [&](const char* kind) { return skip(text, kind); })) return false;
  if (text.find_first_of("~^+*") == 0) text.remove_prefix(1);
  skip(text, "'");
  size_t space = std::min({text.find(" /"), text.find(" node:"), text.find(" file://")});
  if (space == kNowhere) space = text.rfind(' ');
  code.name = text.substr(0, space);
  if (space == kNowhere) return true;
  code.file = text.substr(space + 1);
  const std::optional<uint32_t> last = take_last_number(code.file);
  code.line = last ? take_last_number(code.file).value_or(*last) : 0;
  skip(code.file, "file://");
  return true;
}

// "py::work:/app/main.py".
bool describe_python(std::string_view text, ListedCode& code) {
  if (!skip(text, "py::")) return false;
  code.name = text.substr(0, text.find(':'));
  code.file = text.substr(std::min(code.name.size() + 1, text.size()));
  return true;
}

// "long com.example.Main.work(int)".
bool describe_java(std::string_view text, ListedCode& code) {
  const size_t space = text.find(' '), parameters = text.find('(');
  if (!text.ends_with(')') || space > parameters || text.find('.', space) > parameters ||
      text.find_first_of(" :", space + 1) < parameters)
    return false;
  code.name = text.substr(space + 1);
  code.file = "[java]";
  return true;
}

void describe(std::string_view text, ListedCode& code) {
  if (describe_v8(text, code) || describe_python(text, code) || describe_java(text, code)) return;
  code.name = text;
  code.file = "[generated code]";
}

std::optional<uint64_t> take_hex(std::string_view& text) {
  if (!skip(text, "0x")) skip(text, "0X");
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, 16);
  text.remove_prefix(end - text.data());
  if (error != std::errc() || (!text.empty() && kSpaces.find(text[0]) == kNowhere)) return {};
  text = trimmed(text);
  return number;
}

// The fields of a jitdump file, which has the byte order of the machine that wrote it.
class Fields {
 public:
  explicit Fields(std::string_view bytes) : rest_(bytes) {}

  template <typename Number>
  Number take() {
    Number number{};
    failed_ |= rest_.size() < sizeof number;
    if (failed_) return number;
    rest_.copy(reinterpret_cast<char*>(&number), sizeof number);
    rest_.remove_prefix(sizeof number);
    return number;
  }

  std::string_view text() {
    const size_t end = rest_.find('\0');
    failed_ |= end == kNowhere;
    return failed_ ? std::string_view() : std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  bool failed() const { return failed_; }

 private:
  std::string_view rest_;
  bool failed_ = false;
};

class JitDumpReader {
 public:
  explicit JitDumpReader(const TakeCode& take) : take_(take) {}

  // Returns false if it is damaged. `code` has its time and its place in the file.
  bool read(uint32_t kind, Fields body, ListedCode code) {
    enum Kind : uint8_t { kLoad, kMove, kDebugInfo };
    if (kind == kDebugInfo) {
      const auto address = body.take<uint64_t>();
      debug_info_.insert_or_assign(address, body);
    } else if (kind == kLoad || kind == kMove) {
      body.take<uint64_t>();  // The ids of the process and the thread.
      body.take<uint64_t>();  // The address, which follows again.
      return kind == kLoad ? load(body, std::move(code)) : move(body, code);
    }
    return !body.failed();
  }

 private:
  bool load(Fields body, ListedCode code) {
    code.start = body.take<uint64_t>();
    code.end = code.start + body.take<uint64_t>();
    body.take<uint64_t>();  // Its serial number.
    const std::string_view name = body.text();
    if (body.failed() || code.end < code.start) return false;
    describe(name, code);
    if (const auto entry = debug_info_.extract(code.start)) add_lines(entry.mapped(), code);
    if (code.start != code.end) take_(loaded_[code.start] = std::move(code));
    return true;
  }

  bool move(Fields body, const ListedCode& event) {
    const auto from = body.take<uint64_t>();
    const auto to = body.take<uint64_t>();
    auto entry = loaded_.extract(from);
    if (body.failed() || !entry) return !body.failed();
    ListedCode& code = entry.mapped();
    if (to + (code.end - code.start) < to) return false;
    take_(
        {.start = code.start, .end = code.end, .time = event.time, .file_offset = event.file_offset, .has_gone = true});
    code.end += to - std::exchange(code.start, to);
    code.time = event.time;
    code.file_offset = event.file_offset;
    take_(loaded_[to] = std::move(code));
    return true;
  }

  // Lines in other files than the function's own are of inlined code, and are left out.
  static void add_lines(Fields entries, ListedCode& code) {
    constexpr uint64_t kAddedByV8 = 0x40;  // For the header of the ELF file that perf would make.
    const uint64_t start = code.start + (code.line != 0 ? kAddedByV8 : 0);
    std::string_view file;
    for (auto count = entries.take<uint64_t>(); count != 0; --count) {
      const uint64_t offset = entries.take<uint64_t>() - start;
      const auto line = entries.take<uint32_t>();
      entries.take<uint32_t>();  // The column.
      if (std::string_view named = entries.text(); named != "\xff") file = (skip(named, "file://"), named);
      if (entries.failed()) break;
      if (code.file.starts_with('[') && !file.empty()) code.file = file;
      if (offset < code.end - code.start) code.lines.emplace_back(offset, file == code.file ? line : 0);
    }
    std::ranges::sort(code.lines);
  }

  const TakeCode& take_;
  std::map<uint64_t, Fields> debug_info_;  // By the address of code that is yet to come.
  std::map<uint64_t, ListedCode> loaded_;
};

}  // namespace

std::string read_perf_map(std::string_view text, const TakeCode& take) {
  const size_t size = text.size();
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) return "is in UTF-16: save it as UTF-8";
  skip(text, "\xef\xbb\xbf");
  size_t number = 0, bad = 0, first_bad = 0;
  for (size_t end = 0; (end = text.find('\n')) != kNowhere;) {
    std::string_view line = trimmed(std::exchange(text, text.substr(end + 1)).substr(0, end));
    ++number;
    if (line.empty()) continue;
    const std::optional<uint64_t> start = take_hex(line), length = take_hex(line);
    if (!start || !length || *start + *length < *start) {
      if (bad++ == 0) first_bad = number;
    } else if (*length != 0) {
      ListedCode code{.start = *start, .end = *start + *length, .file_offset = size - text.size()};
      describe(line, code);
      take(code);
    }
  }
  if (bad != 0)
    return fmt::format("has lines that are not START SIZE NAME in hex: {}, from line {} on", bad, first_bad);
  return trimmed(text).empty() ? "" : "ends in an unfinished line, which was left out";
}

std::string read_jit_dump(std::string_view bytes, const TakeCode& take) {
  constexpr uint32_t kMagic = 0x4a695444;
  constexpr uint64_t kHasCycleCounts = 1;
  constexpr size_t kHeaderSize = 40, kRecordHeaderSize = 16;
  struct Header {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time, flags;
  };
  const auto header = Fields(bytes).take<Header>();
  if (header.magic != kMagic || header.size < kHeaderSize) return "is not a jitdump file";
  JitDumpReader reader(take);
  for (size_t at = header.size; at < bytes.size();) {
    Fields fields(bytes.substr(at));
    const auto kind = fields.take<uint32_t>();
    const auto size = fields.take<uint32_t>();
    const auto time = fields.take<uint64_t>();
    if (fields.failed() || size > bytes.size() - at) return "ends in an unfinished record, which was left out";
    const ListedCode code{.time = (header.flags & kHasCycleCounts) != 0 ? 0 : time, .file_offset = at + size};
    if (size < kRecordHeaderSize ||
        !reader.read(kind, Fields(bytes.substr(at + kRecordHeaderSize, size - kRecordHeaderSize)), code)) {
      return fmt::format("is damaged at byte {}, and was read no further", at);
    }
    at += size;
  }
  return "";
}

}  // namespace strobo::symbols
