#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/sparse/apply.hpp>
#include <terrace/kernels/sparse/galerkin.hpp>
#include <terrace/solvers/linear/bpx.hpp>
#include <utility>

namespace terrace {

class Bpx::Levels {
 public:
  virtual ~Levels() = default;

  virtual std::vector<Vector<double>> coarse_vectors() const = 0;
  /// z = S r
  virtual void scale(int level, const Vector<double>& r, Vector<double>& z) = 0;
  virtual void restrict_to_next(int level, const Vector<double>& fine, Vector<double>& coarse) = 0;
  virtual void add_from_next(int level, const Vector<double>& coarse, Vector<double>& fine) = 0;
};

namespace {

class HierarchyLevels final : public Bpx::Levels {
 public:
  explicit HierarchyLevels(std::shared_ptr<const LinearHierarchy> hierarchy)
      : hierarchy_(std::move(hierarchy)) {
    require(hierarchy_ != nullptr, "BPX needs a hierarchy");
    levels_ = hierarchy_->double_levels(SmootherKind::jacobi, 1);
  }

  std::vector<Vector<double>> coarse_vectors() const override {
    std::vector<Vector<double>> vectors;
    for (int level = 1; level < hierarchy_->levels(); ++level) {
      vectors.emplace_back(hierarchy_->context(), hierarchy_->layout(level));
    }
    return vectors;
  }
  void scale(int level, const Vector<double>& r, Vector<double>& z) override {
    level + 1 == hierarchy_->levels() ? levels_->solve_coarsest(r, z)
                                      : levels_->smooth_from_zero(level, r, z, 1);
    if (levels_->scale() != 1) terrace::scale(levels_->scale(), z, z);
  }
  void restrict_to_next(int level, const Vector<double>& fine, Vector<double>& coarse) override {
    levels_->restrict_residual(level, fine, coarse);
  }
  void add_from_next(int level, const Vector<double>& coarse, Vector<double>& fine) override {
    levels_->prolong(level, coarse, fine, Update::add);
  }

 private:
  std::shared_ptr<const LinearHierarchy> hierarchy_;
  std::unique_ptr<CycleLevels<double>> levels_;
};

class ListedLevels final : public Bpx::Levels {
 public:
  ListedLevels(const std::vector<SparseMatrix>& prolongations, std::optional<SparseMatrix> a) {
    for (const SparseMatrix& p : prolongations) {
      const int rows = !p_.empty() ? p_.back().columns() : a ? a->rows() : p.rows();
      require(p.rows() == rows, "prolongation ", p_.size(), " needs ", rows, " rows, not ",
              p.rows());
      p_.emplace_back(p);
    }
    if (!a) return;
    add_diagonal(*a);
    for (const Prolongation& p : p_) {
      a = SparseGalerkin(*a, p).coarse();
      add_diagonal(*a);
    }
  }

  std::vector<Vector<double>> coarse_vectors() const override {
    std::vector<Vector<double>> vectors;
    vectors.reserve(p_.size());
    for (const Prolongation& p : p_) vectors.emplace_back(p.context(), Layout::flat(p.columns()));
    return vectors;
  }
  void scale(int level, const Vector<double>& r, Vector<double>& z) override {
    diagonals_.empty() ? copy(r, z) : divide(r, diagonals_[level], z);
  }
  void restrict_to_next(int level, const Vector<double>& fine, Vector<double>& coarse) override {
    restrict_residual(p_[level], fine, coarse);
  }
  void add_from_next(int level, const Vector<double>& coarse, Vector<double>& fine) override {
    prolong(p_[level], coarse, fine, Update::add);
  }

 private:
  void add_diagonal(const SparseMatrix& a) {
    diagonals_.push_back(diagonal(a));
    const double least = min_entry(diagonals_.back());
    require(least > 0, "BPX needs positive diagonals, but that of level ", diagonals_.size() - 1,
            " holds ", least);
  }

  std::vector<Prolongation> p_;
  std::vector<Vector<double>> diagonals_;
};

std::shared_ptr<Bpx::Levels> listed_levels(const std::vector<SparseMatrix>& prolongations,
                                           const std::optional<SparseMatrix>& a) {
  const auto make = [&] { return std::make_shared<ListedLevels>(prolongations, a); };
  if (!a && prolongations.empty()) return make();
  return (a ? *a : prolongations.front()).context().ranks().together(make);
}

}  // namespace

Bpx::Bpx(std::shared_ptr<Levels> levels)
    : levels_(std::move(levels)), r_(levels_->coarse_vectors()), z_(levels_->coarse_vectors()) {}

Bpx::Bpx(std::shared_ptr<const LinearHierarchy> hierarchy)
    : Bpx(std::make_shared<HierarchyLevels>(std::move(hierarchy))) {}

Bpx::Bpx(const SparseMatrix& a, const std::vector<SparseMatrix>& prolongations)
    : Bpx(listed_levels(prolongations, a)) {}

Bpx::Bpx(const std::vector<SparseMatrix>& prolongations)
    : Bpx(listed_levels(prolongations, std::nullopt)) {}

void Bpx::apply(const Vector<double>& r, Vector<double>& z) {
  require_distinct("BPX", r, z);
  const auto r_on = [&](int level) -> const Vector<double>& {
    return level == 0 ? r : r_[level - 1];
  };
  const int coarsest = static_cast<int>(r_.size());
  for (int level = 0; level < coarsest; ++level) {
    levels_->restrict_to_next(level, r_on(level), r_[level]);
  }
  for (int level = coarsest; level >= 0; --level) {
    Vector<double>& sum = level == 0 ? z : z_[level - 1];
    levels_->scale(level, r_on(level), sum);
    if (level < coarsest) levels_->add_from_next(level, z_[level], sum);
  }
}

}  // namespace terrace
