#include "platform/known_runtimes.h"

#include "dialect.h"

namespace strobo::platform {
namespace {

// The last word on it holds.
void follow_java_option(std::string_view text, bool& is_set) {
  const size_t at = text.rfind("PreserveFramePointer");
  if (at != std::string_view::npos && at != 0) is_set = text[at - 1] == '+';
}

}  // namespace

void recognise_runtimes(char* const* arguments, char* const* environment) {
  bool java = false;
  if (environment == nullptr) environment = own_environment();
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    const std::string_view entry = *environment;
    if (entry.starts_with("JAVA_TOOL_OPTIONS=") || entry.starts_with("JDK_JAVA_OPTIONS="))
      follow_java_option(entry, java);
  }
  for (; arguments != nullptr && *arguments != nullptr; ++arguments) follow_java_option(*arguments, java);
  generated_code_keeps_frame_pointers =
      (java && (is_defined("JLI_Launch") || is_defined("JNI_CreateJavaVM"))) || is_defined("_ZN2v82V810GetVersionEv");
}

}  // namespace strobo::platform
