// Built twice, so that two DLLs of one size take turns at one address. NAME differs.
extern "C" [[gnu::noipa]] void NAME() {
  for (int step = 0; step < 2'000'000; ++step) asm volatile("");
}

extern "C" [[gnu::noipa]] void CALLER() { NAME(); }

extern "C" __declspec(dllexport) void work() { CALLER(); }
