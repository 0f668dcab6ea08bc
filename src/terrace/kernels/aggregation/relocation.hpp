#pragma once

// A coarse level is formed on the ranks of the fine points that it stands for, and may then move.

#include <memory>
#include <terrace/kernels/aggregation/lattice.hpp>
#include <terrace/kernels/aggregation/network.hpp>
#include <utility>
#include <variant>

namespace terrace {

/// Carries a level's vectors between the ranks that formed it and those that it has moved to.
class Relocation {
 public:
  using Copy = std::variant<Redistribution, detail::ListCopy>;

  Relocation(const Layout& as_formed, Copy forth, Copy back)
      : as_formed_(as_formed), forth_(std::move(forth)), back_(std::move(back)) {}

  const Layout& layout_as_formed() const { return as_formed_; }

  template <class T>
  void forth(const Vector<T>& as_formed, Vector<T>& moved) {
    run(forth_, as_formed, moved);
  }
  template <class T>
  void back(const Vector<T>& moved, Vector<T>& as_formed) {
    run(back_, moved, as_formed);
  }

 private:
  template <class T>
  static void run(Copy& copy, const Vector<T>& from, Vector<T>& to) {
    if (auto* fields = std::get_if<Redistribution>(&copy)) return fields->copy<T>({from}, {to});
    std::get<detail::ListCopy>(copy).run(from.data(), to.data());
  }

  Layout as_formed_;
  Copy forth_, back_;
};

template <class Level>
struct Placed {
  Level level;
  std::shared_ptr<Relocation> relocation{};  ///< null if it has stayed
};

/// Moves a small level onto fewer ranks.
Placed<Lattice> place(const Lattice& formed);

/// Also shifts odd cuts, so that each cell of the next level lies on one rank. If the network
/// moves, `formed` keeps its nodes but loses its links.
Placed<Network> place(Network& formed);

}  // namespace terrace
