#include "export/page.h"

#include <fmt/core.h>

#include <array>

#include "export/markup.h"
#include "export/web_files.h"
#include "profile/shortening.h"

namespace strobo::exports {
namespace {

// An exported page can load nothing and send nothing, and no script in it can turn text into markup.
constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none';{} script-src 'unsafe-inline' data:;
  style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 8 8'%3E%3Cpath
  fill='%23f2762e' d='M0 0h8v2H0zm0 3h5v2H0zm6 0h2v2H6zM0 6h3v2H0z'/%3E%3C/svg%3E">
)";

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  for (size_t in = 0, out = 0; in < bytes.size(); in += 3, out += 4) {
    const size_t count = std::min<size_t>(3, bytes.size() - in);
    uint32_t group = 0;
    for (size_t i = 0; i < count; ++i) group |= uint32_t{static_cast<unsigned char>(bytes[in + i])} << (16 - 8 * i);
    for (size_t i = 0; i <= count; ++i) text[out + i] = kDigits[group >> (18 - 6 * i) & 63];
  }
  return text;
}

}  // namespace

PageWriter::PageWriter(std::string_view title, std::string_view entry, const Sink& sink, Reach reach)
    : sink_(sink), encode_([this](std::string_view bytes) {
        unsent_ += bytes;
        const size_t whole = unsent_.size() / 3 * 3;
        sink_(base64(std::string_view(unsent_).substr(0, whole)));
        unsent_.erase(0, whole);
      }) {
  std::string styles;
  std::string imports;
  for (const auto& [name, content] : web_files()) {
    if (name.ends_with(".css")) {
      styles += content;
    } else {
      imports += fmt::format("{}\n\"strobo/{}\": \"data:text/javascript;base64,{}\"", imports.empty() ? "" : ",", name,
                             base64(content));
    }
  }
  sink_(
      fmt::format("{}<title>{} - Strobo</title>\n<style>\n{}</style>\n"
                  "<script type=\"importmap\">{{\"imports\": {{{}}}}}</script>\n<script type=\"module\">import "
                  "'strobo/{}';</script>\n"
                  "<body>\n<p class=\"empty\">Loading. This page needs JavaScript.</p>\n<script id=\"payload\" "
                  "type=\"text/plain\">",
                  fmt::format(kHead, reach == Reach::kItsServer ? " connect-src 'self';" : ""),
                  markup_text(profile::shortened(profile::printable(title), 80)), styles, imports, entry));
}

void PageWriter::write_column(std::string_view name, size_t count, size_t size) {
  std::array<uint8_t, 64> head{};
  uint8_t* end = format::put_varint(format::put_varint(format::put_string(head.data(), name), count), size);
  gzip_.write(format::text_of({head.data(), end}));
  gzip_.write(format::text_of({bytes_.data(), size}));
}

void PageWriter::finish(const std::function<void(JsonStream&)>& write_fields) {
  gzip_.write({"\0", 1});
  const Sink compress = [&](std::string_view bytes) { gzip_.write(bytes); };
  JsonStream json(compress);
  json.object([&] { write_fields(json); });
  json.finish();
  gzip_.finish();
  sink_(base64(unsent_) + "</script>\n</body>\n</html>\n");
}

}  // namespace strobo::exports
