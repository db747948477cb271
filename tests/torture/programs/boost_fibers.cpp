// Boost.Context switches stacks with no system call and no word to libc.
#include <boost/context/detail/fcontext.hpp>
#include <boost/context/fiber.hpp>
#include <utility>

#include "case.h"

namespace context = boost::context;

namespace {

struct GuardedPage {
  static context::stack_context allocate() { return {.size = kPage, .sp = map_guarded(kPage) + kPage}; }
  static void deallocate(const context::stack_context& stack) {
    unmap_guarded(static_cast<char*>(stack.sp) - kPage, kPage);
  }
};

}  // namespace

extern "C" {

FRAME void boost_leaf(int64_t us) { spin_us(us); }

FRAME void boost_fiber_main(context::detail::transfer_t from) {
  for (;;) {
    boost_leaf(1);
    from = context::detail::jump_fcontext(from.fctx, nullptr);
  }
}

// It switches so often that samples land inside the switch. The bare interface keeps the callers known.
CASE(boost_context_switches) {
  context::detail::fcontext_t fiber =
      context::detail::make_fcontext(GuardedPage::allocate().sp, kPage, boost_fiber_main);
  for (int turn = 0; turn < 100000; ++turn) fiber = context::detail::jump_fcontext(fiber, nullptr).fctx;
  expect_stack_or_cut("boost_fiber_main;boost_leaf");
}

CASE(boost_fibers_on_4_kib) {
  for (int generation = 0; generation < 200; ++generation) {
    context::fiber fiber(std::allocator_arg, GuardedPage(), [](context::fiber&& scheduler) {
      for (int turn = 0; turn < 20; ++turn) {
        boost_leaf(20);
        scheduler = std::move(scheduler).resume();
      }
      return std::move(scheduler);
    });
    while (fiber) fiber = std::move(fiber).resume();
  }
  expect_samples("boost_leaf");
}

}  // extern "C"
