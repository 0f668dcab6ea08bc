#include <numeric>
#include <terrace/io/atomic_file.hpp>
#include <terrace/io/matrix_file.hpp>
#include <terrace/io/npy_parts.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <terrace/kernels/upload.hpp>

namespace terrace {
namespace {

using Orientation = detail::SpreadReader::Orientation;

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

void require_ranges(const std::string& name, const Ownership& ranges, Index count) {
  require(ranges.total() == count && ranges.base() == 0, "the ranks' ranges must cover the ", count,
          " rows or columns of ", name, ", counted from 0");
}

// Some entries along one axis, and all along the other, if there is one.
ArrayBox box_of(const Shape& shape, std::size_t axis, const Ownership& own) {
  ArrayBox box{Shape(shape.size()), shape};
  box.first[axis] = own.first();
  box.extent[axis] = own.size();
  return box;
}

// Into zeros, column after column.
void read_dense(detail::SpreadReader& reader, const Context& context, const Ownership& rows,
                int columns, Orientation orientation, const std::function<double*()>& allocate) {
  detail::Labels all_columns(context.local(), Ownership(Communicator(), columns));
  HostMatrix own;
  reader.read(rows, all_columns, orientation,
              [&](Index capacity) { return own.allocate(rows.size(), columns, capacity); });
  own.scatter(allocate());
}

// The ranks' pieces of each column follow one another.
void write_matrix_market(const Communicator& ranks, const std::filesystem::path& path,
                         const Ownership& rows, Index columns, const std::vector<double>& values) {
  const std::string header = matrix_market_header(rows.total(), columns);
  replace_file(ranks, path, [&](OpenFile& file) {
    if (ranks.rank() == 0) file.write(0, header);
    auto start = static_cast<Index>(header.size());
    for (Index k = 0; k < columns; ++k) {
      const std::string lines = matrix_market_lines(values.data() + rows.size() * k, rows.size());
      const auto sizes = ranks.gather_all(std::vector{static_cast<Index>(lines.size())});
      file.write(std::accumulate(sizes.begin(), sizes.begin() + ranks.rank(), start), lines);
      start = std::accumulate(sizes.begin(), sizes.end(), start);
    }
  });
}

}  // namespace

Ownership even_rows(const Communicator& ranks, Index rows, int block_size) {
  constexpr Index kUsualSizes = 60;  // The least multiple of 2 to 6.
  const Index granule = std::gcd(rows, std::lcm(kUsualSizes, Index{block_size}));
  const Index nodes = rows / granule;
  const Index own = nodes / ranks.size() + (ranks.rank() < nodes % ranks.size() ? 1 : 0);
  const Index most = (nodes + ranks.size() - 1) / ranks.size() * granule;
  require(most <= kMaxExtent, rows, " rows need more ranks, since one may own ", kMaxExtent);
  return {ranks, static_cast<int>(own * granule)};
}

MatrixReader::MatrixReader(const Context& context, const std::filesystem::path& path)
    : context_(context), name_(path.string()) {
  if (context.ranks().is_alone()) {
    alone_.emplace(path);
  } else {
    context.ranks().together([&] { spread_.emplace(context.ranks(), path); });
  }
}

SparseMatrix MatrixReader::read(const Ownership& rows, const Ownership& columns) {
  return context_.ranks().together([&] {
    require_ranges(name_, rows, this->rows());
    require_ranges(name_, columns, this->columns());
    Staged<Offset> offsets;
    Staged<int> indices;
    Staged<double> values;
    const Index ends = Index{rows.size()} + 1;
    const AllocateRows in_views = [&](Index capacity) {
      offsets = Staged<Offset>(allocate<Offset>(context_, ends, "the offsets of a matrix"));
      indices = Staged<int>(allocate<int>(context_, capacity, "the indices of a matrix"));
      values = Staged<double>(allocate<double>(context_, capacity, "the values of a matrix"));
      return RowArrays{offsets.host.data(), indices.host.data(), values.host.data()};
    };
    detail::Labels labels(context_, columns);
    const Index entries = alone_ ? alone_->read_sparse(in_views)
                                 : spread_->read(rows, labels, Orientation::as_listed, in_views);
    const DeviceArray<int> numbers = indices.upload(entries);
    SparseMatrix a(rows, labels.settle(numbers.data(), entries), offsets.upload(ends), numbers,
                   values.upload(entries));
    if (alone_) return a;
    return_freed_memory();
    return sorted_and_merged(a);
  });
}

SparseMatrix read_matrix(const Context& context, const std::filesystem::path& path) {
  const Communicator& ranks = context.ranks();
  return ranks.together([&] {
    MatrixReader reader(context, path);
    const Ownership rows = even_rows(ranks, reader.rows());
    return reader.read(rows, even_rows(ranks, reader.columns()));
  });
}

ColumnsReader::ColumnsReader(const Context& context, const std::filesystem::path& path)
    : context_(context), name_(path.string()) {
  context.ranks().together([&] {
    if (has_extension(path, ".npy")) {
      const Shape& shape = npy_.emplace(path).shape();
      require(shape.size() == 1 || shape.size() == 2, name_, " has shape ", shape_text(shape),
              ", but needs one or two axes");
      rows_ = shape.front();
      columns_ = shape.size() == 2 ? shape.back() : 1;
    } else {
      rows_ = matrix_market_.emplace(context, path).rows();
      columns_ = matrix_market_->columns();
    }
    require(rows_ > 0 && columns_ > 0, name_, " is ", rows_, " x ", columns_,
            ", but needs at least one row and one column");
  });
}

Vector<double> ColumnsReader::read() { return read(even_rows(context_.ranks(), rows_)); }

Vector<double> ColumnsReader::read(const Ownership& rows) {
  return context_.ranks().together([&] { return read(rows, Orientation::as_listed); });
}

Vector<double> ColumnsReader::read_vector(const Ownership& entries) {
  return context_.ranks().together([&] {
    require(rows_ == 1 || columns_ == 1, name_, " is ", rows_, " x ", columns_,
            ", but must be one row or one column");
    return read(entries, columns_ == 1 ? Orientation::as_listed : Orientation::transposed);
  });
}

// Only a single row is transposed, which leaves the order of its values as it is.
Vector<double> ColumnsReader::read(const Ownership& rows, Orientation orientation) {
  const bool is_transposed = orientation == Orientation::transposed;
  const Index width = is_transposed ? rows_ : columns_;
  require_ranges(name_, rows, is_transposed ? columns_ : rows_);
  require(width <= kMaxExtent, name_, " has more than ", kMaxExtent, " columns");
  const Index height = rows.size();
  std::optional<Vector<double>> columns;
  Staged<double> staged;
  const auto zeros = [&] {
    columns.emplace(context_, Layout::flat(height).with_components(static_cast<int>(width)));
    context_.fence();
    staged = Staged<double>(columns->view());
    return staged.host.data();
  };
  if (npy_) {
    const ArrayBox box = box_of(npy_->shape(), is_transposed ? 1 : 0, rows);
    const std::vector<double> values = read_npy(context_.ranks(), *npy_, box);
    require_numbers(context_.ranks(), name_, values, box, Infinities::refused);
    double* const dense = zeros();
    for (Index row = 0; row < height; ++row) {
      for (Index k = 0; k < width; ++k) dense[row + height * k] = values[row * width + k];
    }
  } else if (matrix_market_->alone_) {
    matrix_market_->alone_->read_dense(zeros);
  } else {
    read_dense(*matrix_market_->spread_, context_, rows, static_cast<int>(width), orientation,
               zeros);
  }
  staged.upload(columns->size());
  return *columns;
}

void require_columns_file(const Communicator& ranks, const std::filesystem::path& path) {
  writes_npy(path);
  require_writable(ranks, path);
}

void write_columns(const std::filesystem::path& path, const Vector<double>& columns) {
  const Communicator& ranks = columns.context().ranks();
  ranks.together([&] {
    const Index count = columns.layout().components;
    const Index height = columns.size() / count;
    require(columns.layout().with_components(1) == Layout::flat(height),
            "write_columns takes a flat vector, not ", columns.layout());
    require(ranks.maximum(static_cast<double>(count)) == static_cast<double>(count),
            "write_columns needs the same components on all ranks");
    const Ownership rows(ranks, static_cast<int>(height));
    std::vector<double> values = download(columns.context(), columns.view());
    if (!writes_npy(path)) return write_matrix_market(ranks, path, rows, count, values);
    if (count > 1 && height > 0) values = reverse_axes(values, {count, height}, 2);
    const Shape shape = count == 1 ? Shape{rows.total()} : Shape{rows.total(), count};
    write_npy(ranks, path, shape, box_of(shape, 0, rows), values);
  });
}

}  // namespace terrace
