// In place of kernels/memory.cpp: a machine with little memory, so that an allocation which no
// check has allowed passes the fuzzer's limit. No block has slack that could hide an overrun.

#include <terrace/kernels/error.hpp>
#include <terrace/kernels/memory.hpp>

namespace terrace {

void require_memory(double bytes, std::string_view purpose) {
  require(bytes <= 1e6, "not enough memory for ", purpose);
}

std::size_t large_page_slack(std::size_t /*bytes*/) { return 0; }

void* use_large_pages(void* allocation, std::size_t /*bytes*/) { return allocation; }

}  // namespace terrace
