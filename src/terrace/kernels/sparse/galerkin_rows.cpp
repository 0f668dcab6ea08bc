#include <exception>
#include <optional>
#include <terrace/kernels/sparse/galerkin_rows.hpp>
#include <terrace/kernels/sparse/launch.hpp>
#include <terrace/kernels/sparse/row_sum.hpp>
#include <utility>

namespace terrace::detail {
namespace {

constexpr const char* kPurpose = "a coarse matrix";

// One thread's products. A result holds a block of width x width sums for each coarse node, by
// columns of `pitch` entries.
template <int Width>
class NodeProducts {
 public:
  NodeProducts(const SparseMatrix& a, const Prolongation& p)
      : a_(a.data()),
        p_(p.by_row().data()),
        r_(p.by_node().data()),
        a_entries_(a.entries()),
        p_entries_(p.entries()),
        any_width_(p.width()),
        fine_(a.rows(), pitch()),
        coarse_(p.coarse_nodes(), pitch() * width()) {}

  int width() const { return Width > 0 ? Width : any_width_; }
  // A whole vector register.
  int pitch() const { return Width == 3 ? 4 : Width == 6 ? 8 : width(); }

  const RowSum& of(int node) {
    sum_fine_rows(node);
    RowSum::Adder sum = coarse_.begin(list_weights());
    add_weights(sum, [&](int column) { return sum.slot(column); });
    coarse_.end(sum);
    return coarse_;
  }

  // With the slots of a known pattern, in which each node takes `width` columns.
  const RowSum& of(int node, const int* columns, int nodes) {
    sum_fine_rows(node);
    list_weights();
    RowSum::Adder sum = coarse_.begin(nodes);
    for (int n = 0; n < nodes; ++n) sum.slot(columns[Index{n} * width()] / width());
    add_weights(sum, [&](int column) { return sum.known_slot(column); });
    coarse_.end(sum);
    return coarse_;
  }

  // Row `row` of the node's `width`.
  void write_values(const RowSum& sum, int row, double* values) const {
    for (Index n = 0; n < Index{sum.count()} * width(); ++n)
      values[n] = sum.sums()[n * pitch() + row];
  }

 private:
  static constexpr int kMaxPitch = Width == 0 ? kMaxWidth : 8;

  void sum_fine_rows(int node) {
    const Offset begin = r_.offsets[node];
    const Offset end = r_.offsets[node + 1];
    if constexpr (Width == 1) {
      a_terms_.list(static_cast<int>(end - begin), r_.indices + begin, r_.weights + begin,
                    a_.offsets, a_.indices, a_.values, a_entries_);
      RowSum::Adder sum = fine_.begin(a_terms_.size());
      add_terms(a_terms_, sum, [&](int column) { return sum.slot(column); });
      fine_.end(sum);
    } else {
      Index terms = 0;
      for (Offset m = begin; m < end; ++m) {
        terms += a_.offsets[r_.indices[m] + 1] - a_.offsets[r_.indices[m]];
      }
      RowSum::Adder sum = fine_.begin(terms);
      for (Offset m = begin; m < end; ++m) {
        double weights[kMaxPitch] = {};
        for (int c = 0; c < width(); ++c) weights[c] = r_.weights[m * width() + c];
        const int i = r_.indices[m];
        for (Offset n = a_.offsets[i], last = a_.offsets[i + 1]; n < last; ++n) {
          add_multiple(a_.values[n], weights, sum.sums + Index{sum.slot(a_.indices[n])} * pitch());
        }
      }
      fine_.end(sum);
    }
  }

  // Returns the number of terms that `add_weights` will add.
  Index list_weights() {
    if constexpr (Width == 1) {
      p_terms_.list(fine_.count(), fine_.columns(), fine_.sums(), p_.offsets, p_.indices,
                    p_.weights, p_entries_);
      return p_terms_.size();
    }
    Index terms = 0;
    for (int m = 0; m < fine_.count(); ++m) {
      terms += p_.offsets[fine_.columns()[m] + 1] - p_.offsets[fine_.columns()[m]];
    }
    return terms;
  }

  template <class Slot>
  void add_weights(const RowSum::Adder& sum, const Slot& slot) const {
    if constexpr (Width == 1) return add_terms(p_terms_, sum, slot);
    for (int m = 0; m < fine_.count(); ++m) {
      const int j = fine_.columns()[m];
      double column[kMaxPitch];
      std::copy_n(fine_.sums() + Index{m} * pitch(), pitch(), column);
      for (Offset n = p_.offsets[j], last = p_.offsets[j + 1]; n < last; ++n) {
        double* block = sum.sums + Index{slot(p_.indices[n])} * pitch() * width();
        for (int c = 0; c < width(); ++c) {
          add_multiple(p_.weights[n * width() + c], column, block + Index{c} * pitch());
        }
      }
    }
  }

  template <int Run, class Slot>
  static void add_terms(const Terms<Run>& terms, const RowSum::Adder& sum, const Slot& slot) {
    const int* columns = terms.columns();
    const double* values = terms.values();
    for (Index n = 0, size = terms.size(); n < size; ++n) sum.sums[slot(columns[n])] += values[n];
  }

  void add_multiple(double factor, const double* from, double* to) const {
    const int count = pitch();
    TERRACE_SIMD
    for (int c = 0; c < count; ++c) to[c] += factor * from[c];
  }

  MatrixRows a_;
  WeightRows::Data p_, r_;
  Offset a_entries_, p_entries_;
  int any_width_;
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
SparseMatrix first_product(const SparseMatrix& a, const Prolongation& p, const Parts& parts) {
  const Context& context = a.context();
  const Items tasks{parts.count(), a.entries()};
  const auto offsets = allocate<Offset>(context, Index{p.columns()} + 1, kPurpose);
  Offset* lengths = offsets.data();
  std::vector<RowBuffer> buffers(tasks.count);
  run_tasks("terrace::sparse::galerkin", tasks, [&](int part) {
    NodeProducts<Width> products(a, p);
    const int width = products.width();
    RowBuffer buffer;
    buffer.indices.reserve(a.entries() / tasks.count);
    buffer.values.reserve(a.entries() / tasks.count);
    for (int node = parts.begin(part); node < parts.end(part); ++node) {
      const RowSum& sum = products.of(node);
      const Index length = Index{sum.count()} * width;
      for (int row = 0; row < width; ++row) {
        const std::size_t start = buffer.indices.size();
        buffer.indices.resize(start + length);
        buffer.values.resize(start + length);
        for (Index n = 0; n < length; ++n) {
          buffer.indices[start + n] =
              sum.columns()[n / width] * width + static_cast<int>(n % width);
        }
        products.write_values(sum, row, buffer.values.data() + start);
        lengths[node * width + row] = length;
      }
    }
    buffers[part] = std::move(buffer);
  });

  Offset entries = 0;
  for (int row = 0; row < p.columns(); ++row) entries += std::exchange(lengths[row], entries);
  lengths[p.columns()] = entries;
  const auto indices = allocate<int>(context, entries, kPurpose);
  const auto values = allocate<double>(context, entries, kPurpose);
  run_tasks("terrace::sparse::join_rows", tasks, [&](int part) {
    const RowBuffer buffer = std::move(buffers[part]);
    const Offset start = offsets.data()[parts.begin(part) * p.width()];
    std::copy(buffer.indices.begin(), buffer.indices.end(), indices.data() + start);
    std::copy(buffer.values.begin(), buffer.values.end(), values.data() + start);
  });
  return {SparseMatrix::Unchecked{}, context, p.columns(), offsets, indices, values};
}

template <int Width>
void later_product(const SparseMatrix& a, const Prolongation& p, const Parts& parts,
                   SparseMatrix& coarse) {
  const MatrixRows rows = coarse.data();
  auto* values = const_cast<double*>(rows.values);
  run_tasks("terrace::sparse::update_galerkin", {parts.count(), a.entries()}, [&](int part) {
    NodeProducts<Width> products(a, p);
    const int width = products.width();
    for (int node = parts.begin(part); node < parts.end(part); ++node) {
      const Offset* starts = rows.offsets + Index{node} * width;
      const RowSum& sum = products.of(node, rows.indices + starts[0],
                                      static_cast<int>(starts[1] - starts[0]) / width);
      for (int row = 0; row < width; ++row) products.write_values(sum, row, values + starts[row]);
    }
  });
}

Parts node_parts(const SparseMatrix& a, const Prolongation& p) {
  a.context().fence();
  return Parts::for_threads(a.context(), {p.coarse_nodes(), 10 * a.entries()});
}

}  // namespace

SparseMatrix galerkin_by_rows(const SparseMatrix& a, const Prolongation& p) {
  std::optional<SparseMatrix> coarse;
  visit_width(p.width(), [&](auto width) {
    coarse = first_product<decltype(width)::value>(a, p, node_parts(a, p));
  });
  return *coarse;
}

void update_galerkin_by_rows(const SparseMatrix& a, const Prolongation& p, SparseMatrix& coarse) {
  visit_width(p.width(), [&](auto width) {
    later_product<decltype(width)::value>(a, p, node_parts(a, p), coarse);
  });
}

}  // namespace terrace::detail
