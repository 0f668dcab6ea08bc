#include <algorithm>
#include <charconv>
#include <terrace/io/matrix_market.hpp>
#include <terrace/kernels/error.hpp>

namespace terrace {

using detail::Entry;
using detail::Symmetry;
using detail::Triplet;

RowArrays HostMatrix::allocate(int row_count, int column_count, Index entries) {
  *this = {row_count, column_count, HostArray<std::size_t>(Index{row_count} + 1),
           HostArray<int>(entries), HostArray<double>(entries)};
  return {offsets.data(), indices.data(), values.data()};
}

void HostMatrix::scatter(double* dense) const {
  for (Index row = 0, n = 0; row < rows; ++row) {
    for (; n < static_cast<Index>(offsets[row + 1]); ++n) {
      dense[row + Index{rows} * indices[n]] = values[n];
    }
  }
}

MatrixMarketReader::MatrixMarketReader(const std::filesystem::path& path, std::size_t piece_bytes)
    : stream_(path, kMaxExtent, piece_bytes) {}

void MatrixMarketReader::read_entries(const detail::EntryStream::Sink& sink) {
  stream_.read(sink);
  stream_.require_complete();
}

Index MatrixMarketReader::read_sparse(const AllocateRows& allocate) {
  const double copies = header().symmetry == Symmetry::general ? 1 : 2;
  const double bytes_per_entry = sizeof(Triplet) + copies * (sizeof(int) + sizeof(double));
  detail::require_room_for(stream_.name(), header(),
                           bytes_per_entry * static_cast<double>(header().listed) +
                               sizeof(std::size_t) * (rows() + 1.0));
  detail::Triplets triplets(rows(), header().symmetry, header().listed);
  read_entries([&](std::vector<Entry>& entries) {
    const auto is_zero = [](const Entry& entry) { return entry.value == 0; };
    const auto end =
        header().is_array ? std::remove_if(entries.begin(), entries.end(), is_zero) : entries.end();
    triplets.append(entries.data(), end - entries.begin());
  });
  if (const auto pair = triplets.find_mirrored_pair()) {
    throw Error(detail::mirrored_pair_text(stream_.name(), pair->row, pair->column));
  }
  const auto [entries, overflow] = std::move(triplets).compress(allocate);
  if (overflow) throw Error(detail::overflow_text(stream_.name(), overflow->row, overflow->column));
  return entries;
}

HostMatrix MatrixMarketReader::read_sparse() {
  HostMatrix matrix;
  const Index entries =
      read_sparse([&](Index capacity) { return matrix.allocate(rows(), columns(), capacity); });
  matrix.indices.truncate(entries);
  matrix.values.truncate(entries);
  return matrix;
}

void MatrixMarketReader::read_dense(const std::function<double*()>& allocate) {
  detail::require_room_for(stream_.name(), header(),
                           sizeof(double) * static_cast<double>(rows()) * columns());
  if (!header().is_array) {
    const HostMatrix sparse = read_sparse();
    return sparse.scatter(allocate());
  }
  const Index height = rows();
  double* const dense = allocate();
  read_entries([&](const std::vector<Entry>& entries) {
    for (const auto& [row, column, value] : entries) {
      if (header().symmetry != Symmetry::general) {
        dense[column + height * row] = mirror_factor(header().symmetry) * value;
      }
      dense[row + height * column] = value;
    }
  });
}

std::vector<double> MatrixMarketReader::read_dense() {
  std::vector<double> values;
  read_dense([&] {
    values.resize(Index{rows()} * columns());
    return values.data();
  });
  return values;
}

std::string matrix_market_header(Index rows, Index columns) {
  return "%%MatrixMarket matrix array real general\n" + std::to_string(rows) + ' ' +
         std::to_string(columns) + '\n';
}

std::string matrix_market_lines(const double* values, Index count) {
  constexpr std::size_t kLongestLine = sizeof("-1.2345678901234567e-308");
  std::string text;
  text.reserve(kLongestLine * count);
  for (Index n = 0; n < count; ++n) {
    char digits[kLongestLine];
    text.append(digits, std::to_chars(digits, digits + kLongestLine, values[n]).ptr);
    text += '\n';
  }
  return text;
}

}  // namespace terrace
