#pragma once

#include <memory>
#include <terrace/hierarchy/linear_hierarchy.hpp>
#include <terrace/kernels/grid/stencil.hpp>
#include <terrace/solvers/linear/multigrid_options.hpp>
#include <terrace/solvers/stopping.hpp>

namespace terrace {

/// Solves symmetric positive definite systems A x = b. Construction is the setup, which any number
/// of solves share.
class Multigrid {
 public:
  explicit Multigrid(const Stencil<double>& a, const MultigridOptions& options = {});
  explicit Multigrid(std::shared_ptr<const LinearHierarchy> hierarchy,
                     const MultigridOptions& options = {});
  Multigrid(Multigrid&&) noexcept;
  Multigrid& operator=(Multigrid&&) noexcept;
  ~Multigrid();

  /// `x` holds the start, and then the last iterate.
  Report solve(const Vector<double>& b, Vector<double>& x, const Stopping& stopping = {});

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
  double setup_seconds_ = 0;
};

}  // namespace terrace
