#include "library/code.h"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

#include "library/markers.h"
#include "library/process.h"
#include "platform/memory.h"
#include "recorder/code_map.h"
#include "recorder/instance.h"
#include "recorder/readers.h"

namespace strobo::library {
namespace {

using recorder::Code;
using recorder::code_map;
using recorder::ScriptFunction;
using recorder::ScriptFunctions;
using unwind::ReportedCode;

constexpr size_t kLongestText = 1024, kMostFunctionBytes = 64 << 20, kBuckets = 1 << 17;
constexpr size_t kMostPositions = 1 << 24, kDeepestInlining = 256, kLargestTables = 1 << 20, kLargestFrame = 1 << 30;

// All under the library's lock.
ScriptFunction** buckets = nullptr;
size_t function_bytes = 0;
Code* retired = nullptr;  // Unlinked, but a walk may still be at them.

size_t bucket_of(const format::Function& function) {
  uint64_t hash = function.line;
  for (const std::string_view text : {function.name, function.file}) {
    for (const char letter : text) hash = (hash ^ static_cast<uint8_t>(letter)) * 0x100000001b3;
  }
  return (hash ^ hash >> 32) % kBuckets;
}

// An object with copies of two arrays after it, to which it points them.
template <typename Object, typename First, typename Second>
Object* make_with(First& first, Second& second) {
  using A = First::value_type;
  using B = Second::value_type;
  void* memory = std::malloc(sizeof(Object) + first.size() * sizeof(A) + second.size() * sizeof(B));
  if (memory == nullptr) return nullptr;
  auto* a = reinterpret_cast<A*>(static_cast<Object*>(memory) + 1);
  auto* b = reinterpret_cast<B*>(std::ranges::copy(first, a).out);
  std::ranges::copy(second, b);
  first = {a, first.size()};
  second = {b, second.size()};
  return new (memory) Object;
}

Code* copy_at(uint64_t start, const Code& model) {
  std::span<const strobo_code_position> positions = model.positions;
  const unwind::Range given = model.unwinding.tables;
  format::Bytes tables(reinterpret_cast<const uint8_t*>(given.start), given.end - given.start);
  auto* code = make_with<Code>(positions, tables);
  if (code == nullptr) return nullptr;
  const auto place = reinterpret_cast<uint64_t>(tables.data());
  code->unwinding = model.unwinding;
  code->unwinding.range = {start, start + (model.unwinding.range.end - model.unwinding.range.start)};
  code->unwinding.tables = {place, place + tables.size()};
  code->function = model.function;
  code->positions = positions;
  code->unwind = model.unwind;
  code->context = model.context;
  return code;
}

// Returns whether any of them had a callback.
bool retire(unwind::Range range) {
  bool had_callback = false;
  for (Code* code = nullptr;
       (code = code_map.first_ending_after(range.start)) != nullptr && code->unwinding.range.start < range.end;) {
    code_map.unlink(*code);
    had_callback |= code->unwind != nullptr;
    code->next_retired = std::exchange(retired, code);
  }
  return had_callback;
}

// `replacement` may be null.
void replace(unwind::Range range, Code* replacement) {
  const bool had_callback = retire(range);
  if (replacement != nullptr) code_map.link(*replacement);
  recorder::Readers& readers = recorder::runtime_readers;
  if (retired == nullptr || !(had_callback ? readers.await_present_ones() : readers.are_none())) return;
  while (retired != nullptr) std::free(std::exchange(retired, retired->next_retired));
}

bool is_idle() { return !has_started() || recorder::core->output.open() == 0; }

strobo_status check_positions(std::span<const strobo_code_position> positions, size_t length, Error error) {
  for (size_t i = 0; i < positions.size(); ++i) {
    const strobo_code_position& at = positions[i];
    const strobo_code_position before = i == 0 ? strobo_code_position{} : positions[i - 1];
    if (at.offset < before.offset || at.offset >= length) {
      return error.invalid("Position ", i, " is out of order, or past the end of the code.");
    }
    if (at.depth != 0 && (i == 0 || at.offset != before.offset || at.depth != before.depth + 1)) {
      return error.invalid("Position ", i, " is inlined, but does not follow its caller's at the same offset.");
    }
    if (at.depth >= kDeepestInlining) return error.invalid("Functions are inlined more than 256 deep.");
  }
  return STROBO_OK;
}

strobo_status read_code(const strobo_code& given, Code& code, Error error) {
  const auto start = reinterpret_cast<uint64_t>(given.start), tables = reinterpret_cast<uint64_t>(given.tables);
  std::underlying_type_t<strobo_unwinding> method = 0;  // A C program can store any number there.
  memcpy(&method, &given.unwinding, sizeof method);
  if (start == 0 || given.length == 0 || given.length > UINT32_MAX || start + given.length < start) {
    return error.invalid("The code must have a start, and from 1 byte to 4 GiB.");
  }
  if (given.position_count > (given.positions != nullptr ? kMostPositions : 0)) {
    return error.invalid("The positions are NULL, or more than 16 Mi.");
  }
  if (method > STROBO_UNWIND_CALLBACK) return error.invalid("The way to unwind the code is not one of the four.");
  code.unwinding = {{start, start + given.length}, static_cast<ReportedCode::Method>(method), given.frame_size};
  if (method == STROBO_UNWIND_FRAME_SIZE && (given.frame_size % 8 != 0 || given.frame_size > kLargestFrame)) {
    return error.invalid("The frame's size must be a multiple of 8, up to 1 GiB.");
  }
  if (method == STROBO_UNWIND_TABLES) {
    if (tables == 0 || given.tables_size > kLargestTables) return error.invalid("The tables are NULL, or over 1 MiB.");
    code.unwinding.tables = {tables, tables + given.tables_size};
  }
  if (method == STROBO_UNWIND_CALLBACK) {
    if (given.unwind == nullptr) return error.invalid("The callback that unwinds is NULL.");
    code.unwind = given.unwind;
    code.context = given.context;
  }
  code.function = given.function;
  code.positions = {given.positions, given.position_count};
  return check_positions(code.positions, given.length, error);
}

}  // namespace

strobo_function define_function(strobo_text name, strobo_text file, uint32_t line) {
  format::Function wanted{0, view_of(name, kLongestText), view_of(file, kLongestText), line};
  ScriptFunctions& all = recorder::script_functions;
  const LibraryLock lock;
  if (buckets == nullptr) {
    buckets =
        static_cast<ScriptFunction**>(platform::reserve_pages((kBuckets + ScriptFunctions::kMost) * sizeof(void*)));
    if (buckets == nullptr) return 0;
    all.by_key = buckets + kBuckets;
  }
  ScriptFunction*& first = buckets[bucket_of(wanted)];
  for (const ScriptFunction* each = first; each != nullptr; each = each->next_in_bucket) {
    const format::Function& known = each->record;
    if (known.line == line && known.name == wanted.name && known.file == wanted.file) return known.key;
  }
  wanted.key = all.count.load() + 1;
  function_bytes += wanted.name.size() + wanted.file.size();
  if (wanted.key == ScriptFunctions::kMost || function_bytes > kMostFunctionBytes) return 0;
  auto* function = make_with<ScriptFunction>(wanted.name, wanted.file);
  if (function == nullptr) return 0;
  function->record = wanted;
  function->next_in_bucket = first;
  function->earlier = std::exchange(all.latest, function);
  all.by_key[wanted.key] = function;
  all.count.store(wanted.key, std::memory_order_release);
  first = function;  // Last, in case another thread forks now.
  return wanted.key;
}

strobo_status create_code(const strobo_code* given, strobo_error* raw_error) {
  const Error error(raw_error);
  Code model;
  if (const strobo_status status = error.check_size(given, "strobo_code")) return status;
  if (const strobo_status status = read_code(*given, model, error)) return status;
  if (is_idle()) return STROBO_OK;
  const LibraryLock lock;
  Code* code = copy_at(model.unwinding.range.start, model);
  replace(model.unwinding.range, code);
  return code != nullptr ? STROBO_OK : error.no_memory();
}

void move_code(const void* from, const void* to) {
  if (code_map.is_empty()) return;
  const LibraryLock lock;
  const auto start = reinterpret_cast<uint64_t>(to);
  const Code* old = code_map.find(reinterpret_cast<uint64_t>(from));
  if (old == nullptr || old->unwinding.range.start != reinterpret_cast<uint64_t>(from)) return;
  const unwind::Range range = old->unwinding.range;
  Code* code = copy_at(start, *old);
  retire(range);
  replace({start, start + (range.end - range.start)}, code);
}

void remove_code(const void* start, size_t length) {
  if (code_map.is_empty()) return;
  const LibraryLock lock;
  const auto from = reinterpret_cast<uint64_t>(start);
  replace({from, from + std::min<uint64_t>(length, ~from)}, nullptr);
}

void forget_code_if_idle() {
  if (is_idle()) remove_code(nullptr, SIZE_MAX);
}

}  // namespace strobo::library
