#include "remote/record.h"

#include <algorithm>

#include "platform/console.h"
#include "remote/follower.h"
#include "session/destination.h"

namespace strobo::remote {

bool record(const session::Options& options, const Folders& folders, const Program& program, const Settings& settings,
            session::Listener& listener) {
  constexpr int64_t kFlushPeriod = 250 * platform::kMillisecond;
  std::optional<platform::EndRequest> end_request(std::in_place);
  std::optional<Follower> follower;
  session::CodeWatch code_watch;
  session::Destination destination(options, listener, code_watch,
                                   [&](uint32_t pid) { return follower->has_process(pid); });
  const int64_t began = platform::now(), cpu_before = platform::own_cpu_time();
  destination.begin(follower.emplace(folders, program, settings).session());
  const int64_t stop_at = options.duration_ns ? platform::now() + *options.duration_ns : platform::kNever;
  const bool shares_pids = program.socket.pid_space == platform::own_pid_space();

  const auto take = [&](uint32_t process, format::Bytes records) {
    destination.add(process, records, platform::now());
  };
  size_t files_held = 0;
  const auto flush = [&] {
    for (; files_held < follower->files().size(); ++files_held) destination.hold(follower->files()[files_held]->path());
    destination.flush(platform::now());
  };
  bool is_whole = true;
  try {
    while (platform::now() < stop_at && !follower->is_over() && !end_request->has_come()) {
      follower->follow(std::min(stop_at, platform::now() + kFlushPeriod), take, {end_request->handle()});
      if (platform::now() >= stop_at) break;
      if (shares_pids) code_watch.look(destination.definitions().pids(), platform::now());
      flush();
      listener.on_progress(destination.progress(platform::now() - began));
    }
    if (follower->is_over()) listener.on_message("the program has ended, or has stopped listening.");
    destination.stop_at(platform::now());
    const uint64_t end = follower->finish(take);
    destination.end({.time = end, .collector_cpu_ns = static_cast<uint64_t>(platform::own_cpu_time() - cpu_before)});
    flush();
  } catch (const std::runtime_error& error) {
    follower->leave();
    listener.on_message(std::string("recording stopped: ") + error.what());
    is_whole = false;
  }
  if (!settings.threads.empty() && !destination.totals().has_threads) {
    listener.on_message("no thread matched --threads " + settings.threads +
                        ". Record without it to see the threads' names.");
  }
  const session::Saved saved = destination.close(!is_whole);
  end_request.reset();  // Naming can be slow, and Ctrl-C may now cut it short.
  listener.on_saved(saved);
  return is_whole;
}

}  // namespace strobo::remote
