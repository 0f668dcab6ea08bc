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

/// Asks for large pages under host memory that has not been touched yet.
void advise_large_pages(void* data, std::size_t bytes);

}  // namespace terrace
