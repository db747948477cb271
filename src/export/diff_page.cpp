// web/diff.js describes the data.
#include "export/diff_page.h"

#include "export/page.h"
#include "export/renumbering.h"

namespace strobo::exports {
namespace {

using profile::Change;

constexpr double kNarrowestShare = 1e-4;

void write_change(JsonStream& json, const Change& change) {
  json.field("before", change.before);
  json.field("after", change.after);
  json.field("margin", change.plain.margin);
  json.field("relative", change.relative.value);
  json.field("relativeMargin", change.relative.margin);
  json.field("certain", change.certain());
}

}  // namespace

void write_diff_page(const profile::Difference& difference, const Sink& sink) {
  const auto size_of = [](const Change& change) { return change.before + change.after; };
  Renumbering nodes(difference.tree.size());
  for (uint32_t node = 0; node < difference.tree.size(); ++node) {
    const bool has_parent = node == 0 || nodes.find(difference.tree.parent(node)) != profile::kNone;
    if (has_parent && size_of(difference.nodes[node]) >= kNarrowestShare * size_of(difference.whole)) nodes(node);
  }
  PageWriter("Before and after", "diff.js", sink).finish([&](JsonStream& json) {
    json.field("title", difference.title);
    json.field("unit", difference.unit);
    json.field("hasRest", difference.has_rest);
    json.column("before", difference.before_files, std::identity());
    json.column("after", difference.after_files, std::identity());
    json.column("summary", summary_of(difference), std::identity());
    json.column("caveats", difference.caveats, std::identity());
    json.column("ranking", ranked(difference, &profile::FunctionChange::self), std::identity());
    json.objects("functions", difference.functions, [&](const profile::FunctionChange& function) {
      json.field("name", function.name);
      json.field("module", function.module);
      write_change(json, function.self);
    });
    json.objects("nodes", nodes.used(), [&](uint32_t node) {
      json.field("parent", nodes.find(difference.tree.parent(node)));
      json.field("fn", difference.tree.frame(node));
      write_change(json, difference.nodes[node]);
    });
  });
}

}  // namespace strobo::exports
