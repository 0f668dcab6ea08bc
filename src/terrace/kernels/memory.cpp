#include <sys/mman.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <limits>
#include <memory>
#include <string>
#include <terrace/kernels/error.hpp>
#include <terrace/kernels/memory.hpp>
#include <terrace/kernels/portability.hpp>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace terrace {
namespace {

constexpr std::size_t kLargePage = std::size_t{2} << 20;
constexpr double kUnlimited = std::numeric_limits<double>::infinity();

// The number after the word `key` in a file, or its first word if `key` is empty.
double read_number(const std::filesystem::path& path, std::string_view key, double fallback) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  double number = 0;
  return file >> number ? number : fallback;
}

// Batch systems and containers limit memory through a control group or any of its parents.
double control_group_headroom() {
  double headroom = kUnlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.rfind("0::", 0) == 0;
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::filesystem::path group = line.substr(line.find('/') + 1);;
         group = group.parent_path()) {
      const std::filesystem::path folder = root / group;
      const double limit =
          read_number(folder / (unified ? "memory.max" : "memory.limit_in_bytes"), "", kUnlimited);
      if (limit < kUnlimited) {
        const double used = read_number(folder / "memory.stat", unified ? "anon" : "total_rss", 0);
        headroom = std::min(headroom, limit - used);
      }
      if (group.empty()) break;
    }
  }
  return headroom;
}

}  // namespace

double available_bytes() {
  if (!kRunsOnHost) return static_cast<double>(free_device_bytes());
  return std::min(1024 * read_number("/proc/meminfo", "MemAvailable:", kUnlimited),
                  control_group_headroom());
}

void require_memory(double bytes, std::string_view purpose) {
  // Asking the system costs more than a small solve, so small requests are added up first.
  constexpr double kWorthAsking = 64e6;
  thread_local double unchecked = 0;
  unchecked += bytes;
  if (unchecked < kWorthAsking) return;
  unchecked = 0;
  bytes = std::max(bytes, kWorthAsking);
  const double available = available_bytes();
  require(bytes <= available, "not enough memory for ", purpose, ": it needs ",
          std::setprecision(3), bytes / 1e9, " GB and ", available / 1e9, " GB are available");
}

void return_freed_memory() {
#ifdef __GLIBC__
  if (kRunsOnHost) malloc_trim(0);
#endif
}

std::size_t large_page_slack(std::size_t bytes) {
  return kRunsOnHost && bytes >= kLargePage / 4 ? 2 * kLargePage : 0;
}

void* use_large_pages(void* allocation, std::size_t bytes) {
  std::size_t space = bytes + large_page_slack(bytes);
  if (space == bytes) return allocation;
  // A short tail stays on small pages, of which only the touched ones take memory.
  const std::size_t whole_pages =
      std::max(kLargePage, (bytes + kLargePage / 2) / kLargePage * kLargePage);
  std::align(kLargePage, std::max(bytes, whole_pages), allocation, space);
#ifdef MADV_HUGEPAGE
  madvise(allocation, whole_pages, MADV_HUGEPAGE);
#endif
  return allocation;
}

}  // namespace terrace
