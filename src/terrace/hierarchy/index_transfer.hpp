#pragma once

#include <terrace/hierarchy/transfer.hpp>
#include <terrace/kernels/entrywise.hpp>
#include <vector>

namespace terrace {

/// Throws if an index is repeated, or not from `first` to `end - 1`; `name` begins the message.
std::vector<Index> sorted_index_set(std::vector<Index> indices, Index first, Index end,
                                    const std::string& name);

/// Puts the entries of a flat vector at chosen places in a larger one.
class IndexTransfer final : public Transfer {
 public:
  /// Indices count this rank's entries, on a grid in the order of `to_host`. Throws if one is out
  /// of range or repeated; `name` begins the message.
  IndexTransfer(const Context& context, const Layout& whole, std::vector<Index> indices,
                const std::string& name);

  void prolong(const Vector<double>& coarse, Vector<double>& fine) const override;
  void restrict_gradient(const Vector<double>& fine, Vector<double>& coarse) const override {
    gather(fine, offsets_, coarse);
  }
  void restrict_state(const Vector<double>& fine, Vector<double>& coarse) const override {
    gather(fine, offsets_, coarse);
  }
  double norm() const override { return 1; }

 private:
  Offsets offsets_;
};

}  // namespace terrace
