#include "cli/serve.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "cli/closed_pipes.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "cli/units.h"

namespace strobo::cli {

serve::Address parse_address(const std::string& text) {
  const std::string whole = parse_name(text);
  const size_t colon = whole.rfind(':');
  const std::string port = whole.substr(colon + 1);
  std::string host = colon == std::string::npos ? "" : whole.substr(0, colon);
  const bool has_brackets = host.starts_with('[') && host.ends_with(']');
  if (has_brackets) host = host.substr(1, host.size() - 2);
  if (port.empty() || port.size() > 5 || port.find_first_not_of("0123456789") != std::string::npos ||
      std::stoi(port) > 65535 || host.find_first_of(has_brackets ? "/ " : "/ :") != std::string::npos) {
    throw std::runtime_error(fmt::format("'{}' is not an address such as 6070, 127.0.0.1:6070 or [::1]:6070", whole));
  }
  return {host.empty() ? serve::Address().host : host, std::stoi(port)};
}

std::string read_token(const std::string& path) {
  constexpr size_t kShortest = 16, kLongest = 1024;
  std::string text(2 * kLongest, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad())
    throw std::runtime_error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  text.resize(file.gcount());
  const std::string token = text.size() < kShortest ? "" : parse_name(text);
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("-._~+/=").find(letter) != std::string_view::npos;
  };
  if (token.size() < kShortest || token.size() > kLongest || !std::ranges::all_of(token, is_plain)) {
    throw std::runtime_error(fmt::format(
        "{} must hold one word of 16 to 1,024 letters, digits and -._~+/= in UTF-8, as `openssl rand -hex 16` prints",
        path));
  }
  return token;
}

void run_serve(const ServeOptions& options) {
  if (!options.address.is_loopback() && (!options.allow_remote || !options.token)) {
    throw UsageError(
        fmt::format("{} is beyond this machine's loopback, which needs both --allow-remote and --token-file",
                    options.address.host));
  }
  // A sidecar may start first.
  try {
    if (options.target.id) options.target.find();
  } catch (const remote::NotFound& error) {
    say(std::string("so far, ") + error.what());
  }
  const auto on_ready = [&](const std::string& origin, const std::string& token) {
    try {
      print_result(fmt::format("{}/?token={}\n", origin, options.token ? "TOKEN" : token));
    } catch (const std::runtime_error& error) {  // Passing through the running server, it would abort.
      end_if_output_is_closed(error);
      say(error.what());
      std::_Exit(EXIT_FAILURE);
    }
    say(fmt::format("Open that in a browser{}. Collectors can scrape {}/debug/pprof/profile. Ctrl-C ends this.",
                    options.token ? ", with the token from the file" : "", origin));
  };
  serve::serve({options.address, options.token, options.target.folders(), options.target.id, options.symbol_dirs},
               on_ready);
}

}  // namespace strobo::cli
