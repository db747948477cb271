// A flame graph as a picture, with no script, so that it shows wherever an image does.
#include <fmt/format.h>

#include <algorithm>

#include "export/markup.h"
#include "export/writers.h"
#include "profile/call_tree.h"
#include "profile/quantities.h"
#include "profile/shortening.h"
#include "profile/text.h"

namespace strobo::exports {
namespace {

constexpr double kWidth = 1200;
constexpr double kMargin = 10;
constexpr double kNarrowest = 0.25;
constexpr double kLetterWidth = 6.7;
constexpr int kRowHeight = 17;
constexpr int kHeadingHeight = 52;
constexpr uint32_t kMostRows = 128;
constexpr size_t kLongestTitle = 400;

struct Box {
  uint32_t function;
  uint32_t row;
  uint64_t offset;
  uint64_t weight;
};

struct Layout {
  std::vector<Box> boxes;
  uint32_t rows = 0;
  bool is_too_deep = false;
};

Layout lay_out(const profile::Profile& profile, double scale) {
  const profile::CallTree tree(profile, profile::CallTree::Waits::kAsLeaf);
  profile::WeightedTree weights = tree.weighted();
  weights.sort_children();
  Layout layout;
  std::vector<uint64_t> offsets{0};  // Where the next box goes, in each row down to the walk's.
  weights.walk(
      [&](uint32_t node) {
        const Box box{tree.nodes().frame(node), static_cast<uint32_t>(offsets.size() - 1), offsets.back(),
                      weights.total(node)};
        if (static_cast<double>(box.weight) * scale < kNarrowest) return false;
        layout.is_too_deep |= box.row == kMostRows;
        if (box.row == kMostRows) return false;
        layout.boxes.push_back(box);
        layout.rows = std::max(layout.rows, box.row + 1);
        offsets.back() += box.weight;
        offsets.push_back(box.offset);
        return true;
      },
      [&](uint32_t /*node*/) { offsets.pop_back(); });
  return layout;
}

uint32_t hash_of(std::string_view text) {
  uint32_t hash = 0;
  for (const char letter : text) hash = hash * 31 + static_cast<unsigned char>(letter);
  return hash;
}

// A hue for each module, in the order in which they appear. What is not code is grey.
std::string colour_of(const profile::Function& function, std::vector<std::string_view>& modules) {
  if (function.label != profile::kNone) return "hsl(275,60%,82%)";
  if (function.module.empty() && function.name.starts_with('[')) return "hsl(220,10%,82%)";
  const size_t index = std::ranges::find(modules, function.module) - modules.begin();
  constexpr size_t kMostHues = 64;
  if (index == modules.size() && index < kMostHues) modules.push_back(function.module);
  return fmt::format("hsl({},78%,{}%)", (28 + index * 173) % 360, 68 + hash_of(function.name) % 11);
}

}  // namespace

Notes write_svg(const profile::Profile& profile, const Options& /*options*/, const Sink& sink) {
  const uint64_t total = profile.total();
  const double scale = (kWidth - 2 * kMargin) / static_cast<double>(std::max<uint64_t>(total, 1));
  const Layout layout = lay_out(profile, scale);
  const std::string_view unit = profile.metric_info().unit;
  const uint32_t height = kHeadingHeight + layout.rows * kRowHeight + kMargin;
  std::string text = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-size="11" )"
      R"(font-family="ui-monospace,Menlo,Consolas,monospace" fill="#1b1f27">)"
      "\n"
      R"(<rect width="{0}" height="{1}" rx="6" fill="#fff"/>)"
      "\n"
      R"(<text x="{2}" y="22" font-size="14" font-weight="bold">{3}</text>)"
      "\n"
      R"(<text x="{2}" y="40" fill="#5c6470">{4}: {5}</text>)"
      "\n",
      kWidth, height, kMargin, markup_text(profile::shortened(profile::printable(title_of(profile.recording())), 130)),
      markup_text(profile.metric_info().title()), profile::format_amount(total, unit));

  std::vector<std::string_view> modules;
  for (const Box& box : layout.boxes) {
    const profile::Function& function = profile.functions()[box.function];
    const std::string name = profile::printable(function.name);
    const double x = kMargin + static_cast<double>(box.offset) * scale;
    const double width = static_cast<double>(box.weight) * scale;
    const uint32_t y = height - kMargin - (box.row + 1) * kRowHeight;
    text += fmt::format(
        R"(<g><title>{} ({}, {})</title><rect x="{:.2f}" y="{}" width="{:.2f}" height="{}" rx="2" fill="{}"/>)",
        markup_text(profile::shortened(name, kLongestTitle)), profile::format_amount(box.weight, unit),
        profile::format_share(box.weight, total), x, y, width - std::min(width / 4, 0.75), kRowHeight - 1,
        colour_of(function, modules));
    if (const double letters = (width - 6) / kLetterWidth; letters >= 5) {
      text += fmt::format(R"(<text x="{:.2f}" y="{}">{}</text>)", x + 3, y + 12,
                          markup_text(profile::shortened_function(name, static_cast<size_t>(letters))));
    }
    text += "</g>\n";
    if (text.size() >= kPieceSize) sink(std::exchange(text, {}));
  }
  sink(text + "</svg>\n");
  if (!layout.is_too_deep) return {};
  return {fmt::format("The picture shows the outer {} frames of deeper stacks.", kMostRows)};
}

}  // namespace strobo::exports
