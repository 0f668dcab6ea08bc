// The peak resident memory of all ranks.
#pragma once

namespace peers {

/// Hands freed memory back to the system, and starts the peak again from what is in use.
void reset_peak_memory();

/// Summed over the ranks.
double peak_bytes();

}  // namespace peers
