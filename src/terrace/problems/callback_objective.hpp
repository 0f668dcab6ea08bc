#pragma once

#include <terrace/hierarchy/callback_transfer.hpp>
#include <terrace/solvers/nonlinear/objective.hpp>
#include <vector>

namespace terrace {

/// An application's objective on one of its meshes.
struct ObjectiveCallbacks {
  Index size = 0;  ///< on this rank
  /// Returns this rank's share of the value, or NaN or infinity outside the objective's domain.
  std::function<double(InputView x, OutputView gradient)> value_and_gradient{};
  /// Optional. x is always the point evaluated last on this mesh.
  std::function<void(InputView x, InputView v, OutputView product)> hessian_product{};
  /// Optional, for singular problems: projects out, in place, the directions along which the
  /// objective is constant.
  std::function<void(OutputView direction)> remove_null_space{};
};

/// An objective on flat vectors, and its coarser levels, from callbacks.
class CallbackObjective final : public Objective, Hessian {
 public:
  /// `levels` begins with the finest, and `transfers[n]` joins levels n and n + 1. If only the
  /// finest is given, the coarser ones evaluate it through the transfers, which costs more.
  CallbackObjective(const Context& context, std::vector<ObjectiveCallbacks> levels,
                    const std::vector<TransferCallbacks>& transfers = {});

  const Context& context() const override { return shared_->context; }
  const Layout& layout() const override { return layout_; }
  double value_and_gradient(const Vector<double>& x, Vector<double>& gradient) override;
  const Hessian& hessian(const Vector<double>& x) override;
  bool has_hessian() const override { return bool(shared_->levels.front().hessian_product); }
  void remove_null_space(Vector<double>& direction) const override;
  std::optional<Coarsening> coarsen() const override;

 private:
  struct Shared {
    Context context;
    std::vector<ObjectiveCallbacks> levels;
    std::vector<CallbackTransfer> transfers{};
    std::vector<Index> sizes{};
  };

  void apply(const Vector<double>& v, Vector<double>& product) const override;

  std::shared_ptr<const Shared> shared_;
  std::size_t depth_ = 0;
  Layout layout_;
  InputView hessian_point_;
};

}  // namespace terrace
