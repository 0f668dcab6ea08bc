#include <algorithm>
#include <cmath>
#include <numeric>
#include <terrace/io/array.hpp>
#include <terrace/kernels/error.hpp>
#include <utility>
#include <xtensor/xadapt.hpp>
#include <xtensor/xmanipulation.hpp>

namespace terrace {
namespace {

Shape position_in(Shape shape, Index offset) {
  for (auto axis = shape.rbegin(); axis != shape.rend(); ++axis) {
    const Index extent = std::exchange(*axis, offset % *axis);
    offset /= extent;
  }
  return shape;
}

}  // namespace

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const Index extent : shape) text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return '(' + text + (shape.size() == 1 ? ",)" : ")");
}

void require_numbers(const std::string& name, const std::vector<double>& values, const Shape& shape,
                     Infinities infinities) {
  const auto bad = std::find_if(values.begin(), values.end(), [&](double value) {
    return infinities == Infinities::allowed ? std::isnan(value) : !std::isfinite(value);
  });
  if (bad != values.end()) {
    throw Error(join_text(name, " holds ", std::isnan(*bad) ? "NaN" : "infinity", " at index ",
                          shape_text(position_in(shape, bad - values.begin()))));
  }
}

std::vector<double> reverse_axes(const std::vector<double>& values, const Shape& shape,
                                 std::size_t count) {
  std::vector<std::size_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::reverse(order.begin(), order.begin() + static_cast<Index>(count));
  const auto array = xt::adapt(values, std::vector<std::size_t>(shape.begin(), shape.end()));
  const auto reversed = xt::transpose(array, order);
  return {reversed.begin(), reversed.end()};
}

}  // namespace terrace
