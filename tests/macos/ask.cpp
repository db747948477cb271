// Prints what the readers of platform/macos make of the standard input, for readers_test.py.
//
//   macos_ask image | kind PROCESSOR | call PROCESSOR
//   macos_ask environment AGENT [ENTRY...]    The input is the given environment, an entry a line.
#include <algorithm>
#include <array>
#include <iostream>
#include <iterator>
#include <string>
#include <vector>

#include "macos/bytes.h"
#include "platform/macos/insertion.h"
#include "platform/macos/protection.h"
#include "platform/macos/system_calls.h"

namespace strobo::platform {
namespace {

void print_image(std::string_view file) {
  const std::optional<MachoImage> image = read_macho(bytes_of(file));
  if (!image) return;
  for (const MachoImage::Extent& extent : {image->text, image->unwind_info, image->eh_frame}) {
    std::cout << extent.start << ' ' << extent.size << ' ';
  }
  for (const char byte : image->uuid) std::cout << +static_cast<uint8_t>(byte) << ' ';
  std::cout << image->uuid_at;
}

void print_kind(std::string_view file, bool is_arm64) {
  constexpr std::array kNames = {"missing",    "not executable", "loads agent", "static",
                                 "privileged", "foreign",        "system's",    "hardened"};
  const ProgramKind kind = inspect_macho_file(bytes_of(file), is_arm64 ? MachoImage::kArm64 : MachoImage::kAmd64);
  std::cout << kNames.at(static_cast<size_t>(kind));
}

void print_call(std::string_view code, bool is_arm64) {
  CodeBefore last{};
  std::ranges::copy(code.substr(code.size() - last.size()), last.begin());
  const std::optional<SystemCall> call = is_arm64 ? arm64_call_in(last) : x86_64_call_in(last);
  if (call) std::cout << call->name.data() << (call->only_waits ? ", which only waits" : "");
}

// The memory has a guard after it.
void print_environment(std::string lines, const char* agent, std::span<char* const> entries) {
  std::vector<char*> given;
  for (size_t start = 0, end = 0; (end = lines.find('\n', start)) != std::string::npos; start = end + 1) {
    lines[end] = '\0';
    given.push_back(&lines[start]);
  }
  given.push_back(nullptr);
  const ChildEnvironment environment(lines.empty() ? nullptr : given.data(), agent, entries);
  std::vector<char> memory(environment.memory_needed() + 1, '!');
  for (char* const* entry = environment.build(memory.data()); *entry != nullptr; ++entry) std::cout << *entry << '\n';
  if (memory.back() != '!') std::cout << "overrun\n";
}

}  // namespace
}  // namespace strobo::platform

int main(int count, char** arguments) try {
  namespace platform = strobo::platform;
  const std::string input(std::istreambuf_iterator<char>(std::cin), {});
  const std::vector<std::string_view> words(arguments + 1, arguments + count);
  if (words.at(0) == "image") platform::print_image(input);
  if (words[0] == "kind") platform::print_kind(input, words.at(1) == "arm64");
  if (words[0] == "call") platform::print_call(input, words.at(1) == "arm64");
  if (words[0] == "environment" && count > 2)
    platform::print_environment(input, arguments[2], {arguments + 3, arguments + count});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
