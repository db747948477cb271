#include "library/environment.h"

#include <algorithm>
#include <cstdlib>

#include "library/control.h"
#include "library/profiler.h"
#include "platform/hosting.h"
#include "platform/own_handler.h"
#include "recorder/instance.h"

namespace strobo::library {
namespace {

using Path = std::array<char, platform::kMaxPathSize>;

// Written once, before the exit handler is registered.
struct Launched {
  Profiler* profiler = nullptr;
  uint32_t pid = 0;
  int64_t unix_time = 0;
  Path output{};
};
constinit Launched launched;

bool is_spelt(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, {},
                            [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter; });
}

struct Unit {
  std::string_view spellings;  // Between commas.
  double scale;
};

// The C library's own reading of numbers follows the locale.
std::optional<int64_t> parse_quantity(std::string_view text, std::initializer_list<Unit> units) {
  text = trimmed(text);
  double digits = 0, divisor = 0;
  bool has_digit = false;
  for (; !text.empty() && ((text[0] >= '0' && text[0] <= '9') || (text[0] == '.' && divisor == 0));
       text.remove_prefix(1)) {
    divisor = text[0] == '.' ? 1 : divisor * 10;
    if (text[0] != '.') digits = digits * 10 + (text[0] - '0');
    has_digit |= text[0] != '.';
  }
  for (auto [spellings, scale] : units) {
    while (has_digit && !spellings.empty()) {
      const double value = digits * scale / std::max(divisor, 1.0);
      if (is_spelt(trimmed(text), platform::take_until(spellings, ',')) && value < 0x1p62)
        return static_cast<int64_t>(value + 0.5);  // NOLINT(bugprone-incorrect-roundings): positive, and no libm.
    }
  }
  return std::nullopt;
}

// Empty if it is not set.
std::string_view variable(const char* name) {
  const char* value = platform::trusted_variable(name);
  return value != nullptr ? trimmed(value) : "";
}

// With the process's id for each "%p", and from the folder that the program has started in.
strobo_status read_path(const char* name, Path& path, Error error) {
  Path expanded{};
  platform::TextBuffer text(expanded);
  for (std::string_view rest = variable(name); !rest.empty();) {
    const bool is_pid = rest.starts_with("%p");
    is_pid ? text.add(platform::process_id()) : text.add({rest.begin(), rest.begin() + 1});
    rest.remove_prefix(is_pid ? 2 : 1);
  }
  const bool fits = text.view().empty() || platform::make_absolute(expanded.data(), path);
  return fits ? STROBO_OK : error.invalid(name, " is too long.");
}

strobo_status read_options(strobo_profiler_options& options, Error error) {
  if (const std::string_view text = variable("STROBO_INTERVAL"); !text.empty()) {
    const std::optional<int64_t> interval = parse_duration(text);
    if (!interval) return error.invalid("STROBO_INTERVAL is not a duration such as 100us, 0.5ms or 2s: ", text);
    options.interval_ns = *interval;
  }
  if (const std::string_view text = variable("STROBO_RING"); !text.empty()) {
    const std::optional<int64_t> size = parse_size(text);
    if (!size) return error.invalid("STROBO_RING is not a size such as 512k or 32MB: ", text);
    options.ring_bytes = *size;
  }
  if (const std::string_view text = variable("STROBO_MODE"); !text.empty()) {
    constexpr std::array kModes = {"wall", "cpu", "states"};
    const auto* mode = std::ranges::find_if(kModes, [&](const char* name) { return is_spelt(text, name); });
    if (mode == kModes.end()) return error.invalid("STROBO_MODE is not wall, cpu or states: ", text);
    options.mode = static_cast<strobo_mode>(mode - kModes.begin());
  }
  options.threads = platform::trusted_variable("STROBO_THREADS");
  options.features = platform::trusted_variable("STROBO_FEATURES");
  return STROBO_OK;
}

// The program has had no chance to define its own features yet.
strobo_status define_features(std::string_view list, strobo_error* error) {
  while (!list.empty()) {
    std::string_view word = trimmed(platform::take_until(list, ','));
    if (!word.starts_with('+')) continue;
    word.remove_prefix(1);
    std::array<char, 128> name{};
    strobo_feature feature = 0;
    if (const strobo_status status = define_feature(platform::TextBuffer(name).add(word).c_str(), &feature, error))
      return status;
  }
  return STROBO_OK;
}

void save_at_exit() {
  if (launched.pid != platform::process_id()) return;
  strobo_error error{};
  // Another process of this run, with the same variable, may have been here first.
  std::array<char, 32> suffix{};
  platform::move_aside_if_newer(launched.output.data(), launched.unix_time,
                                platform::TextBuffer(suffix).add(".before-").add(launched.pid).c_str());
  if (launched.profiler->finish_at_exit(Error(&error), launched.output.data()) != STROBO_OK)
    platform::complain(error.message);
}

strobo_status launch(strobo_error* raw_error) {
  const Error error(raw_error);
  Path ring_file{};
  strobo_profiler_options options = STROBO_PROFILER_DEFAULTS;
  if (const std::string_view text = variable("STROBO_SIGNAL"); !text.empty()) {
    const strobo_config config = {sizeof config, platform::signal_named(text), 0};
    if (!platform::can_carry_interrupts(config.signal)) {
      return error.invalid("STROBO_SIGNAL is not a signal that Strobo can use, such as SIGPROF or SIGRTMIN+1: ", text);
    }
    if (const strobo_status status = configure(&config, raw_error)) return status;
  }
  if (const strobo_status status = read_path("STROBO_OUTPUT", launched.output, error)) return status;
  if (const strobo_status status = read_path("STROBO_RING_FILE", ring_file, error)) return status;
  if (launched.output[0] == '\0' && ring_file[0] == '\0') return STROBO_OK;
  if (ring_file[0] != '\0') options.ring_file = ring_file.data();
  if (const strobo_status status = read_options(options, error)) return status;
  if (const strobo_status status = define_features(variable("STROBO_FEATURES"), raw_error)) return status;
  strobo_profiler* handle = nullptr;
  if (const strobo_status status = Profiler::create(&options, &handle, raw_error)) return status;
  launched.profiler = static_cast<Profiler*>(handle);
  launched.pid = platform::process_id();
  launched.unix_time = platform::unix_time();
  if (const strobo_status status = launched.profiler->start(error)) return status;
  return platform::at_exit(save_at_exit) ? STROBO_OK : error.no_memory();
}

strobo_status listen(strobo_error* raw_error) {
  const Error error(raw_error);
  const std::string_view text = variable(kControlVariable);
  const auto is_one_of = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return is_spelt(text, word); });
  };
  if (is_one_of({"", "0", "off", "no", "false"})) return STROBO_OK;
  if (is_one_of({"idle", "1", "on", "yes", "true"})) return control_listen(nullptr, raw_error);
  if (!is_spelt(text, "ring")) return error.invalid("STROBO_CONTROL is not idle, ring or off: ", text);
  strobo_profiler_options ring = STROBO_PROFILER_DEFAULTS;
  if (const strobo_status status = read_options(ring, error)) return status;
  if (const strobo_status status = define_features(variable("STROBO_FEATURES"), raw_error)) return status;
  strobo_control_options options = STROBO_CONTROL_DEFAULTS;
  options.recorder = &ring;
  return control_listen(&options, raw_error);
}

}  // namespace

// `strobo run` has checked the folder. Its command's children may still be refused, and must not write to their stderr.
void listen_from_environment() {
  static std::atomic<bool> is_done{false};
  if (is_done.exchange(true)) return;
  watch_forks();
  strobo_error error{};
  const strobo_status status = listen(&error);
  const bool is_quiet = status == STROBO_SYSTEM && has_started() && recorder::core->has_agent();
  if (status != STROBO_OK && !is_quiet) platform::complain(error.message);
}

void start_from_environment() {
  static std::atomic<bool> is_done{false};
  strobo_error error{};
  if (!is_done.exchange(true) && launch(&error) != STROBO_OK) platform::complain(error.message);
  listen_from_environment();
}

std::optional<int64_t> parse_duration(std::string_view text) {
  return parse_quantity(text, {{"ns", 1},
                               {"us,usec,\xc2\xb5s,\xce\xbcs", 1e3},
                               {"ms,msec", 1e6},
                               {"s,sec,secs,second,seconds", 1e9},
                               {"m,min", 60e9}});
}

std::optional<int64_t> parse_size(std::string_view text) {
  return parse_quantity(text, {{",b", 1}, {"k,kb,kib", 0x1p10}, {"m,mb,mib", 0x1p20}, {"g,gb,gib", 0x1p30}});
}

}  // namespace strobo::library
