#pragma once

#include <cstddef>
#include <string_view>

namespace terrace {

/// Bytes that can still be allocated where kernels run: on the GPU, or on the host within the
/// limits of this process's control groups.
double available_bytes();

/// Throws an Error naming `purpose` unless `bytes` more are available. Linux grants allocations it
/// cannot back and kills the process later, so the allocator's own answer is not enough.
void require_memory(double bytes, std::string_view purpose);

/// Hands the heap's free pages back to the system. Large arrays seldom fit the holes that a setup's
/// temporaries leave, which would add a quarter to the peak.
void return_freed_memory();

/// Extra bytes to allocate so that `use_large_pages` can place a block of this size; often none.
std::size_t large_page_slack(std::size_t bytes);

/// Finds where a block starts in untouched memory that has its slack, and asks for large pages
/// there. They save most of the page faults of a first touch, and then the misses in the page
/// tables.
void* use_large_pages(void* allocation, std::size_t bytes);

}  // namespace terrace
