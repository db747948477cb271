#pragma once

#include <string_view>
#include <vector>

namespace strobo::exports {

struct WebFile {
  std::string_view name;
  std::string_view content;
};

// The modules and style sheets in web/. The build generates this function.
std::vector<WebFile> web_files();

}  // namespace strobo::exports
