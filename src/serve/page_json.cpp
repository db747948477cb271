#include "serve/page_json.h"

#include "export/renumbering.h"
#include "profile/call_tree.h"
#include "profile/caveats.h"
#include "profile/command_line.h"
#include "profile/text.h"

namespace strobo::serve {

void write_programs(exports::JsonStream& json, const std::vector<remote::Program>& programs) {
  json.objects("programs", programs, [&](const remote::Program& program) {
    const bool answers = program.trouble.empty();
    json.field("id", program.id);
    json.field("user", program.user);
    std::string_view command = answers ? program.status().command : "";
    // A program may have put all its words in the first. On Windows, a space is more likely part of a folder's name.
    const std::string_view ends("\0 ", profile::is_windows_path(command.substr(0, command.find('\0'))) ? 1 : 2);
    command.remove_prefix(profile::folder_part(command.substr(0, command.find_first_of(ends))).size());
    json.field("command", answers ? profile::command_line(command) : program.trouble);
    json.field("phase", answers ? remote::phase_name(program.status()) : "unknown");
    json.field("canTrace", answers && remote::can_trace(program));
  });
}

void write_flame(exports::JsonStream& json, const profile::Profile& profile) {
  constexpr uint64_t kNarrowestPart = 4000;
  const profile::Recording& recording = profile.recording();
  json.field("metric", profile.metric_info().name);
  json.field("unit", profile.metric_info().unit);
  json.field("span", recording.duration_ns());
  json.objects("metrics", recording.present_metrics(), [&](profile::Metric metric) {
    json.field("name", recording.info(metric).name);
    json.field("title", recording.info(metric).title());
  });
  json.column("caveats", profile::caveats_of(profile), std::identity());

  const profile::CallTree calls(profile, profile::CallTree::Waits::kAsLeaf);
  const profile::WeightedTree weights = calls.weighted();
  const profile::StackTree& tree = calls.nodes();
  exports::Renumbering nodes(tree.size()), functions(profile.functions().size());
  for (uint32_t node = 0; node < tree.size(); ++node) {
    if (node == 0 || weights.total(node) > profile.total() / kNarrowestPart) nodes(node);
  }
  json.objects("nodes", nodes.used(), [&](uint32_t node) {
    json.field("parent", nodes.find(tree.parent(node)));
    json.field("fn", node == 0 ? -1 : static_cast<int64_t>(functions(tree.frame(node))));
    json.field("total", weights.total(node));
    json.field("self", weights.self(node));
  });
  json.objects("functions", functions.used(), [&](uint32_t function) {
    json.field("name", profile.functions()[function].name);
    json.field("module", profile.functions()[function].module);
  });
}

}  // namespace strobo::serve
