#include "cli/doctor.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "cli/text.h"
#include "platform/machine.h"

namespace strobo::cli {

void run_doctor() {
  std::vector<platform::Finding> findings = platform::examine_machine();
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  findings.push_back(
      {"Names", servers != nullptr && *servers != '\0'
                    ? "from files on this machine, and from the servers in DEBUGINFOD_URLS"
                    : "from files on this machine; set DEBUGINFOD_URLS to fetch the system's debug files"});
  for (const platform::Finding& finding : findings) {
    fmt::print("{:<9}{:<18}{}\n", finding.remedy.empty() ? "ok" : "limited", finding.topic, printable(finding.state));
    if (!finding.remedy.empty()) fmt::print("{:<27}{}\n", "", finding.remedy);
  }
  if (std::ranges::all_of(findings, &std::string::empty, &platform::Finding::remedy)) {
    fmt::print("\nNothing needs changing. Try: strobo record -- COMMAND\n");
  }
}

}  // namespace strobo::cli
