#include "cli/top.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <tuple>

#include "cli/table.h"
#include "cli/text.h"
#include "cli/units.h"
#include "platform/console.h"
#include "profile/caveats.h"
#include "profile/tables.h"
#include "remote/follower.h"
#include "remote/snapshots.h"
#include "remote/tape.h"

namespace strobo::cli {
namespace {

using profile::Metric;

struct View {
  Metric metric = Metric::kCpu;
  bool by_total = false;
  size_t rows = 40;
};

template <typename Item>
std::span<const Item> first(const std::vector<Item>& items, size_t count) {
  return std::span(items).first(std::min(items.size(), count));
}

std::string thread_table(const profile::Profile& profile, size_t rows, const Style& style) {
  const profile::Recording& recording = profile.recording();
  const std::vector<profile::TimeSplit> threads = thread_times(profile);
  Table table({{"CPU"}, {"Runnable"}, {"Blocked"}, {"Process"}, {"Id"}, {"Thread", Table::Kind::kText}});
  for (const profile::TimeSplit& time : first(threads, rows)) {
    const profile::Thread& thread = recording.threads[time.index];
    // Of the thread's own time, since the latest waits have not been written yet.
    table.add_row({format_share(time.running_ns, std::max(recording.duration_ns(), time.wall_ns)),
                   format_duration(time.runnable_ns), format_duration(time.blocked_ns),
                   std::to_string(recording.processes[thread.process].pid), std::to_string(thread.tid),
                   std::string(thread.name)});
  }
  return table.render(style);
}

std::string function_table(const profile::Profile& profile, const View& view, size_t rows, const Style& style) {
  std::vector<profile::FunctionCost> costs = function_costs(profile);
  if (view.by_total) {
    // Equal rows go by name, so that they keep their places from one view to the next.
    std::ranges::sort(costs, {}, [&](const profile::FunctionCost& cost) {
      return std::tuple(~cost.total, ~cost.self, profile.functions()[cost.function].name, cost.function);
    });
  } else {
    std::erase_if(costs, [](const profile::FunctionCost& cost) { return cost.self == 0; });
  }
  Table table({{"Self"}, {"Total"}, {"Module", Table::Kind::kText}, {"Function", Table::Kind::kFunction}});
  for (const profile::FunctionCost& cost : first(costs, rows)) {
    const profile::Function& function = profile.functions()[cost.function];
    table.add_row({format_share(cost.self, profile.total()), format_share(cost.total, profile.total()),
                   std::string(function.module), std::string(function.name)});
  }
  return costs.empty() ? "No thread has run. For where they wait, press w.\n" : table.render(style);
}

std::string render(const profile::Recording& recording, const std::string& title, const View& view, bool has_keys) {
  const Style style = Style::of(stdout);
  const auto line = [&](const std::string& text) { return shortened(printable(text), style.width); };
  const profile::Profile profile(recording, view.metric);
  std::string text = style.bold(line(title)) + '\n' +
                     line(fmt::format("{} of {} in the last {}, by {}", format_duration(profile.total()),
                                      profile.metric_info().title(), format_duration(recording.duration_ns()),
                                      view.by_total ? "total" : "self")) +
                     '\n';
  if (has_keys) text += style.dim(line("q quit   w CPU or wall time   s self or total")) + '\n';
  const std::vector<std::string> caveats = caveats_of(profile);
  for (const std::string& caveat : first(caveats, 2)) text += line(caveat) + '\n';
  text += '\n' + thread_table(profile, std::max<size_t>(view.rows / 5, 1), style) + '\n';
  const size_t used = std::ranges::count(text, '\n') + 1;
  return text + function_table(profile, view, std::max(view.rows, used + 1) - used, style);
}

}  // namespace

// Naming a large program can take longer than the program waits for a reader, so it is on another thread.
void run_top(const TopOptions& options) {
  platform::EndRequest end_request;
  const remote::Program program = options.target.find();
  const std::string title = fmt::format("Process {}: {}", program.id, command_line(program.status().command));
  remote::Follower follower(options.target.folders(), program, options.sampling.settings());
  remote::Tape tape(follower.session(), options.window_ns);
  remote::Snapshots snapshots(options.symbol_dirs);
  std::future<profile::Recording> reading;
  std::optional<profile::Recording> recording;
  std::optional<platform::FullScreen> screen;
  if (can_redraw(stdout)) screen.emplace().draw(printable(title) + "\nWaiting for the first samples.");

  View view;
  int64_t next_view = platform::now() + platform::kSecond;
  for (uint64_t shown = 0; shown < options.count && !end_request.has_come() && !follower.is_over();) {
    const int64_t deadline = reading.valid() ? platform::now() + 20 * platform::kMillisecond : next_view;
    follower.follow(deadline, [&](uint32_t process, format::Bytes records) { tape.add(process, records); },
                    {end_request.handle(), screen ? screen->handle() : -1});
    tape.let_go(follower.reached(), [&](uint32_t pid) { return follower.has_process(pid); });
    if (!reading.valid() && platform::now() >= next_view) {
      next_view = platform::now() + platform::kSecond;
      reading =
          std::async(std::launch::async, [&, bytes = tape.recording(follower.reached()),
                                          files = follower.files()]() mutable { return snapshots.read(bytes, files); });
    }
    const bool is_new = reading.valid() && reading.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    if (is_new) recording = reading.get();
    shown += is_new ? 1 : 0;
    const std::optional<char> key = screen ? screen->take_key() : std::nullopt;
    if (key == 'q') break;
    if (key == 'w') view.metric = view.metric == Metric::kCpu ? Metric::kWall : Metric::kCpu;
    if (key == 's') view.by_total = !view.by_total;
    if (!recording || (!is_new && !key)) continue;
    const bool is_silent = platform::now() - follower.reached() > 2 * platform::kSecond;
    const std::string heading = (is_silent ? "Not answering. " : "") + title;
    if (screen) {
      view.rows = screen->rows();
      screen->draw(render(*recording, heading, view, true));
    } else {
      print_result(render(*recording, heading, view, false) + '\n');
    }
  }
  const bool has_ended = follower.is_over();
  follower.leave();
  screen.reset();
  if (has_ended) say("the program has ended, or has stopped listening.");
}

}  // namespace strobo::cli
