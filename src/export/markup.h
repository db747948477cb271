#pragma once

#include <string>
#include <string_view>

#include "profile/text.h"

namespace strobo::exports {

// Any bytes as the content of an HTML or XML element.
inline std::string markup_text(std::string_view bytes) {
  std::string text;
  for (const char letter : profile::printable(bytes)) {
    if (letter == '<' || letter == '>' || letter == '&') {
      text += "&#" + std::to_string(letter) + ';';
    } else {
      text += letter;
    }
    // XML forbids U+FFFE and U+FFFF, even as references.
    if (text.ends_with("\xef\xbf\xbe") || text.ends_with("\xef\xbf\xbf")) text.back() = '\xbd';
  }
  return text;
}

}  // namespace strobo::exports
