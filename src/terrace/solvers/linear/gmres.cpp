#include <algorithm>
#include <limits>
#include <numeric>
#include <terrace/kernels/krylov_ops.hpp>
#include <terrace/solvers/linear/recurrence.hpp>
#include <vector>

namespace terrace::detail {
namespace {

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

// The estimated loss of orthogonality from which Gram-Schmidt is done twice.
constexpr double kTolerableLoss = 1e-6;

double length_of(const double* entries, int count) {
  return std::accumulate(entries, entries + count, 0.0,
                         [](double sum, double entry) { return std::hypot(sum, entry); });
}

// Minimizes |norm e_1 - H y| for a Hessenberg matrix that grows by columns, with Givens rotations.
class HessenbergProblem {
 public:
  void restart(double norm) {
    columns_.clear();
    rotations_.clear();
    solution_.clear();
    right_.assign(1, norm);
    first_norm_ = norm;
    matrix_norm_ = 0;
  }

  int size() const { return static_cast<int>(solution_.size()); }
  double residual() const { return std::abs(right_.back()); }
  const double* solution() const { return solution_.data(); }

  // Refuses a column that makes y so large that its rounding outweighs the gain. The solution then
  // stays as it was, and only a restart may follow.
  bool append(std::vector<double> column) {
    const int last = size();
    matrix_norm_ = std::max(matrix_norm_, length_of(column.data(), last + 2));
    for (int n = 0; n < last; ++n) rotations_[n].apply(column[n], column[n + 1]);
    const double pivot = std::hypot(column[last], column[last + 1]);
    if (pivot <= kEpsilon * matrix_norm_) return false;
    rotations_.push_back({column[last] / pivot, column[last + 1] / pivot});
    column[last] = pivot;
    columns_.push_back(std::move(column));
    const double before = residual();
    right_.push_back(0);
    rotations_.back().apply(right_[last], right_[last + 1]);

    std::vector<double> y = back_substituted();
    const double magnitude = matrix_norm_ * length_of(y.data(), last + 1);
    if (magnitude > 1e6 * first_norm_ && kEpsilon * magnitude > before - residual()) return false;
    solution_ = std::move(y);
    return true;
  }

 private:
  struct Rotation {
    double cosine, sine;

    void apply(double& upper, double& lower) const {
      const double rotated = cosine * upper + sine * lower;
      lower = cosine * lower - sine * upper;
      upper = rotated;
    }
  };

  std::vector<double> back_substituted() const {
    std::vector<double> y(right_.begin(), right_.end() - 1);
    for (int j = static_cast<int>(y.size()) - 1; j >= 0; --j) {
      y[j] /= columns_[j][j];
      for (int i = 0; i < j; ++i) y[i] -= columns_[j][i] * y[j];
    }
    return y;
  }

  std::vector<std::vector<double>> columns_;
  std::vector<Rotation> rotations_;
  std::vector<double> right_, solution_;
  double first_norm_ = 0, matrix_norm_ = 0;
};

// Saad's flexible GMRES, with classical Gram-Schmidt, which takes several vectors in a pass.
class Gmres final : public Recurrence {
 public:
  Gmres(const Context& context, const Layout& layout, int restart) : restart_(restart) {
    basis_.emplace_back(context, layout);
  }

  Vector<double>& residual() override { return basis_[0]; }

  void restart(double residual_norm) override {
    problem_.restart(residual_norm);
    newest_norm_ = residual_norm;
    loss_ = kEpsilon;
  }

  Step step(const ScaledSystem& system) override {
    const int last = problem_.size();
    if (last == static_cast<int>(preconditioned_.size())) {
      preconditioned_.push_back(zeros_like(system.x));
      basis_.push_back(zeros_like(system.x));
    }
    scale(1 / newest_norm_, basis_[last], basis_[last]);
    system.preconditioner.expect_norm(1);
    system.preconditioner.apply(basis_[last], preconditioned_[last]);
    system.a.apply(preconditioned_[last], basis_[last + 1]);
    std::vector<double> column = orthogonalize(last + 1);
    newest_norm_ = column.back();
    if (!std::isfinite(newest_norm_)) return Step::failed(Failure::non_finite);
    if (!problem_.append(std::move(column))) return Step::failed(Failure::singular);
    return {problem_.residual(), std::nullopt, problem_.size() == restart_};
  }

  void settle(const ScaledSystem& system) override {
    add_combination(system.unit, preconditioned_, problem_.size(), problem_.solution(), system.x);
  }

 private:
  // Returns the vector's coefficients in those before it, and then the norm of what is left.
  std::vector<double> orthogonalize(int number) {
    Vector<double>& w = basis_[number];
    std::vector<double> column(number + 1), part(number);
    const auto project = [&] {
      dot_with_each(basis_, number, w, part.data());
      column.back() = norm_from_square(w, add_combination(-1, basis_, number, part.data(), w));
      for (int n = 0; n < number; ++n) column[n] += part[n];
    };
    project();
    // Cancellation magnifies what the basis has lost already.
    const double loss = loss_ * (length_of(column.data(), number + 1) / column.back());
    if (loss <= kTolerableLoss) {
      loss_ = loss;
    } else {
      project();
    }
    return column;
  }

  int restart_;
  std::vector<Vector<double>> basis_, preconditioned_;
  HessenbergProblem problem_;
  double newest_norm_ = 0;
  double loss_ = 0;
};

}  // namespace

std::unique_ptr<Recurrence> gmres_recurrence(const Context& context, const Layout& layout,
                                             int restart) {
  return std::make_unique<Gmres>(context, layout, restart);
}

}  // namespace terrace::detail
