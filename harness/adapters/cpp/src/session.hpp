// One job on one engine, through the same calls as the stock runner, pineapple-run.
#pragma once

#include <pine/pine.hpp>

#include "wire.hpp"

namespace adapter {

// Returns the reply.
pine::Object run_job(const Job& job);

}  // namespace adapter
