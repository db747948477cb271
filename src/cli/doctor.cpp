#include "cli/doctor.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "cli/terminal.h"
#include "cli/text.h"
#include "platform/machine.h"
#include "symbols/symbols.h"

namespace strobo::cli {
namespace {

platform::Finding examine_names() {
  if (!symbols::has_llvm()) {
    return {"Names", "not from ELF or DWARF, since this strobo was built without LLVM",
            "Where those are needed, run `strobo symbolize` from a build with LLVM, on any system."};
  }
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  return {"Names", servers != nullptr && *servers != '\0'
                       ? "from files on this machine, and from the servers in DEBUGINFOD_URLS"
                       : "from files on this machine; set DEBUGINFOD_URLS to fetch the system's debug files"};
}

}  // namespace

void run_doctor() {
  std::vector<platform::Finding> findings = platform::examine_machine();
  findings.push_back(examine_names());
  std::string text;
  for (const platform::Finding& finding : findings) {
    text += fmt::format("{:<9}{:<18}{}\n", finding.remedy.empty() ? "ok" : "limited", finding.topic,
                        printable(finding.state));
    if (!finding.remedy.empty()) text += fmt::format("{:<27}{}\n", "", finding.remedy);
  }
  if (std::ranges::all_of(findings, &std::string::empty, &platform::Finding::remedy)) {
    text += "\nNothing needs changing. Try: strobo record -- COMMAND\n";
  }
  print_result(text);
}

}  // namespace strobo::cli
