#pragma once

#include <functional>
#include <terrace/hierarchy/transfer.hpp>

namespace terrace {

/// What callbacks read and write. Outputs arrive as zeros, so a callback may add into them. Its
/// kernels run on the Context's execution space, or else it fences.
using InputView = Kokkos::View<const double*, MemorySpace>;
using OutputView = Kokkos::View<double*, MemorySpace>;

/// A prolongation P between flat vectors, as an application applies it.
struct TransferCallbacks {
  using Map = std::function<void(InputView, OutputView)>;

  Index fine_size = 0;
  Index coarse_size = 0;
  Map prolong{};            ///< fine = P coarse
  Map restrict_gradient{};  ///< coarse = P^T fine
  /// A coarse point that stands for a fine one. By default P^T, with rows scaled to sum to 1.
  Map restrict_state{};
  /// The 2-norm of P, which by default is estimated.
  std::optional<double> norm{};
};

/// Copies share their data.
class CallbackTransfer final : public Transfer {
 public:
  /// Throws unless the two maps are each other's transposes. `name` begins the messages.
  CallbackTransfer(const Context& context, TransferCallbacks callbacks, std::string name);

  /// Throws unless `restrict_state` was given or can be derived.
  void require_state_restriction() const;

  void prolong(const Vector<double>& coarse, Vector<double>& fine) const override;
  void restrict_gradient(const Vector<double>& fine, Vector<double>& coarse) const override;
  void restrict_state(const Vector<double>& fine, Vector<double>& coarse) const override;
  double norm() const override { return norm_; }

 private:
  void check_transposes(Vector<double>& fine, Vector<double>& coarse) const;

  std::shared_ptr<const TransferCallbacks> callbacks_;
  std::string name_;
  std::optional<Vector<double>> column_sums_;
  double norm_ = 0;
};

}  // namespace terrace
