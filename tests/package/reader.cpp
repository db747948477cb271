// Prints the stacks of a recording.
#include <iostream>
#include <strobo/profile.hpp>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  try {
    strobo::Recording recording = strobo::Recording::from_file(argv[1]);
    strobo::symbolize(recording);
    recording.export_to(std::cout, "folded");
  } catch (const std::exception& error) {
    std::cout << "refused: " << error.what() << '\n';
  }
}
