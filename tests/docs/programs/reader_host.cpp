#include "includes.inc"

int main() {
#include "sample.inc"
}
