#include "held.hpp"

#include <chrono>
#include <filesystem>
#include <thread>

#ifdef __GLIBC__
#include <malloc.h>

// Null unless the engine was built with jemalloc.
extern "C" [[gnu::weak]] int mallctl(const char*, void*, std::size_t*, void*, std::size_t);
#endif

namespace adapter {
namespace {

using namespace std::chrono_literals;

// How long the threads of closed operators may take to end.
constexpr auto kLingerLimit = 2s;

double entries(const char* folder) {
  std::error_code absent;
  const std::filesystem::directory_iterator first(folder, absent);
  return static_cast<double>(std::distance(first, {}));
}

double threads() { return entries("/proc/self/task"); }

double bytes() {
  std::size_t allocated = 0;
#ifdef __GLIBC__
  if (mallctl) {
    std::uint64_t epoch = 1;
    std::size_t size = sizeof allocated;
    mallctl("thread.tcache.flush", nullptr, nullptr, nullptr, 0);
    mallctl("epoch", nullptr, nullptr, &epoch, sizeof epoch);
    mallctl("stats.allocated", &allocated, &size, nullptr, 0);
  } else {
    const auto heap = mallinfo2();
    allocated = heap.uordblks + heap.hblkhd;
  }
#endif
  return static_cast<double>(allocated);
}

}  // namespace

pine::Array held_after(std::uint64_t lives, const std::function<void()>& life) {
  pine::Array held;
  double first_threads = 0;
  for (std::uint64_t count = 1; count <= lives; ++count) {
    life();
    if (count == 1) first_threads = threads();
    const auto end = std::chrono::steady_clock::now() + kLingerLimit;
    while (count == lives && threads() > first_threads && std::chrono::steady_clock::now() < end) {
      std::this_thread::sleep_for(10ms);
    }
    held.emplace_back(
        pine::Object{{"threads", threads()}, {"bytes", bytes()}, {"files", entries("/dev/fd")}});
  }
  return held;
}

}  // namespace adapter
