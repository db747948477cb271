// SIGNAL-SAFE.
#include "platform/macos/insertion.h"

#include <algorithm>

#include "platform/text_buffer.h"

namespace strobo::platform {
namespace {

std::string_view name_in(std::string_view entry) { return take_until(entry, '='); }

}  // namespace

std::string_view with_agent(std::string_view list, std::string_view agent, std::span<char> memory) {
  TextBuffer out(memory);
  const auto add = [&](std::string_view library) {
    if (!library.empty()) out.add(out.view().empty() ? "" : ":").add(library);
  };
  while (!list.empty()) {
    if (const std::string_view library = take_until(list, ':'); !library.ends_with(kAgentDylib)) add(library);
  }
  add(agent);
  return out.view();
}

ChildEnvironment::ChildEnvironment(char* const* given, std::string_view agent, std::span<char* const> entries)
    : entries_(entries.first(agent.empty() ? 0 : entries.size())), agent_(agent) {
  size_t count = 0;
  for (; given != nullptr && given[count] != nullptr; ++count) {
    if (std::string_view entry = given[count]; take_until(entry, '=') == kInsertionVariable) list_ = entry;
  }
  given_ = {given, count};
  // Another `strobo record` may be starting it.
  for (std::string_view rest = list_; !agent.empty() && !rest.empty();) {
    if (const std::string_view library = take_until(rest, ':'); library.ends_with(kAgentDylib)) agent_ = library;
  }
}

size_t ChildEnvironment::memory_needed() const {
  return most_entries() * sizeof(char*) + kInsertionVariable.size() + list_.size() + agent_.size() + sizeof "=:";
}

char* const* ChildEnvironment::build(void* memory) const {
  auto** const result = static_cast<char**>(memory);
  char** next =
      std::ranges::copy_if(given_, result, [](char* each) { return name_in(each) != kInsertionVariable; }).out;
  for (char* entry : entries_) {
    if (std::ranges::none_of(given_, [&](char* each) { return name_in(each) == name_in(entry); })) *next++ = entry;
  }
  const std::span text = std::span(static_cast<char*>(memory), memory_needed()).subspan(most_entries() * sizeof(char*));
  const size_t prefix = TextBuffer(text).add(kInsertionVariable).add("=").view().size();
  if (!with_agent(list_, agent_, text.subspan(prefix)).empty()) *next++ = text.data();
  *next = nullptr;
  return result;
}

}  // namespace strobo::platform
