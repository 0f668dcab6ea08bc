#include <terrace/io/atomic_file.hpp>
#include <terrace/io/matrix_file.hpp>

namespace terrace {
namespace {

// A View with its image on the host, which on a CPU is the View itself.
template <class T>
struct Staged {
  Staged() = default;
  explicit Staged(const DeviceArray<T>& view)
      : device(view), host(Kokkos::create_mirror_view(view)) {}

  DeviceArray<T> upload(Index count) const {
    const auto range = std::make_pair(Index{0}, count);
    DeviceArray<T> used = Kokkos::subview(device, range);
    Kokkos::deep_copy(used, Kokkos::subview(host, range));
    return used;
  }

  DeviceArray<T> device;
  decltype(Kokkos::create_mirror_view(DeviceArray<T>())) host;
};

bool writes_npy(const std::filesystem::path& path) {
  require(has_extension(path, ".npy") || has_extension(path, ".mtx"), "cannot tell the format of '",
          path.string(), "': the name must end in .npy or .mtx");
  return has_extension(path, ".npy");
}

}  // namespace

SparseMatrix read_matrix(const Context& context, MatrixMarketReader& reader) {
  Staged<Offset> offsets;
  Staged<int> indices;
  Staged<double> values;
  const Index ends = Index{reader.rows()} + 1;
  const Index entries = reader.read_sparse([&](Index capacity) {
    offsets = Staged<Offset>(allocate<Offset>(context, ends, "the offsets of a matrix"));
    indices = Staged<int>(allocate<int>(context, capacity, "the indices of a matrix"));
    values = Staged<double>(allocate<double>(context, capacity, "the values of a matrix"));
    return RowArrays{offsets.host.data(), indices.host.data(), values.host.data()};
  });
  return {SparseMatrix::Unchecked{}, context,
          reader.columns(),          offsets.upload(ends),
          indices.upload(entries),   values.upload(entries)};
}

SparseMatrix read_matrix(const Context& context, const std::filesystem::path& path) {
  MatrixMarketReader reader(path);
  return read_matrix(context, reader);
}

ColumnsReader::ColumnsReader(const std::filesystem::path& path) : name_(path.string()) {
  if (has_extension(path, ".npy")) {
    const Shape& shape = npy_.emplace(path).shape();
    require(shape.size() == 1 || shape.size() == 2, name_, " has shape ", shape_text(shape),
            ", but needs one or two axes");
    rows_ = shape.front();
    columns_ = shape.size() == 2 ? shape.back() : 1;
  } else {
    rows_ = matrix_market_.emplace(path).rows();
    columns_ = matrix_market_->columns();
  }
  require(rows_ > 0 && columns_ > 0 && columns_ <= kMaxExtent, name_, " is ", rows_, " x ",
          columns_, ", but needs 1 to ", kMaxExtent, " rows and columns");
}

Vector<double> ColumnsReader::read(const Context& context) {
  std::optional<Vector<double>> columns;
  Staged<double> staged;
  const auto zeros = [&] {
    columns.emplace(context, Layout::flat(rows_).with_components(static_cast<int>(columns_)));
    context.fence();
    staged = Staged<double>(columns->view());
    return staged.host.data();
  };
  if (npy_) {
    const std::vector<double> values = npy_->values();
    require_numbers(name_, values, npy_->shape(), Infinities::refused);
    double* const dense = zeros();
    for (Index row = 0; row < rows_; ++row) {
      for (Index k = 0; k < columns_; ++k) dense[row + rows_ * k] = values[row * columns_ + k];
    }
  } else {
    matrix_market_->read_dense(zeros);
  }
  staged.upload(columns->size());
  return *columns;
}

void require_columns_file(const std::filesystem::path& path) {
  writes_npy(path);
  require_writable(path);
}

void write_columns(const std::filesystem::path& path, const Vector<double>& columns) {
  const Index count = columns.layout().components;
  const Index rows = columns.size() / count;
  require(columns.layout().with_components(1) == Layout::flat(rows),
          "write_columns takes a flat vector, not ", columns.layout());
  columns.context().fence();
  std::vector<double> values(columns.size());
  Kokkos::deep_copy(Kokkos::View<double*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(
                        values.data(), values.size()),
                    columns.view());
  replace_file(path, !writes_npy(path) ? encode_matrix_market(values, rows, count)
                     : count == 1
                         ? encode_npy(values, {rows})
                         : encode_npy(reverse_axes(values, {count, rows}, 2), {rows, count}));
}

}  // namespace terrace
