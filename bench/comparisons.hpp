#pragma once

// Tables of Terrace's runs beside a peer's.

#include <deque>
#include <string>

#include "runs.hpp"

namespace terrace::bench {

/// The fastest of a peer's settings so far.
struct Rival {
  std::string setting = "-";
  Run run{};

  void consider(const std::string& name, const Run& other) {
    if (other.seconds < run.seconds) *this = {name, other};
  }
};

struct Comparison {
  std::string name;
  long rows = 0;
  Run terrace{};
  Rival rival{};
};

struct Table {
  std::string title;
  /// A deque, so that benchmarks can keep references to its rows.
  std::deque<Comparison> rows{};

  /// With the geometric mean of the ratios. Prints nothing if nothing has a time.
  void print() const;
};

}  // namespace terrace::bench
