// Serves Pineapple's C++ engine to pine-conform.
#pragma once

namespace adapter {

// Serves every operator that is linked in, until stdin ends. Returns the exit status.
int serve();

}  // namespace adapter
