#pragma once

#include <string>
#include <terrace/kernels/modes.hpp>
#include <terrace/kernels/products.hpp>
#include <terrace/kernels/vector.hpp>
#include <vector>

namespace terrace {

/// What a multigrid cycle needs from every level, in one precision. Level 0 is the finest, and the
/// transfers of a level lead to and from the next.
template <class T>
class CycleLevels {
 public:
  virtual ~CycleLevels() = default;

  /// Takes the new values of a hierarchy that has been updated.
  virtual void refresh() {}

  /// The operators here are this multiple of the hierarchy's, chosen to keep them in range.
  virtual double scale() const = 0;

  virtual void smooth(int level, const Vector<T>& b, Vector<T>& x, int sweeps,
                      SweepOrder order) = 0;
  /// Forward sweeps that take x as zero, whatever it holds.
  virtual void smooth_from_zero(int level, const Vector<T>& b, Vector<T>& x, int sweeps) = 0;
  virtual void residual(int level, const Vector<T>& b, const Vector<T>& x, Vector<T>& r) = 0;
  virtual void restrict_residual(int level, const Vector<T>& fine, Vector<T>& coarse) = 0;
  /// The way down from a zero start, for levels that can share work between its steps.
  virtual void start_down(int level, const Vector<T>& b, Vector<T>& x, int sweeps, Vector<T>& r,
                          Vector<T>& coarse) {
    smooth_from_zero(level, b, x, sweeps);
    residual(level, b, x, r);
    restrict_residual(level, r, coarse);
  }
  virtual void prolong(int level, const Vector<T>& coarse, Vector<T>& fine, Update update) = 0;
  virtual void solve_coarsest(const Vector<T>& b, Vector<T>& x) = 0;

  virtual Products products(int level, const Vector<T>& b, const Vector<T>& x,
                            const Vector<T>& y) = 0;
};

/// What full multigrid needs from every level, in double.
class SolutionLevels {
 public:
  virtual ~SolutionLevels() = default;

  /// r = factor (b - A x), computed in double. Returns r·r.
  virtual double level_residual(int level, const Vector<double>& b, const Vector<double>& x,
                                double factor, Vector<float>& r) const = 0;
  virtual double level_residual(int level, const Vector<double>& b, const Vector<double>& x,
                                double factor, Vector<double>& r) const = 0;

  /// coarse = P^T fine, from `level` to the next.
  virtual void restrict_residual(int level, const Vector<double>& fine,
                                 Vector<double>& coarse) const = 0;

  /// Carries a smooth solution up from the next level, as accurately as it can.
  virtual void interpolate(int level, const Vector<double>& coarse, Vector<double>& fine,
                           Update update) const = 0;
};

/// The levels of a symmetric positive definite system.
class LinearHierarchy {
 public:
  /// How a cycle is best spent on a level.
  struct Effort {
    int pre_sweeps;
    int post_sweeps;
    bool visit_twice;  ///< for each visit to the level above
  };

  struct Traits {
    bool fits_float;    ///< whether the coefficients' range allows cycles in float
    bool needs_krylov;  ///< whether cycles alone may converge slowly
    int sweeps;         ///< the number per cycle on the finest level that solves fastest
    /// One per level, if the levels shrink unevenly.
    std::vector<Effort> efforts{};
    /// Whether a correction may be twice too long, so that a second visit must first measure it.
    bool measures_corrections = false;
  };

  virtual ~LinearHierarchy() = default;

  virtual const Context& context() const = 0;
  virtual int levels() const = 0;
  virtual const Layout& layout(int level) const = 0;
  virtual std::string name(int level) const = 0;
  /// The stored entries of a level's matrix; 0 for a stencil.
  virtual Index entries(int /*level*/) const { return 0; }
  virtual Traits traits() const = 0;

  /// r = factor (b - A x) on the finest level, computed in double. Returns r·r.
  virtual double scaled_residual(const Vector<double>& b, const Vector<double>& x, double factor,
                                 Vector<float>& r) const = 0;
  virtual double scaled_residual(const Vector<double>& b, const Vector<double>& x, double factor,
                                 Vector<double>& r) const = 0;

  /// A bound on the norm of the residual that rounding x to double can cause.
  virtual double rounding_error(const Vector<double>& x) const = 0;

  virtual std::unique_ptr<CycleLevels<float>> float_levels(SmootherKind, double weight) const = 0;
  virtual std::unique_ptr<CycleLevels<double>> double_levels(SmootherKind, double weight) const = 0;

  /// None if the coarse levels give corrections, but no good solutions of their own.
  virtual const SolutionLevels* solution_levels() const { return nullptr; }
};

}  // namespace terrace
