#include <terrace/kernels/vector_ops.hpp>
#include <terrace/problems/callback_objective.hpp>
#include <utility>

namespace terrace {
namespace {

void check(const Communicator& ranks, const std::vector<ObjectiveCallbacks>& levels,
           const std::vector<TransferCallbacks>& transfers) {
  require(levels.size() == 1 || levels.size() == transfers.size() + 1,
          "a CallbackObjective needs one level, or one more than it has transfers, not ",
          levels.size(), " levels and ", transfers.size(), " transfers");
  for (std::size_t n = 0; n < levels.size(); ++n) {
    require(levels[n].size >= 0 && ranks.any(levels[n].size >= 1), "level ", n,
            " needs a positive size, not ", levels[n].size);
    require(bool(levels[n].value_and_gradient), "level ", n, " needs value_and_gradient");
    require(bool(levels[n].hessian_product) == bool(levels[0].hessian_product),
            "hessian_product must be given on all levels or on none, but levels 0 and ", n,
            " differ");
  }
  Index size = levels[0].size;
  for (std::size_t n = 0; n < transfers.size(); ++n) {
    require(transfers[n].fine_size == size, "transfer ", n, " has fine_size ",
            transfers[n].fine_size, ", but level ", n, " has size ", size,
            "; the finest level comes first");
    size = levels.size() > 1 ? levels[n + 1].size : transfers[n].coarse_size;
    require(transfers[n].coarse_size == size, "transfer ", n, " has coarse_size ",
            transfers[n].coarse_size, ", but level ", n + 1, " has size ", size);
  }
}

}  // namespace

CallbackObjective::CallbackObjective(const Context& context, std::vector<ObjectiveCallbacks> levels,
                                     const std::vector<TransferCallbacks>& transfers) {
  context.ranks().together([&] { check(context.ranks(), levels, transfers); });
  Shared shared{context, std::move(levels)};
  shared.sizes.push_back(shared.levels[0].size);
  for (const TransferCallbacks& transfer : transfers) {
    context.ranks().together([&] {
      shared.transfers.emplace_back(context, transfer,
                                    join_text("transfer ", shared.transfers.size()));
    });
    if (shared.levels.size() > 1) shared.transfers.back().require_state_restriction();
    shared.sizes.push_back(transfer.coarse_size);
  }
  layout_ = Layout::flat(shared.sizes[0]);
  shared_ = std::make_shared<Shared>(std::move(shared));
}

double CallbackObjective::value_and_gradient(const Vector<double>& x, Vector<double>& gradient) {
  require_alike("evaluating a CallbackObjective", *this, x, gradient);
  fill(gradient, 0);
  return context().ranks().sum(
      shared_->levels.at(depth_).value_and_gradient(x.view(), gradient.view()));
}

const Hessian& CallbackObjective::hessian(const Vector<double>& x) {
  require(has_hessian(), "this CallbackObjective has no hessian_product");
  hessian_point_ = x.view();
  return *this;
}

void CallbackObjective::apply(const Vector<double>& v, Vector<double>& product) const {
  fill(product, 0);
  shared_->levels.at(depth_).hessian_product(hessian_point_, v.view(), product.view());
}

void CallbackObjective::remove_null_space(Vector<double>& direction) const {
  if (depth_ < shared_->levels.size() && shared_->levels[depth_].remove_null_space) {
    shared_->levels[depth_].remove_null_space(direction.view());
  }
}

std::optional<Coarsening> CallbackObjective::coarsen() const {
  if (depth_ == shared_->transfers.size()) return std::nullopt;
  auto coarse = std::make_unique<CallbackObjective>(*this);
  coarse->layout_ = Layout::flat(shared_->sizes[++coarse->depth_]);
  return Coarsening{std::make_unique<CallbackTransfer>(shared_->transfers[depth_]),
                    std::move(coarse), shared_->levels.size() > 1};
}

}  // namespace terrace
