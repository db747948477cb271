#include <strobo/strobo.hpp>

#include "includes.inc"

int main() {
#include "sample.inc"
}
