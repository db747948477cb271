// Who may use the server. docs/control.md gives the rules and their reasons.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "serve/http.h"

namespace strobo::serve {

bool is_loopback_name(std::string_view host);

std::string random_token();

struct Access {
  std::string token;
  bool is_on_loopback;
  int port;

  // Nothing if the request may go on.
  std::optional<HttpError> check(const httplib::Request& request) const;
};

}  // namespace strobo::serve
