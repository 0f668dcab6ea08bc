#include <atomic>
#include <exception>
#include <optional>
#include <terrace/kernels/sparse/branchless.hpp>
#include <terrace/kernels/sparse/galerkin_rows.hpp>
#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/sparse/row_sum.hpp>
#include <utility>

namespace terrace::detail {
namespace {

constexpr const char* kPurpose = "a coarse matrix";

constexpr int most_pitch(int width) { return width == 0 ? kMaxWidth : 8; }

// One thread's products. A result holds a block of width x width sums for each coarse node, by
// columns of `pitch` entries.
template <int Width>
class NodeProducts {
 public:
  NodeProducts(const SparseMatrix& a, const GalerkinFactors& p)
      : a_(a.data()),
        p_(p.prolongation.data()),
        r_(p.restriction.data()),
        a_entries_(a.entries()),
        a_rows_(a.rows()),
        any_width_(p.width),
        fine_(a.columns(), pitch()),
        coarse_(p.nodes, pitch() * width()) {}

  int width() const { return Width > 0 ? Width : any_width_; }

  // Returns the coarse nodes that the row reaches.
  RowSum::Adder find_and_sum(int node) {
    RowSum::Adder reached = coarse_.begin();
    add_weights(sum_fine_rows(node), [&](int column) { reached.reach(column); });
    return reached;
  }

  void sum(int node) {
    add_weights(sum_fine_rows(node), [](int /*column*/) {});
  }

  // Moves the sums for some columns out, from one of the node's rows.
  void take(int row, const int* columns, Index count, double* values) {
    double* sums = coarse_.sums() + row;
    for (Index n = 0; n < count; ++n)
      values[n] = std::exchange(sums[Index{columns[n]} * pitch()], 0);
  }

 private:
  // A whole vector register.
  int pitch() const { return Width == 3 ? 4 : Width == 6 ? 8 : width(); }

  RowSum::Adder sum_fine_rows(int node) {
    const Offset begin = r_.offsets[node];
    const Offset end = r_.offsets[node + 1];
    RowSum::Adder reached = fine_.begin();
    const auto reach = [&](int column) { reached.reach(column); };
    if constexpr (Width == 1) {
      a_terms_.list(
          static_cast<int>(end - begin), r_.indices + begin,
          [&](int m) {
            fetch_row(begin + m);
            return r_.weights[begin + m];
          },
          a_.offsets, a_.indices, a_.values, a_entries_);
      add_terms(a_terms_, fine_.sums(), reach);
    } else {
      // The rows of a node usually share their columns, and then share the loads and stores too.
      for (Offset m = begin; m < end;) {
        if (m + 8 < r_.entries) fetch_long_row(r_.indices[m + 8]);
        const bool has_two = m + 1 < end && share_columns(r_.indices[m], r_.indices[m + 1]);
        const bool has_three =
            has_two && m + 2 < end && share_columns(r_.indices[m], r_.indices[m + 2]);
        m += has_three ? add_rows<3>(m, reached)
             : has_two ? add_rows<2>(m, reached)
                       : add_rows<1>(m, reached);
      }
    }
    return reached;
  }

  bool share_columns(int i, int j) const {
    return std::equal(a_.indices + a_.offsets[i], a_.indices + a_.offsets[i + 1],
                      a_.indices + a_.offsets[j], a_.indices + a_.offsets[j + 1]);
  }

  template <int Rows>
  int add_rows(Offset first, RowSum::Adder& reached) {
    double weights[Rows][most_pitch(Width)] = {};
    const double* values[Rows];
    for (int row = 0; row < Rows; ++row) {
      for (int c = 0; c < width(); ++c) weights[row][c] = r_.weights[(first + row) * width() + c];
      values[row] = a_.values + a_.offsets[r_.indices[first + row]];
    }
    const Offset* offsets = a_.offsets + r_.indices[first];
    const int* columns = a_.indices + offsets[0];
    double* sums = fine_.sums();
    RowSum::Adder own = reached;
    const int count = pitch();
    for (Offset n = 0, length = offsets[1] - offsets[0]; n < length; ++n) {
      const int j = columns[n];
      double entries[Rows];
      for (int row = 0; row < Rows; ++row) entries[row] = values[row][n];
      double* to = sums + Index{j} * count;
      TERRACE_SIMD
      for (int c = 0; c < count; ++c) {
        double sum = to[c];
        for (int row = 0; row < Rows; ++row) sum += entries[row] * weights[row][c];
        to[c] = sum;
      }
      own.reach(j);
    }
    reached = own;
    return Rows;
  }

  void fetch_long_row(int i) const {
    const Offset end = std::min(a_.offsets[std::min(i + 3, a_rows_)], a_.offsets[i] + 512);
    for (Offset n = a_.offsets[i]; n < end; n += 16) {
      prefetch(a_.indices + n);
      prefetch(a_.values + n);
      prefetch(a_.values + n + 8);
    }
  }

  void fetch_row(Offset m) const {
    if (m + 64 >= r_.entries) return;
    const int later = r_.indices[m + 64];
    const int soon = r_.indices[m + 32];
    prefetch(a_.offsets + later);
    prefetch(p_.offsets + later);
    const Offset start = a_.offsets[soon];
    prefetch(a_.indices + start, 28);
    prefetch(a_.indices + start);
    prefetch(a_.values + start);
    prefetch(a_.values + start, 64);
  }

  template <class Reach>
  void add_weights(const RowSum::Adder& fine, const Reach& reach) {
    double* fine_sums = fine_.sums();
    for (int m = 0; m < fine.count; ++m) {
      const Offset start = p_.offsets[fine.columns[m]];
      prefetch(p_.indices + start);
      prefetch(p_.weights + start * width());
      if (Width != 1) prefetch(p_.weights + start * width(), 64);
    }
    if constexpr (Width == 1) {
      p_terms_.list(
          fine.count, fine.columns,
          [&](int m) { return std::exchange(fine_sums[fine.columns[m]], 0); }, p_.offsets,
          p_.indices, p_.weights, p_.entries);
      add_terms(p_terms_, coarse_.sums(), reach);
    } else {
      for (int m = 0; m < fine.count; ++m) {
        const int j = fine.columns[m];
        double column[most_pitch(Width)];
        std::copy_n(fine_sums + Index{j} * pitch(), pitch(), column);
        std::fill_n(fine_sums + Index{j} * pitch(), pitch(), 0);
        for (Offset n = p_.offsets[j], last = p_.offsets[j + 1]; n < last; ++n) {
          reach(p_.indices[n]);
          double* block = coarse_.sums() + Index{p_.indices[n]} * pitch() * width();
          for (int c = 0; c < width(); ++c) {
            add_multiple(p_.weights[n * width() + c], column, block + Index{c} * pitch());
          }
        }
      }
    }
  }

  template <int Run, class Reach>
  static void add_terms(const Terms<Run>& terms, double* sums, const Reach& reach) {
    const int* columns = terms.columns();
    const double* values = terms.values();
    for (Index n = 0, size = terms.size(); n < size; ++n) {
      const int column = columns[n];
      sums[column] += values[n];
      reach(column);
    }
  }

  void add_multiple(double factor, const double* __restrict from, double* __restrict to) const {
    const int count = pitch();
    TERRACE_SIMD
    for (int c = 0; c < count; ++c) to[c] += factor * from[c];
  }

  MatrixRows a_;
  WeightRows::Data p_, r_;
  Offset a_entries_;
  int a_rows_, any_width_;
  RowSum fine_, coarse_;
  Terms<8> a_terms_;
  Terms<4> p_terms_;
};

// Rows whose total length is not known beforehand.
struct RowBuffer {
  std::vector<int> indices;
  std::vector<double> values;
};

// Threads allocate as they go, and an exception may not leave a parallel region.
template <class Task>
void run_tasks(const char* label, const Items& tasks, const Task& task) {
  std::vector<std::exception_ptr> failures(tasks.count);
  const auto guarded = [&](int part) {
    try {
      task(part);
    } catch (...) {
      failures[part] = std::current_exception();
    }
  };
  if (tasks.count == 1) return task(0);
  Kokkos::parallel_for(
      label, Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>(0, tasks.count), guarded);
  for (const auto& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

template <int Width>
std::optional<SparseMatrix> first_product(const SparseMatrix& a, const GalerkinFactors& p,
                                          const Parts& parts, Index most_entries) {
  const Context& context = a.context();
  const Items tasks{parts.count(), a.entries()};
  const int rows = p.restriction.rows() * p.width;
  const auto offsets = allocate<Offset>(context, Index{rows} + 1, kPurpose);
  Offset* lengths = offsets.data();
  std::vector<RowBuffer> buffers(tasks.count);
  std::atomic<Index> stored = 0;
  run_tasks("terrace::sparse::galerkin", tasks, [&](int part) {
    NodeProducts<Width> products(a, p);
    const int width = products.width();
    RowBuffer buffer;
    buffer.indices.reserve(a.entries() / tasks.count);
    buffer.values.reserve(a.entries() / tasks.count);
    Index unreported = 0;
    for (int node = parts.begin(part); node < parts.end(part); ++node) {
      if (unreported > 1 << 16 && (stored += std::exchange(unreported, 0)) > most_entries) return;
      const RowSum::Adder reached = products.find_and_sum(node);
      const Index length = Index{reached.count} * width;
      unreported += length * width;
      for (int row = 0; row < width; ++row) {
        const std::size_t start = buffer.indices.size();
        buffer.indices.resize(start + length);
        buffer.values.resize(start + length);
        for (Index n = 0; n < length; ++n) {
          buffer.indices[start + n] =
              reached.columns[n / width] * width + static_cast<int>(n % width);
        }
        products.take(row, buffer.indices.data() + start, length, buffer.values.data() + start);
        lengths[node * width + row] = length;
      }
    }
    buffers[part] = std::move(buffer);
  });

  if (stored > most_entries) return std::nullopt;
  Offset entries = 0;
  for (int row = 0; row < rows; ++row) entries += std::exchange(lengths[row], entries);
  lengths[rows] = entries;
  const auto indices = allocate<int>(context, static_cast<Index>(entries), kPurpose);
  const auto values = allocate<double>(context, static_cast<Index>(entries), kPurpose);
  run_tasks("terrace::sparse::join_rows", tasks, [&](int part) {
    const RowBuffer buffer = std::move(buffers[part]);
    const Offset start = offsets.data()[Index{parts.begin(part)} * p.width];
    std::copy(buffer.indices.begin(), buffer.indices.end(), indices.data() + start);
    std::copy(buffer.values.begin(), buffer.values.end(), values.data() + start);
  });
  return SparseMatrix(SparseMatrix::Unchecked{}, context, p.nodes * p.width, offsets, indices,
                      values);
}

template <int Width>
void later_product(const SparseMatrix& a, const GalerkinFactors& p, const Parts& parts,
                   SparseMatrix& coarse) {
  const MatrixRows rows = coarse.data();
  auto* values = const_cast<double*>(rows.values);
  run_tasks("terrace::sparse::update_galerkin", {parts.count(), a.entries()}, [&](int part) {
    NodeProducts<Width> products(a, p);
    const int width = products.width();
    for (int node = parts.begin(part); node < parts.end(part); ++node) {
      const Offset* starts = rows.offsets + Index{node} * width;
      products.sum(node);
      for (int row = 0; row < width; ++row) {
        products.take(row, rows.indices + starts[row], starts[row + 1] - starts[row],
                      values + starts[row]);
      }
    }
  });
}

Parts node_parts(const SparseMatrix& a, const GalerkinFactors& p) {
  a.context().fence();
  return Parts::for_threads(a.context(), {p.restriction.rows(), 10 * a.entries()});
}

}  // namespace

std::optional<SparseMatrix> galerkin_by_rows(const SparseMatrix& a, const GalerkinFactors& p,
                                             Index most_entries) {
  std::optional<SparseMatrix> coarse;
  visit_width(p.width, [&](auto width) {
    coarse = first_product<decltype(width)::value>(a, p, node_parts(a, p), most_entries);
  });
  return coarse;
}

void update_galerkin_by_rows(const SparseMatrix& a, const GalerkinFactors& p,
                             SparseMatrix& coarse) {
  visit_width(p.width, [&](auto width) {
    later_product<decltype(width)::value>(a, p, node_parts(a, p), coarse);
  });
}

}  // namespace terrace::detail
