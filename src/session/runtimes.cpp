#include "session/runtimes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

namespace strobo::session {
namespace {

namespace fs = std::filesystem;

struct Runtime {
  std::string_view name;
  const char* variable;
  std::string_view options;
  std::string_view users_own;  // In the variable, it shows that the user has chosen.
};

// HotSpot's diagnostic options must be unlocked first, and one before 17 must pass over those that it lacks.
constexpr std::array kRuntimes = {
    Runtime{"node", "NODE_OPTIONS", "--perf-basic-prof --interpreted-frames-native-stack", "--perf"},
    Runtime{"java", "JAVA_TOOL_OPTIONS",
            "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
            "-XX:+PreserveFramePointer",
            "DumpPerfMapAtExit"},
    Runtime{"python", "PYTHONPERFSUPPORT", "1", ""}};

// "python3.13" is "python".
std::vector<std::string> runtime_named(const fs::path& program) {
  std::string name = program.filename().string();
  name.erase(name.find_last_not_of("0123456789.") + 1);
  if (name == "nodejs") name = "node";
  return std::ranges::count(kRuntimes, name, &Runtime::name) != 0 ? std::vector{name} : std::vector<std::string>();
}

}  // namespace

std::vector<std::string> runtime_names() {
  std::vector<std::string> names;
  names.reserve(kRuntimes.size());
  for (const Runtime& runtime : kRuntimes) names.emplace_back(runtime.name);
  return names;
}

std::vector<std::string> runtimes_of(const std::string& path) {
  std::vector<std::string> found = runtime_named(path);
  std::array<char, 256> start{};
  std::ifstream(path).getline(start.data(), start.size());
  if (!std::string_view(start.data()).starts_with("#!")) return found;
  std::istringstream words(start.data() + 2);
  for (std::string word; found.empty() && words >> word;) found = runtime_named(word);
  return found;
}

RuntimeSetup::RuntimeSetup(const std::vector<std::string>& runtimes) {
  for (const Runtime& runtime : kRuntimes) {
    const char* given = std::getenv(runtime.variable);
    const std::string before = given != nullptr ? given : "";
    if (!before.empty() && before.find(runtime.users_own) != std::string::npos) {
      user_wants_files_ = true;
    } else if (std::ranges::count(runtimes, runtime.name) != 0) {
      variables_.push_back({runtime.variable, std::string(runtime.options) + (before.empty() ? "" : " " + before)});
    }
  }
}

// V8 also opens a log, which it leaves all but empty, wherever it is started.
void RuntimeSetup::clean_up(const std::vector<uint32_t>& pids, const profile::CodeFilesByPid& seen) const {
  if (variables_.empty() || user_wants_files_) return;
  std::error_code ignored;
  std::set<std::string> folders = {"."}, log_endings;
  for (const uint32_t pid : pids) {
    if (!fs::remove(profile::perf_map_path(pid), ignored)) continue;
    log_endings.insert(fmt::format("-{}-v8.log", pid));
    if (seen.contains(pid)) folders.insert(seen.at(pid).folder);
  }
  if (log_endings.empty()) return;
  for (const std::string& folder : folders) {
    for (const fs::path& path : fs::directory_iterator(folder, ignored)) {
      const std::string name = path.filename().string();
      const size_t ending = name.find('-', std::string_view("isolate-").size());
      if (name.starts_with("isolate-0x") && ending != std::string::npos && log_endings.contains(name.substr(ending))) {
        fs::remove(path, ignored);
      }
    }
  }
}

}  // namespace strobo::session
