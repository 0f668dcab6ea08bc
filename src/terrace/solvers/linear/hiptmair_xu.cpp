#include <algorithm>
#include <cmath>
#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/auxiliary_matrix.hpp>
#include <terrace/kernels/sparse/edge_transfer.hpp>
#include <terrace/kernels/sparse/smoother.hpp>
#include <terrace/kernels/sparse/structure.hpp>
#include <terrace/solvers/linear/cycle_preconditioner.hpp>
#include <terrace/solvers/linear/hiptmair_xu.hpp>
#include <utility>

namespace terrace {
namespace {

// A cycle on P^T A P, without the nodes that are fixed or that A does not see.
class NodalSpace {
 public:
  NodalSpace(const SparseMatrix& a, const Vector<double>& diagonal, const Prolongation& p,
             const Vector<double>& fixed, const SparseOptions& options)
      : product_(a, p), fixed_(fixed), options_(options) {
    options_.levels.block_size = 1;
    take_values(diagonal);
  }

  void update(const SparseMatrix& a, const Vector<double>& diagonal) {
    product_.update(a);
    take_values(diagonal);
  }

  // Whether a correction from here can be added to others in float. It outweighs them by up to one
  // over the least share, and by more if nodes that A does not see leave null vectors.
  bool fits_float() const {
    Vector<double> seen = zeros_like(fixed_);
    add(1.0, fixed_, 1.0, *shares_, seen);
    return least_positive(*shares_) > (min_entry(seen) > 0 ? 1e-9 : 1e-4);
  }

  void solve(const Vector<double>& r, Vector<double> z) {
    cycle_ ? cycle_->apply(r, z) : fill(z, 0);
  }
  bool strengthen(const Difficulty& difficulty) { return cycle_ && cycle_->strengthen(difficulty); }

 private:
  void take_values(const Vector<double>& diagonal) {
    const Vector<double> magnitudes = restrict_diagonal(product_.prolongation(), diagonal);
    const auto earlier =
        std::exchange(shares_, surviving_shares(product_.coarse(), magnitudes, fixed_));
    if (max_norm(*shares_) == 0) return cycle_.reset();
    const CleanMatrix matrix(
        sorted_and_merged(regularized(product_.coarse(), magnitudes, *shares_)));
    if (earlier && have_same_zeros(*earlier, *shares_)) {
      hierarchy_->update(matrix);
      cycle_->refresh();
    } else {
      hierarchy_ = std::make_shared<AlgebraicHierarchy>(matrix, options_.levels);
      cycle_.emplace(hierarchy_, options_.cycle_options());
    }
  }

  SparseGalerkin product_;
  Vector<double> fixed_;
  SparseOptions options_;
  std::optional<Vector<double>> shares_;
  std::shared_ptr<AlgebraicHierarchy> hierarchy_;
  std::optional<CyclePreconditioner> cycle_;
};

// The work on the edges in one precision, with the matrix times `scale`.
template <class T>
struct EdgeSweeps {
  EdgeSweeps(const SweepPlan& plan, const SparseMatrix& a, const double* diagonal, double scale)
      : smoother({plan, a, diagonal, scale}, SmootherKind::gauss_seidel),
        b(zeros_like<T>(a)),
        x(zeros_like<T>(a)),
        r(zeros_like<T>(a)) {}

  SparseSmoother<T> smoother;
  Vector<T> b, x, r;
};

}  // namespace

class HiptmairXu::Implementation {
 public:
  Implementation(const SparseMatrix& a, const SparseMatrix& gradient,
                 const Vector<double>& coordinates, const SparseOptions& options)
      : a_(a),
        gradient_(gradient),
        coordinates_(coordinates),
        options_(options),
        eliminated_(lone_diagonal(a)),
        transfer_(gradient, coordinates, eliminated_),
        plan_(a),
        nodal_r_(a.context(), transfer_.nodal_layout()),
        nodal_z_(zeros_like(nodal_r_)) {
    take_values();
  }

  void update(const CleanMatrix& clean) {
    clean.require_pattern_of(a_);
    const SparseMatrix& a = clean.matrix;
    a_ = a;
    const Vector<double> earlier = std::exchange(eliminated_, lone_diagonal(a));
    if (!have_same_zeros(earlier, eliminated_)) {
      transfer_ = {gradient_, coordinates_, eliminated_};
      potentials_.reset();
      fields_.reset();
    }
    take_values();
  }

  double apply_and_dot(const Vector<double>& r, Vector<double>& z) {
    require_alike("the Hiptmair-Xu preconditioner", a_, r, z);
    return in_float_ ? run(*in_float_, r, z) : run(*in_double_, r, z);
  }

  bool strengthen(const Difficulty& difficulty) {
    bool has_changed = potentials_->strengthen(difficulty);
    has_changed |= fields_->strengthen(difficulty);
    // Healthy solves end well before this.
    constexpr int kPatience = 64;
    if (in_double_ || (difficulty.kind == Difficulty::Kind::slowness &&
                       difficulty.iterations_done < kPatience && !has_changed)) {
      return has_changed;
    }
    in_float_.reset();
    prepare(in_double_);
    return true;
  }

 private:
  void take_values() {
    const RowMeasures measures(a_);
    diagonal_.emplace(a_.context(), measures.diagonal);
    if (potentials_) {
      potentials_->update(a_, *diagonal_);
    } else {
      potentials_.emplace(a_, *diagonal_, transfer_.difference(), transfer_.fixed_nodes(),
                          options_);
    }
    take_field_values();

    const double smallest = measures.smallest_diagonal;
    const double largest = measures.largest_diagonal;
    scale_ = measures.centring_scale();
    const bool fits_float = largest < 1e16 * smallest && potentials_->fits_float();
    if (fits_float && options_.precision == CyclePrecision::mixed && !in_double_) {
      return prepare(in_float_);
    }
    in_float_.reset();
    prepare(in_double_);
  }

  // Half the sum of the diagonal blocks of Pi^T A Pi is close to alpha times a Laplacian plus beta
  // times a mass matrix. One hierarchy of it serves all the axes as well as three of the blocks.
  void take_field_values() {
    const SparseMatrix weighted = transfer_.weighted_by_directions(a_);
    if (fields_) return fields_->update(weighted, diagonal(weighted));
    fields_.emplace(weighted, diagonal(weighted), transfer_.mean(), transfer_.fixed_nodes(),
                    options_);
  }

  template <class T>
  void prepare(std::optional<EdgeSweeps<T>>& sweeps) {
    if (sweeps) return sweeps->smoother.update(a_, diagonal_->data(), scale_);
    sweeps.emplace(plan_, a_, diagonal_->data(), scale_);
  }

  template <class T>
  double run(EdgeSweeps<T>& edges, const Vector<double>& r, Vector<double>& z) {
    copy(r, edges.b);
    edges.smoother.smooth_from_zero(edges.b, edges.x, 1, &edges.r);
    transfer_.restrict_residual(edges.r, nodal_r_);
    for (int n = 0; n <= transfer_.axes(); ++n) {
      (n == 0 ? potentials_ : fields_)->solve(nodal_r_.component(n), nodal_z_.component(n));
    }
    transfer_.add_correction(1 / scale_, nodal_z_, edges.x);
    edges.smoother.smooth(edges.b, edges.x, 1, SweepOrder::backward);
    return scale_and_dot(scale_, edges.x, z, r);
  }

  SparseMatrix a_, gradient_;
  Vector<double> coordinates_;
  SparseOptions options_;
  Vector<double> eliminated_;
  EdgeTransfer transfer_;
  SweepPlan plan_;
  Vector<double> nodal_r_, nodal_z_;
  std::optional<Vector<double>> diagonal_;
  double scale_ = 1;
  std::optional<NodalSpace> potentials_, fields_;
  std::optional<EdgeSweeps<float>> in_float_;
  std::optional<EdgeSweeps<double>> in_double_;
};

HiptmairXu::HiptmairXu(const CleanMatrix& a, const SparseMatrix& gradient,
                       const Vector<double>& coordinates, const SparseOptions& options) {
  a.matrix.context().ranks().together([&] {
    validate(options);
    require(gradient.rows() == a.matrix.rows(),
            "the discrete gradient needs a row for each of the ", a.matrix.rows(),
            " edges, but is ", gradient.rows(), " x ", gradient.global_columns());
    require(gradient.context() == a.matrix.context(),
            "the matrix and the discrete gradient belong to different Contexts");
    implementation_ = std::make_unique<Implementation>(a.matrix, gradient, coordinates, options);
  });
}

HiptmairXu::HiptmairXu(HiptmairXu&&) noexcept = default;
HiptmairXu& HiptmairXu::operator=(HiptmairXu&&) noexcept = default;
HiptmairXu::~HiptmairXu() = default;

void HiptmairXu::update(const CleanMatrix& a) {
  a.matrix.context().ranks().together([&] { implementation_->update(a); });
}

double HiptmairXu::apply_and_dot(const Vector<double>& r, Vector<double>& z) {
  return implementation_->apply_and_dot(r, z);
}

bool HiptmairXu::strengthen(const Difficulty& difficulty) {
  return implementation_->strengthen(difficulty);
}

}  // namespace terrace
