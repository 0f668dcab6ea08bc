#pragma once

#include <optional>

namespace terrace {

enum class AlgebraicCoarsening {
  aggregation,        ///< Smoothed aggregation.
  classical,          ///< A splitting into coarse and fine points.
  plain_aggregation,  ///< Not smoothed: slower, but its levels are as sparse and stable as the
                      ///< first.
};

/// How far down new values are carried.
enum class UpdateDepth {
  all_levels,
  finest_level,  ///< The coarse matrices stay, which costs iterations as the values drift.
};

/// How algebraic levels are chosen. Fields that are not set follow the matrix.
struct AlgebraicOptions {
  std::optional<AlgebraicCoarsening> coarsening{};
  /// A link is strong if it is at least this share of the strongest in its row.
  std::optional<double> strength{};
  /// The number of consecutive unknowns that belong to one node.
  std::optional<int> block_size{};
  /// How many of the finest classical levels keep coarse points two links apart.
  std::optional<int> aggressive_levels{};
  int max_levels = 25;
};

}  // namespace terrace
