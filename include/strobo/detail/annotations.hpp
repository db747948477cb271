// Annotations, and the features that gate them. Include <strobo/strobo.hpp>, not this file.
#pragma once

#include <strobo/strobo.h>
#include <strobo/detail/basics.hpp>

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace strobo {

namespace detail {

// A macro, since a compiler that does not optimise still drops what follows a plain `false`.
#ifdef STROBO_DISABLE
#define STROBO_IS_ACTIVE false
#else
#define STROBO_IS_ACTIVE (strobo_is_active() != 0)
#endif

// A C string or anything like a std::string_view. The length of the former is taken only when it is needed.
template <typename Text>
concept IsText = requires(const Text& text) { strobo_inline_text(text); };

class Scoped {
 public:
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;

 protected:
  Scoped() = default;
  ~Scoped() = default;
  [[gnu::always_inline]] strobo_scope* scope() { return &scope_; }

#ifdef STROBO_DISABLE
  void end() {}
  void end_span() {}
#else
  [[gnu::always_inline]] void end() { strobo_inline_end(&scope_); }
  [[gnu::always_inline]] void end_span() { strobo_inline_end_span(&scope_); }
#endif

 private:
  strobo_scope scope_{};
};

}  // namespace detail

// One that is built in, or else the program's own.
class Feature {
 public:
  explicit Feature(const std::string& name) : status_(Status::of(strobo_feature_define, name.c_str(), &id_)) {}
  const Status& status() const { return status_; }
  bool is_active() const { return STROBO_IS_ACTIVE && id_ != 0 && strobo_feature_is_active(id_) != 0; }

 private:
  strobo_feature id_ = 0;
  Status status_;
};

inline std::vector<std::string> features() {
  std::vector<std::string> names;
  while (const char* name = strobo_feature_at(names.size(), nullptr)) names.emplace_back(name);
  return names;
}

// STROBO_STATE_NONE if it cannot be added; strobo_state_define says why.
inline strobo_state define_state(const std::string& name) {
  strobo_state state = STROBO_STATE_NONE;
  strobo_state_define(name.c_str(), &state, nullptr);
  return state;
}

class Label : detail::Scoped {
 public:
  template <detail::IsText Name, detail::IsText Category = std::string_view, detail::IsText Text = std::string_view>
  [[gnu::always_inline]] explicit Label(const Name& name, const Category& category = {}, const Text& text = {}) {
    if (STROBO_IS_ACTIVE) strobo_inline_label(scope(), STROBO_FIRST_THREE(name, category, text, ), 0, 0);
  }
  [[gnu::always_inline]] ~Label() { end(); }
};

class Tag : detail::Scoped {
 public:
  [[gnu::always_inline]] Tag(const detail::IsText auto& key, const detail::IsText auto& value) {
    if (STROBO_IS_ACTIVE) strobo_inline_tag(scope(), STROBO_TEXT(key), STROBO_TEXT(value));
  }
  [[gnu::always_inline]] ~Tag() { end(); }
};

class State : detail::Scoped {
 public:
  [[gnu::always_inline]] explicit State(strobo_state state) {
    if (STROBO_IS_ACTIVE) strobo_inline_state(scope(), state);
  }
  [[gnu::always_inline]] ~State() { end(); }
};

class Event : detail::Scoped {
 public:
  [[gnu::always_inline]] explicit Event(Time queued = {}) {
    if (STROBO_IS_ACTIVE) strobo_event_begin(scope(), detail::ns_of(queued));
  }
  [[gnu::always_inline]] ~Event() { end(); }
};

struct Bytes {
  int64_t count;
};

// It points to its texts.
struct Field : strobo_field {
  template <std::integral Number>
  Field(std::string_view key, Number value)
      : Field(key, std::same_as<Number, bool> ? STROBO_FIELD_FLAG : STROBO_FIELD_INTEGER, static_cast<int64_t>(value)) {
  }
  Field(std::string_view key, Duration value) : Field(key, STROBO_FIELD_DURATION, value.count()) {}
  Field(std::string_view key, Bytes value) : Field(key, STROBO_FIELD_BYTES, value.count) {}
  Field(std::string_view key, std::floating_point auto value) : Field(key, STROBO_FIELD_REAL, 0) { real = value; }
  Field(std::string_view key, std::string_view value) : Field(key, STROBO_FIELD_TEXT, 0) { text = STROBO_TEXT(value); }

 private:
  Field(std::string_view key, strobo_field_type kind, int64_t value)
      : strobo_field{STROBO_TEXT(key), kind, value, 0, {}} {}
};

// Empty while no profiler runs.
class Backtrace {
 public:
  Backtrace() = default;
  [[gnu::always_inline]] static Backtrace take() {
    Backtrace backtrace;
#ifndef STROBO_DISABLE
    if (STROBO_IS_ACTIVE) backtrace.handle_ = {strobo_backtrace_take(), strobo_backtrace_free};
#endif
    return backtrace;
  }
  const strobo_backtrace* handle() const { return handle_.get(); }

 private:
  std::unique_ptr<strobo_backtrace, void (*)(strobo_backtrace*)> handle_{nullptr, nullptr};
};

struct MarkerDetails {
  std::string_view category{};
  std::initializer_list<Field> fields{};
  Time start{};  // If given, the marker is a span from then.
  Time end{};
  bool with_stack = false;
  const Backtrace* backtrace = nullptr;
};

namespace detail {

inline strobo_marker_details raw_details(const MarkerDetails& details) {
  static_assert(sizeof(Field) == sizeof(strobo_field));
  return {sizeof(strobo_marker_details), STROBO_TEXT(details.category),
          details.fields.begin(),        details.fields.size(),
          ns_of(details.start),          ns_of(details.end),
          details.with_stack ? 1 : 0,    details.backtrace != nullptr ? details.backtrace->handle() : nullptr};
}

}  // namespace detail

[[gnu::always_inline]] inline void mark(const detail::IsText auto& name) {
  if (STROBO_IS_ACTIVE) strobo_marker(STROBO_TEXT(name), nullptr);
}

[[gnu::always_inline]] inline void mark(const detail::IsText auto& name, const MarkerDetails& details) {
  if (STROBO_IS_ACTIVE) {
    const strobo_marker_details raw = detail::raw_details(details);
    strobo_marker(STROBO_TEXT(name), &raw);
  }
}

[[gnu::always_inline]] inline void counter(const detail::IsText auto& name, double value) {
  if (STROBO_IS_ACTIVE) strobo_counter(STROBO_TEXT(name), value);
}

// Goes into the queue with a piece of work.
class Task {
 public:
  [[gnu::always_inline]] static Task post(const detail::IsText auto& name) {
    Task task;
    if (STROBO_IS_ACTIVE) strobo_task_post(&task.raw_, STROBO_TEXT(name));
    return task;
  }

 private:
  friend class Span;
  strobo_task raw_{};
};

struct FrameNumber {
  uint64_t number;
};

// An interval on the thread's timeline: a plain one, a frame, or the run of a task.
class Span : detail::Scoped {
 public:
  [[gnu::always_inline]] explicit Span(const detail::IsText auto& name) {
    if (STROBO_IS_ACTIVE) strobo_span_begin(scope(), STROBO_TEXT(name));
  }
  [[gnu::always_inline]] explicit Span(FrameNumber frame) {
    if (STROBO_IS_ACTIVE) strobo_frame_begin(scope(), frame.number);
  }
  [[gnu::always_inline]] Span(const detail::IsText auto& name, const Task& task) {
    if (STROBO_IS_ACTIVE) strobo_task_begin(scope(), &task.raw_, STROBO_TEXT(name));
  }
  [[gnu::always_inline]] ~Span() { end_span(); }

  // Ends it now, with a category, fields or a stack.
  [[gnu::always_inline]] void finish([[maybe_unused]] const MarkerDetails& details = {}) {
#ifndef STROBO_DISABLE
    if (scope()->stack == nullptr) return;
    const strobo_marker_details raw = detail::raw_details(details);
    strobo_span_end(scope(), &raw);
#endif
  }
};

class Track {
 public:
  explicit Track(const std::string& name, double ticks_per_second = 0) {
    strobo_track* track = nullptr;
    status_ = Status::of(strobo_track_create, name.c_str(), ticks_per_second, &track);
    handle_.reset(track);
  }
  const Status& status() const { return status_; }
  void calibrate(uint64_t ticks, Time time = Clock::now()) {
    strobo_track_calibrate(handle_.get(), ticks, detail::ns_of(time));
  }
  void span(const detail::IsText auto& name, uint64_t start_ticks, uint64_t end_ticks) {
    if (STROBO_IS_ACTIVE) strobo_track_span(handle_.get(), STROBO_TEXT(name), start_ticks, end_ticks);
  }

 private:
  Status status_;
  std::unique_ptr<strobo_track, detail::Release<strobo_track_destroy>> handle_;
};

}  // namespace strobo

#undef STROBO_IS_ACTIVE

// As strobo::mark(name, details), but the details are built only while a profiler runs.
#ifndef STROBO_DISABLE
#define STROBO_MARK_WITH(name, ...) (strobo_is_active() ? ::strobo::mark(name, __VA_ARGS__) : (void)0)
#else
#define STROBO_MARK_WITH(name, ...) ((void) noexcept(::strobo::mark(name, __VA_ARGS__)))
#endif
