#include "serve/access.h"

#include <fmt/core.h>

#include <random>

#include "platform/tcp_callers.h"
#include "profile/text.h"

namespace strobo::serve {
namespace {

// Any port will do, since a tunnel may have another.
std::string_view name_in(std::string_view host) {
  if (host.starts_with('[')) return host.substr(1, host.find(']') - 1);
  return host.substr(0, host.find(':'));
}

// It takes as long wherever they differ.
bool is_same_secret(std::string_view given, std::string_view secret) {
  size_t difference = given.size() ^ secret.size();
  for (size_t i = 0; i < secret.size(); ++i)
    difference |= static_cast<unsigned char>(secret[i] ^ (i < given.size() ? given[i] : 0));
  return difference == 0;
}

std::string token_in(const httplib::Request& request) {
  constexpr std::string_view kScheme = "bearer ";
  const std::string header = request.get_header_value("Authorization");
  return profile::lower_case(header).starts_with(kScheme) ? header.substr(kScheme.size())
                                                          : request.get_param_value("token");
}

}  // namespace

bool is_loopback_name(std::string_view host) {
  constexpr uint32_t kLoopbackNetwork = 127;
  in_addr address{};
  const bool is_number = inet_pton(AF_INET, std::string(host).c_str(), &address) == 1;
  return is_number ? ntohl(address.s_addr) >> 24 == kLoopbackNetwork
                   : host == "::1" || profile::lower_case(host) == "localhost";
}

std::string random_token() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

std::optional<HttpError> Access::check(const httplib::Request& request) const {
  const std::string host = request.get_header_value("Host");
  if (is_on_loopback && !is_loopback_name(name_in(host))) {
    return HttpError(kForbidden, "the Host header must name this machine's loopback, such as 127.0.0.1");
  }
  const std::string origin = request.get_header_value("Origin");
  const bool needs_origin = request.has_header("Origin") || (request.method != "GET" && request.method != "HEAD");
  if (needs_origin && origin != "http://" + host && origin != "https://" + host) {
    return HttpError(kForbidden, "the Origin header must be this server's");
  }
  if (is_same_secret(token_in(request), token)) return std::nullopt;

  // Collectors send no token. A page on another site could have a browser do the same, but that says where it is from.
  const std::string site = request.get_header_value("Sec-Fetch-Site");
  if (is_on_loopback && request.path.starts_with("/debug/") && (site.empty() || site == "none") &&
      platform::is_own_tcp_caller(request.remote_port, port)) {
    return std::nullopt;
  }
  return HttpError(kUnauthorized,
                   "this needs the server's token: as `Authorization: Bearer TOKEN`, or as ?token=TOKEN");
}

}  // namespace strobo::serve
