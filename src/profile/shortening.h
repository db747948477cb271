#pragma once

#include <string>
#include <string_view>

namespace strobo::profile {

// Printable `text` within `width` characters, with its middle left out if need be.
std::string shortened(std::string_view text, size_t width);

// The same for a function's name, which first loses its anonymous namespaces and then its template arguments.
std::string shortened_function(std::string name, size_t width);

// The number of characters in printable `text`.
size_t text_width(std::string_view text);

}  // namespace strobo::profile
