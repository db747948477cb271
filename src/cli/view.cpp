#include "cli/view.h"

#include <fmt/core.h>

#include <chrono>
#include <filesystem>

#include "cli/terminal.h"
#include "platform/desktop.h"

namespace strobo::cli {
namespace {

namespace fs = std::filesystem;

// Each recording has one page there, which is kept for a week.
fs::path page_in_cache(const fs::path& recording) try {
  constexpr std::chrono::days kKeptFor{7};
  const fs::path folder = platform::cache_folder();
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code is_gone;
    const bool is_page = entry.path().extension() == ".html" && entry.path().filename().string().starts_with("view-");
    if (is_page && entry.last_write_time(is_gone) + kKeptFor < fs::file_time_type::clock::now())
      fs::remove(entry, is_gone);
  }
  return folder / fmt::format("view-{:016x}.html", fs::hash_value(fs::absolute(recording).lexically_normal()));
} catch (const std::runtime_error& error) {
  throw std::runtime_error(
      fmt::format("cannot use your cache ({}): say where to write the page with -o", error.what()));
}

}  // namespace

void run_view(const ViewOptions& options) {
  if (options.output == "-") throw UsageError("-o must name a file; for standard output: strobo export --format html");
  const std::string page =
      (options.output.empty() ? page_in_cache(options.input.path) : fs::absolute(options.output)).string();
  run_export({options.input, options.selection, "html", page, options.details});
  print_result(page + '\n');
  if (options.no_open) return;
  try {
    platform::open_in_browser(page);
  } catch (const std::runtime_error& error) {
    say(fmt::format("No browser was opened: {}. The page needs nothing else, so open it on any machine.",
                    error.what()));
  }
}

}  // namespace strobo::cli
