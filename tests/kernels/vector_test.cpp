#include <gmock/gmock.h>

#include <kernels/support/fixtures.hpp>
#include <terrace/kernels/memory.hpp>
#include <terrace/kernels/vector_ops.hpp>

namespace terrace::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// Visits zeros of flat layouts and of grids.
template <class T>
void for_each_layout(const std::function<void(const Vector<T>&)>& visit) {
  for (const Context& context : contexts()) {
    for (const Index size : {0, 1, 2, 15, 16, 17, 4096, 4097, 140001}) {
      SCOPED_TRACE(join_text(size, " flat entries"));
      visit(Vector<T>(context, Layout::flat(size)));
    }
  }
  for_each_grid([&](const Grid& grid) { visit(zeros_like<T>(grid)); });
}

template <class T>
Vector<T> flat_vector(const Context& context, const Values& values) {
  return make_vector<T>(context, Layout::flat(static_cast<Index>(values.size())), values);
}

template <class T>
class VectorOps : public testing::Test {};
TYPED_TEST_SUITE(VectorOps, Precisions);

TYPED_TEST(VectorOps, NewVectorsAreZeroAndFillSetsOwnedEntries) {
  for_each_layout<TypeParam>([](Vector<TypeParam> x) {
    EXPECT_TRUE(are_equal(read(x), Values(x.size(), 0)));
    fill(x, -2.5);
    EXPECT_TRUE(are_equal(read(x), Values(x.size(), -2.5)));
  });
}

TYPED_TEST(VectorOps, ScaleAndCopyConvertBetweenPrecisions) {
  Random random;
  for_each_layout<TypeParam>([&](const Vector<TypeParam>& model) {
    auto x = random_like<TypeParam>(model, random);
    const Values start = read(x);
    auto narrow = poisoned_like<float>(model);
    auto wide = poisoned_like<double>(model);
    copy(x, narrow);
    scale(0.3, x, wide);
    scale(-4, x, x);
    EXPECT_TRUE(are_equal(read(narrow), start));
    EXPECT_TRUE(are_equal(read(wide), times(0.3, start)));
    EXPECT_TRUE(are_equal(read(x), times(-4, start)));
  });
}

TYPED_TEST(VectorOps, AddMayOverwriteEitherInput) {
  using T = TypeParam;
  Random random;
  for_each_layout<T>([&](const Vector<T>& model) {
    auto x = random_like<T>(model, random);
    auto y = random_like<T>(model, random);
    auto z = poisoned_like<T>(model);
    const Values sum = combination(0.3, read(x), -1.7, read(y));
    add(0.3, x, -1.7, y, z);
    add(0.3, x, -1.7, y, y);
    EXPECT_TRUE(are_close(read(z), sum, kRounding<T>));
    EXPECT_TRUE(are_close(read(y), sum, kRounding<T>));
    const Values second_sum = combination(2, read(x), 1, read(y));
    add(2, x, 1, y, x);
    EXPECT_TRUE(are_close(read(x), second_sum, kRounding<T>));
  });
}

TYPED_TEST(VectorOps, AddAndSquareReturnsTheSquareOfWhatItStores) {
  using T = TypeParam;
  Random random;
  for_each_layout<T>([&](const Vector<T>& model) {
    const auto x = random_like<T>(model, random);
    const auto y = random_like<T>(model, random);
    auto z = random_like<T>(model, random);
    const Values expected = combination(1, combination(0.3, read(x), -1.7, read(y)), 0.6, read(z));
    const double square = add_and_square(0.3, x, -1.7, y, 0.6, z);
    EXPECT_TRUE(are_close(read(z), expected, kRounding<T>));
    EXPECT_TRUE(is_inner_product(square, read(z), read(z), 0));
  });
}

TYPED_TEST(VectorOps, ReductionsAreTakenInDouble) {
  using T = TypeParam;
  Random random;
  for_each_layout<T>([&](const Vector<T>& model) {
    const auto x = random_like<T>(model, random);
    const auto y = random_like<T>(model, random);
    const auto z = random_like<T>(model, random);
    EXPECT_TRUE(is_inner_product(dot(x, y), read(x), read(y), 0));
    const auto both = dots(x, y, z);
    EXPECT_TRUE(is_inner_product(both[0], read(x), read(z), 0));
    EXPECT_TRUE(is_inner_product(both[1], read(y), read(z), 0));
    EXPECT_TRUE(is_inner_product(std::pow(norm(x), 2), read(x), read(x), 0));
    EXPECT_EQ(max_norm(x), largest_magnitude(read(x)));
    EXPECT_EQ(norm(model), 0);
  });
}

TYPED_TEST(VectorOps, NormsKeepNanAndInfinityWhereverTheyAre) {
  for (const Context& context : contexts()) {
    for (const int place : {0, 15, 16, 25000, 50002}) {
      SCOPED_TRACE(place);
      Values values = Random().values(50003);
      values[place] = kNan;
      const auto with_nan = flat_vector<TypeParam>(context, values);
      EXPECT_TRUE(std::isnan(max_norm(with_nan)));
      EXPECT_TRUE(std::isnan(norm(with_nan)));
      values[place] = -kInfinity;
      const auto with_infinity = flat_vector<TypeParam>(context, values);
      EXPECT_EQ(max_norm(with_infinity), kInfinity);
      EXPECT_EQ(norm(with_infinity), kInfinity);
    }
  }
}

TYPED_TEST(VectorOps, NormSurvivesSquaresOutOfRange) {
  const Values scales = std::is_same_v<TypeParam, float>
                            ? Values{1e-30, 1e30}
                            : Values{1e-300, 1e-200, 1e-160, 1e-141, 1e154, 1e200, 1e300};
  const Values values = Random().values(1001);
  const double length = std::sqrt(inner_product(values, values));
  for (const Context& context : contexts()) {
    for (const double factor : scales) {
      const auto x = flat_vector<TypeParam>(context, times(factor, values));
      EXPECT_NEAR(norm(x) / factor, length, kRounding<TypeParam> * length) << factor;
    }
  }
}

TYPED_TEST(VectorOps, WrappedViewIsSharedAndNotOverrun) {
  using View = typename Vector<TypeParam>::View;
  for (const Context& context : contexts()) {
    const View whole("whole", 40);
    Kokkos::deep_copy(whole, TypeParam{7});
    Vector<TypeParam> part(context, View(whole, std::make_pair(3, 24)));
    EXPECT_EQ(part.layout(), Layout::flat(21));
    EXPECT_EQ(dot(part, part), 21 * 49);
    scale(2, part, part);
    Values expected(40, 7);
    std::fill_n(expected.begin() + 3, 21, 14);
    EXPECT_TRUE(are_equal(read(Vector<TypeParam>(context, whole)), expected));
    EXPECT_EQ(norm(Vector<TypeParam>(context, View())), 0);
  }
}

TEST(MixedPrecision, FloatOperandsEnterDoubleArithmetic) {
  Random random;
  for_each_layout<double>([&](const Vector<double>& model) {
    const auto x = random_like<float>(model, random);
    const auto y = make_like<double>(model, times(0.1, random.values(model.size())));
    auto z = poisoned_like<double>(model);
    add(0.3, x, -1.7, y, z);
    EXPECT_TRUE(are_close(read(z), combination(0.3, read(x), -1.7, read(y)), kRounding<double>));
    EXPECT_TRUE(is_inner_product(dot(x, y), read(x), read(y), 0));
    const auto both = dots(x, y, z);
    EXPECT_TRUE(is_inner_product(both[0], read(x), read(z), 0));
    EXPECT_TRUE(is_inner_product(both[1], read(y), read(z), 0));
  });
}

TEST(MixedPrecision, ScaleBringsValuesIntoTheRangeOfFloatBeforeRounding) {
  for (const Context& context : contexts()) {
    const auto huge = flat_vector<double>(context, {1e200, -3e200});
    auto narrow = zeros_like<float>(huge);
    scale(1e-200, huge, narrow);
    EXPECT_TRUE(are_equal(read(narrow), {1, -3}));
  }
}

TEST(LinearTerm, UpdatesTheGradientAndMeasuresIt) {
  Random random;
  for_each_layout<double>([&](const Vector<double>& model) {
    const auto linear = random_like<double>(model, random);
    const auto x = random_like<double>(model, random);
    const auto previous = random_like<double>(model, random);
    auto gradient = random_like<double>(model, random);
    const Values coefficients = times(-0.75, read(linear));
    const Values expected = combination(1, read(gradient), 1, coefficients);
    const Evaluation term = add_linear_term(-0.75, linear, x, previous, gradient);
    EXPECT_TRUE(are_close(read(gradient), expected, kRounding<double>));
    EXPECT_TRUE(is_inner_product(term.value, coefficients, read(x), 0));
    EXPECT_TRUE(is_inner_product(term.magnitude, magnitudes(coefficients), magnitudes(read(x)), 0));
    EXPECT_TRUE(is_inner_product(std::pow(term.gradient_norm, 2), expected, expected, 0));
    EXPECT_TRUE(
        is_inner_product(term.slope, expected, combination(1, read(x), -1, read(previous)), 0));
  });
}

TEST(VectorMisuse, OperandsMustShareLayoutAndContext) {
  const Context context;
  auto x = zeros_like(Grid(context, {6, 4}));
  for (Vector<double> other :
       {zeros_like(Grid(context, {8, 3})), zeros_like(Grid(context, {6, 4, 1})),
        Vector<double>(context, Layout::flat(24)), Vector<double>(Context(), x.layout())}) {
    EXPECT_THROW(copy(x, other), Error);
    EXPECT_THROW(add(1, other, 1, x, x), Error);
    EXPECT_THROW(add(1, x, 1, other, x), Error);
    EXPECT_THROW(add_and_square(1, x, 1, x, 1, other), Error);
    EXPECT_THROW(dot(x, other), Error);
    EXPECT_THROW(dots(x, other, x), Error);
    EXPECT_THROW(add_linear_term(1, x, x, other, x), Error);
  }
}

TEST(VectorMisuse, FlatSizeMustBeInRange) {
  EXPECT_THROW(Layout::flat(-1), Error);
  EXPECT_THROW(Layout::flat(kMaxExtent + 1), Error);
  EXPECT_EQ(Layout::flat(kMaxExtent).size(), kMaxExtent);
}

TEST(Memory, AbsurdSizesAreRefusedWithTheirPurpose) {
  EXPECT_GT(available_bytes(), 0);
  EXPECT_NO_THROW(require_memory(1e8, "a modest solve"));
  for (const double bytes : {1e18, kInfinity, kNan}) {
    EXPECT_THAT([=] { require_memory(bytes, "a huge solve"); },
                ThrowsMessage<Error>(HasSubstr("not enough memory for a huge solve")));
  }
  EXPECT_THAT(
      [] {
        zeros_like(Grid(Context(), {10000, 10000, 10000}));
      },
      ThrowsMessage<Error>(HasSubstr("not enough memory")));
}

TEST(Memory, BlocksOnLargePagesStayInsideTheirAllocation) {
  for (const std::size_t bytes : {100U, 1U << 19U, (1U << 21U) + 8}) {
    std::vector<char> allocation(bytes + large_page_slack(bytes));
    const auto offset =
        static_cast<char*>(use_large_pages(allocation.data(), bytes)) - allocation.data();
    EXPECT_GE(offset, 0);
    EXPECT_LE(offset + bytes, allocation.size());
  }
}

}  // namespace
}  // namespace terrace::test
