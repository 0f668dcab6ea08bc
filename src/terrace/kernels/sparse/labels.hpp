#pragma once

#include <terrace/kernels/sparse/halo_exchange.hpp>
#include <terrace/kernels/upload.hpp>
#include <unordered_map>

namespace terrace::detail {

/// Local numbers while a setup still learns of new ghosts, which take the next free ones. A
/// negative label stands for nothing.
class Labels {
 public:
  Labels(Context context, Ownership ownership);
  /// Begins with the local numbers of a Halo.
  explicit Labels(const Halo& halo);

  const Context& context() const { return context_; }
  const Ownership& ownership() const { return ownership_; }
  int own() const { return ownership_.size(); }
  int size() const { return own() + static_cast<int>(ghosts_.size()); }

  int of(Index number);
  Index global(int label) const {
    return label < own() ? ownership_.first() + label : ghosts_[label - own()];
  }

  /// With `width` consecutive labels in place of each.
  Labels scaled(int width) const;

  /// The labels for a Halo's local numbers of the same items.
  DeviceArray<int> translate(const Halo& from, const DeviceArray<const int>& numbers);

  /// For each ghost of `halo`, the label here of what `label_of(item)` means to its owner.
  template <class LabelOf>
  DeviceArray<int> of_ghosts(const Halo& halo, const LabelOf& label_of) {
    const auto ghosts = upload(context_, "terrace::sparse::labels", ghosts_);
    const GlobalNumbers numbers{ownership_.first(), own(), 0, ghosts.data()};
    start_sharing_each<Index>(halo, 1, GlobalOf<LabelOf>{numbers, label_of});
    return take_arrivals(halo);
  }

  /// The Halo of the ghosts that occur among some labels, which become its local numbers. All ranks
  /// call it together.
  Halo settle(int* labels, Index count) const;

  template <class LabelOf>
  struct GlobalOf {
    GlobalNumbers numbers;
    LabelOf label_of;

    KOKKOS_INLINE_FUNCTION Index operator()(int item, int /*c*/) const {
      const int label = label_of(item);
      return label < 0 ? -1 : numbers(label);
    }
  };

 private:
  DeviceArray<int> take_arrivals(const Halo& halo);

  Context context_;
  Ownership ownership_;
  std::vector<Index> ghosts_;
  /// The first ghosts rise, and so need no entry in the table.
  Index rising_ = 0;
  std::unordered_map<Index, int> later_;
};

/// Gives the ghosts in an array over all local numbers of `halo` the labels of their originals.
void fill_ghost_labels(const Halo& halo, Labels& labels, int* values);

}  // namespace terrace::detail
