#include <cmath>
#include <terrace/hierarchy/callback_transfer.hpp>
#include <terrace/kernels/entrywise.hpp>
#include <terrace/kernels/vector_ops.hpp>
#include <utility>

namespace terrace {
namespace {

void call(const TransferCallbacks::Map& map, const Vector<double>& in, Vector<double>& out) {
  fill(out, 0);
  map(in.view(), out.view());
}

}  // namespace

CallbackTransfer::CallbackTransfer(const Context& context, TransferCallbacks callbacks,
                                   std::string name)
    : callbacks_(std::make_shared<TransferCallbacks>(std::move(callbacks))),
      name_(std::move(name)) {
  const TransferCallbacks& given = *callbacks_;
  require(given.prolong && given.restrict_gradient, name_,
          " needs both prolong and restrict_gradient");
  const auto total = [&](Index own) {
    return static_cast<Index>(context.ranks().sum(static_cast<double>(own)));
  };
  const Index fine_size = total(given.fine_size);
  const Index coarse_size = total(given.coarse_size);
  require(coarse_size >= 1 && coarse_size <= fine_size, name_,
          ": coarse_size must be from 1 to fine_size, which is ", fine_size, ", not ", coarse_size);
  require(!given.norm || (*given.norm > 0 && std::isfinite(*given.norm)), name_,
          ": the norm must be a positive number");
  Vector<double> fine(context, Layout::flat(given.fine_size));
  Vector<double> coarse(context, Layout::flat(given.coarse_size));
  check_transposes(fine, coarse);
  norm_ = given.norm ? *given.norm : estimate_norm(fine, coarse);
  require(norm_ > 0, name_, ": the prolongation is zero");
  if (given.restrict_state) return;
  fill(fine, 1);
  restrict_gradient(fine, coarse);
  column_sums_ = coarse;
}

// With u = P v + signs, the product u·P v cannot vanish by chance.
void CallbackTransfer::check_transposes(Vector<double>& fine, Vector<double>& coarse) const {
  Vector<double> u = zeros_like(fine);
  Vector<double> v = zeros_like(coarse);
  for (unsigned seed = 0; seed < 4; seed += 2) {
    fill_signs(v, seed);
    fill_signs(u, seed + 1);
    prolong(v, fine);
    const double size = terrace::norm(fine);
    add(1.0, fine, size / terrace::norm(u) / 2, u, u);
    restrict_gradient(u, coarse);
    const double forward = dot(u, fine);
    const double backward = dot(coarse, v);
    require(std::isfinite(forward) && std::isfinite(backward), name_, " gives NaN or infinity");
    require(std::abs(forward - backward) <= 1e-10 * size * size, name_,
            ": restrict_gradient must be the transpose of prolong, unscaled, but for random u and "
            "v, (R u)·v is ",
            backward, " and u·(P v) is ", forward, ", a difference of ", backward - forward);
  }
}

void CallbackTransfer::require_state_restriction() const {
  require(!column_sums_ || min_entry(*column_sums_) > 1e-8 * max_norm(*column_sums_), name_,
          " needs restrict_state: it cannot be derived, since the sum of a column of P is not "
          "positive");
}

void CallbackTransfer::prolong(const Vector<double>& coarse, Vector<double>& fine) const {
  call(callbacks_->prolong, coarse, fine);
}

void CallbackTransfer::restrict_gradient(const Vector<double>& fine, Vector<double>& coarse) const {
  call(callbacks_->restrict_gradient, fine, coarse);
}

void CallbackTransfer::restrict_state(const Vector<double>& fine, Vector<double>& coarse) const {
  if (!column_sums_) return call(callbacks_->restrict_state, fine, coarse);
  restrict_gradient(fine, coarse);
  divide(coarse, *column_sums_, coarse);
}

}  // namespace terrace
