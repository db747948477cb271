/* Has frames and a tag. Its two slow frames are for another tenant. */
#include <strobo/strobo.h>

#include "work.h"

static void hitch(void) { work(40); }

int main(void) {
  for (int frame = 0; frame < 20; ++frame) {
    const int is_slow = frame % 10 == 5;
    STROBO_FRAME(frame);
    STROBO_TAG("tenant", is_slow ? "other" : "acme");
    if (is_slow) hitch();
    work(4);
  }
  return 0;
}
