// What the process holds, for an audit.
#pragma once

#include <cstdint>
#include <functional>
#include <pine/pine.hpp>

namespace adapter {

// Calls `life` this many times, and measures after each.
pine::Array held_after(std::uint64_t lives, const std::function<void()>& life);

}  // namespace adapter
