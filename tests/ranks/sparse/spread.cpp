#include <algorithm>
#include <numeric>
#include <random>
#include <ranks/sparse/spread.hpp>
#include <ranks/support/spread.hpp>
#include <terrace/kernels/sparse/assembly.hpp>

namespace terrace::test {

Ownership Spread::owners(std::size_t count, Split split, int block) const {
  std::vector<Index> shares{0};
  for (int rank = 0; rank < ranks.size(); ++rank) {
    shares.push_back(shares.back() + (split == Split::even || ranks.is_alone() ? 1 : rank % 3));
  }
  const auto start = [&](int rank) {
    return static_cast<Index>(count) / block * shares[rank] / shares.back() * block;
  };
  return {ranks, static_cast<int>(start(ranks.rank() + 1) - start(ranks.rank())), kBase};
}

SparseMatrix Spread::spread(const SparseRows& rows, const Ownership& own_rows,
                            const Ownership& own_columns) const {
  // Bad columns must get as far as the ranks.
  return test::spread(shared, to_sparse(context, rows, kMaxExtent), own_rows, own_columns);
}

SparseMatrix Spread::spread(const SparseRows& rows, Split split, int block) const {
  const Ownership own = owners(rows.size(), split, block);
  return spread(rows, own, own);
}

Vector<double> Spread::spread(const Column& x, const Ownership& own) const {
  return to_vector(shared, own_part(x, own));
}

Vector<double> Spread::spread(const Dense& components, const Ownership& own) const {
  Dense parts;
  for (const Column& component : components) parts.push_back(own_part(component, own));
  return to_components(shared, parts);
}

SparseRows Spread::whole(const SparseMatrix& a) const {
  SparseRows rows(a.global_rows());
  for (const MatrixEntry& entry : ranks.gather_all(entries_of(a))) {
    const auto column = static_cast<int>(entry.column - a.halo().ownership().base());
    rows[entry.row - a.row_ownership().base()][column] += entry.value;
  }
  return rows;
}

Column Spread::whole(const Vector<double>& x) const { return collected(x); }

SparseRows shuffled(const SparseRows& a) {
  std::vector<int> places(a.size());
  std::iota(places.begin(), places.end(), 0);
  std::shuffle(places.begin(), places.end(), std::mt19937(5));
  SparseRows result(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (const auto& [j, value] : a[i]) result[places[i]][places[j]] = value;
  }
  return result;
}

}  // namespace terrace::test
