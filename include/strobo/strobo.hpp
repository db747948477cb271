// Strobo's C++ interface: inline RAII over strobo.h, which says what each call does. docs/library.md is the manual.
// Nothing here throws, apart from std::bad_alloc. Nor may a callback.
#pragma once

#include <strobo/detail/annotations.hpp>
#include <strobo/detail/control.hpp>
#include <strobo/detail/process.hpp>
#include <strobo/detail/profiler.hpp>
#include <strobo/detail/sampler.hpp>
