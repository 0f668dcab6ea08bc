#include <array>
#include <cmath>
#include <random>

#include "apps/command.hpp"

namespace terrace::test {
namespace {

using Values = std::vector<double>;

constexpr std::array<int, 2> kPoints{23, 9};
constexpr const char* kShape = "(23, 9)";

Values random_values(unsigned seed) {
  std::mt19937 random(seed);
  Values values(std::size_t{kPoints[0]} * kPoints[1]);
  for (double& value : values) value = std::uniform_real_distribution<double>(1, 10)(random);
  return values;
}

double relative_residual(const std::array<Values, 2>& k, const std::array<double, 2>& lengths,
                         const Values& f, const Values& u) {
  double residual_square = 0;
  double f_square = 0;
  for (int point = 0; point < static_cast<int>(u.size()); ++point) {
    double residual = f[point];
    for (const int axis : {0, 1}) {
      for (const int step : {-1, 1}) {
        const int index = (axis == 0 ? point / kPoints[1] : point % kPoints[1]) + step;
        const bool inside = index >= 0 && index < kPoints[axis];
        const int other = inside ? point + step * (axis == 0 ? kPoints[1] : 1) : point;
        residual -= 2 / (1 / k[axis][point] + 1 / k[axis][other]) *
                    (u[point] - (inside ? u[other] : 0)) *
                    std::pow((kPoints[axis] + 1) / lengths[axis], 2);
      }
    }
    residual_square += residual * residual;
    f_square += f[point] * f[point];
  }
  return std::sqrt(residual_square / f_square);
}

class Solve : public Command {
 protected:
  Solve() {
    write_npy(folder_ / "kx.npy", kShape, kx_);
    write_npy(folder_ / "ky.npy", kShape, ky_);
    write_npy(folder_ / "f.npy", kShape, f_);
  }

  Values solution(const std::string& arguments) const {
    expect_common_keys(run_json("solve " + arguments + " --out u.npy"));
    return read_npy(folder_ / "u.npy", kShape);
  }

  const Values kx_ = random_values(1), ky_ = random_values(2), f_ = random_values(3);
  const Values ones_ = Values(f_.size(), 1);
};

TEST_F(Solve, TakesTheGridFromTheCoefficient) {
  for (const std::string more : {"", "--dim 2", "--n 23,9"}) {
    const Values u = solution("diffusion --coefficient kx.npy " + more);
    EXPECT_LE(relative_residual({kx_, kx_}, {1, 1}, ones_, u), 1e-8);
  }
  write_npy(folder_ / "cube.npy", "(2, 2, 2)", Values(8, 1));
  expect_common_keys(run_json("solve diffusion --coefficient cube.npy --n 2"));
}

TEST_F(Solve, TakesATensorARightHandSideAndLengths) {
  const Values u =
      solution("diffusion --coefficient kx.npy --coefficient ky.npy --rhs f.npy --lengths 3,0.5");
  EXPECT_LE(relative_residual({kx_, ky_}, {3, 0.5}, f_, u), 1e-8);
  const Values v = solution("poisson --n 23,9 --rhs f.npy --lengths 2");
  EXPECT_LE(relative_residual({ones_, ones_}, {2, 2}, f_, v), 1e-8);
}

TEST_F(Solve, WritesAnImageForParaView) {
  run_json("solve poisson --n 3,7 --out u.vti");
  EXPECT_THAT(read_file(folder_ / "u.vti"), testing::HasSubstr(R"(Origin="0.25 0.125 0")"));
}

TEST_F(Solve, NamesBothShapes) {
  const std::string command = "solve diffusion --coefficient kx.npy ";
  write_npy(folder_ / "other.npy", "(9, 23)", f_);
  expect_refusal(command + "--n 9,23", "kx.npy has shape (23, 9), but --n asks for (9, 23)");
  expect_refusal(command + "--dim 3", "(23, 9), but --dim is 3");
  for (const std::string option : {"--rhs other.npy", "--coefficient other.npy"}) {
    expect_refusal(command + option, "other.npy has shape (9, 23), but the grid needs (23, 9)");
  }
}

TEST_F(Solve, LocatesABadCoefficient) {
  const std::pair<double, const char*> cases[] = {{0, "positive"},
                                                  {-2, "-2 at index"},
                                                  {NAN, "NaN at index (1, 2)"},
                                                  {INFINITY, "infinity at index (1, 2)"}};
  for (const auto& [value, cause] : cases) {
    Values k = ones_;
    k[kPoints[1] + 2] = value;
    write_npy(folder_ / "k.npy", kShape, k);
    expect_refusal("solve diffusion --coefficient k.npy", cause);
  }
}

TEST_F(Solve, RefusesBadArguments) {
  const std::string command = "solve diffusion --coefficient kx.npy ";
  expect_refusal("solve diffusion --n 5", "--coefficient is required");
  expect_refusal("solve diffusion --coefficient absent.npy", "cannot read absent.npy");
  expect_refusal(command + "--coefficient ky.npy --coefficient ky.npy", "once per axis");
  expect_refusal(command + "--lengths 1,2,3", "lengths");
  expect_refusal(command + "--lengths 1,-2", "each side of --lengths");
}

TEST_F(Solve, RefusesACoefficientBeyondMemoryBeforeReadingIt) {
  const std::string header = npy_bytes(npy_header("|u1", "(5000, 5000, 5000)"), "");
  write_file(folder_ / "k.npy", header);
  std::filesystem::resize_file(folder_ / "k.npy", header.size() + 125'000'000'000);  // a hole
  expect_refusal("solve diffusion --coefficient k.npy", "not enough memory for a grid");
}

}  // namespace
}  // namespace terrace::test
