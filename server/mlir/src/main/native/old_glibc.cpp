// What LLVM's archives and libstdc++ take from a newer glibc than the oldest that Kiln runs on, 2.34.
#include <cstdint>
#include <cstdlib>
#include <sys/random.h>

// From glibc 2.36.
extern "C" uint32_t arc4random() noexcept {
  uint32_t bits;
  if (getrandom(&bits, sizeof bits, 0) != sizeof bits)
    abort();
  return bits;
}
