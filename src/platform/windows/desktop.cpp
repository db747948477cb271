#include "platform/desktop.h"

#include <filesystem>
#include <stdexcept>
#include <system_error>

#include "platform/windows/unicode.h"
// This needs <windows.h> first.
#include <shellapi.h>

namespace strobo::platform {

// It inherits the permissions of the user's profile.
std::string cache_folder() {
  std::filesystem::path cache = wide_variable(L"LOCALAPPDATA");
  if (!cache.is_absolute()) throw std::runtime_error("LOCALAPPDATA is not set");
  std::filesystem::create_directories(cache /= "strobo");
  return to_utf8(cache.native());
}

void open_in_browser(const std::string& path) {
  const std::wstring browser = wide_variable(L"BROWSER");
  const std::wstring page = to_wide(path);
  const std::wstring argument = L'"' + page + L'"';
  SHELLEXECUTEINFOW request{};
  request.cbSize = sizeof request;
  request.fMask = SEE_MASK_NOASYNC | SEE_MASK_FLAG_NO_UI;
  // Whatever else the page's name ends in must not choose a program, or be run itself.
  if (browser.empty()) {
    request.fMask |= SEE_MASK_CLASSNAME;
    request.lpClass = L".html";
  }
  request.lpFile = browser.empty() ? page.c_str() : browser.c_str();
  request.lpParameters = browser.empty() ? nullptr : argument.c_str();
  request.nShow = SW_SHOWNORMAL;
  if (ShellExecuteExW(&request)) return;
  const DWORD error = GetLastError();
  if (browser.empty()) throw std::runtime_error("Windows has no program for web pages, and BROWSER is not set");
  throw std::runtime_error(to_utf8(browser) + (error == ERROR_FILE_NOT_FOUND ? " was not found" : " failed"));
}

}  // namespace strobo::platform
