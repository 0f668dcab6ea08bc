#include <cmath>
#include <ranks/support/spread.hpp>
#include <terrace/kernels/upload.hpp>

namespace terrace::test {

Ownership uneven(const Communicator& ranks, Index count, int variant, int granule) {
  const int idle = ranks.size() < 3 ? -1 : 1 - variant % 2;
  std::vector<Index> starts{0};
  for (int rank = 0; rank < ranks.size(); ++rank) {
    starts.push_back(starts.back() + (rank == idle ? 0 : 4 + (rank + variant) % 3));
  }
  const auto start = [&](int rank) {
    return count / granule * starts[rank] / starts.back() * granule;
  };
  return {ranks, static_cast<int>(start(ranks.rank() + 1) - start(ranks.rank()))};
}

SparseMatrix spread(const Context& context, const SparseMatrix& whole, const Ownership& rows,
                    const Ownership& columns) {
  const std::vector<Offset> all = download(context, whole.offsets());
  const std::vector<int> indices = download(context, whole.indices());
  const Column values = download(context, whole.values());
  const Offset* own = all.data() + rows.first() - rows.base();
  std::vector<Offset> offsets(own, own + rows.size() + 1);
  for (Offset& offset : offsets) offset -= own[0];
  std::vector<Index> numbers(indices.data() + own[0], indices.data() + own[rows.size()]);
  for (Index& number : numbers) number += rows.base();
  return SparseMatrix::from_global_host(context, columns.size(), offsets, numbers,
                                        {values.data() + own[0], values.data() + own[rows.size()]},
                                        rows.base());
}

SparseMatrix spread(const Context& context, const SparseMatrix& whole, const Ownership& rows) {
  return spread(context, whole, rows, rows);
}

Vector<double> spread(const Context& context, const Vector<double>& whole, const Ownership& rows) {
  Vector<double> own(context, Layout::flat(rows.size()).with_components(whole.layout().components));
  for (int c = 0; c < whole.layout().components; ++c) {
    Vector<double> component = own.component(c);
    copy(to_vector(context, own_part(to_column(whole.component(c)), rows)), component);
  }
  return own;
}

Column own_part(const Column& whole, const Ownership& rows) {
  const auto first = whole.begin() + rows.first() - rows.base();
  return {first, first + rows.size()};
}

Column collected(const Vector<double>& x) {
  Column all;
  for (int c = 0; c < x.layout().components; ++c) {
    const Column component = x.context().ranks().gather_all(to_column(x.component(c)));
    all.insert(all.end(), component.begin(), component.end());
  }
  return all;
}

double deviation(const Column& found, const Column& expected) {
  if (found.size() != expected.size()) return INFINITY;
  double size = 1e-300;
  double largest = 0;
  for (std::size_t n = 0; n < found.size(); ++n) {
    const double difference = std::abs(found[n] - expected[n]);
    if (std::isnan(difference) || difference > largest) largest = difference;
    size = std::max(size, std::abs(expected[n]));
  }
  return largest / size;
}

SparseRows diffusion(int side) {
  const int size = side * side;
  const Column random = random_column(2 * size, 3);
  SparseRows a(size);
  for (int i = 0; i < size; ++i) {
    for (const int step : {1, side}) {
      const double link = 1.5 + 0.5 * random[step == 1 ? i : size + i];
      const int place = i / step % side;
      a[i][i] += place == 0 ? link + 1 : link;
      if (place + 1 == side) continue;
      a[i + step][i + step] += link;
      a[i][i + step] = a[i + step][i] = -link;
    }
  }
  return a;
}

std::string refusal(const Communicator& ranks, const std::function<void()>& call) {
  ranks.agree();
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

}  // namespace terrace::test
