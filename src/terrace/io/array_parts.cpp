// A box lies in the file as many short rows, which parallel file systems serve badly. So the ranks
// trade their boxes for one long stretch of the file each, a batch at a time.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <terrace/io/array_parts.hpp>
#include <terrace/kernels/error.hpp>

namespace terrace {
namespace {

using detail::StoredArray;

// Items of the array, counted in the file's order.
struct Stretch {
  Index begin, end;

  Index size() const { return end - begin; }
};

// Where the box's entry number `place` lies in the array.
Index offset_of(const Shape& shape, const ArrayBox& box, Index place) {
  Index offset = 0;
  Index stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    offset += (box.first[axis] + place % box.extent[axis]) * stride;
    place /= box.extent[axis];
  }
  return offset;
}

// The number of the box's entries that lie before an offset.
Index count_before(const Shape& shape, const ArrayBox& box, Index offset) {
  Index inside = box.size();
  Index stride = item_count(shape);
  Index count = 0;
  for (std::size_t axis = 0; axis < shape.size() && inside > 0; ++axis) {
    inside /= box.extent[axis];
    stride /= shape[axis];
    const Index slices = offset / stride - box.first[axis];
    count += std::clamp<Index>(slices, 0, box.extent[axis]) * inside;
    if (slices < 0 || slices >= box.extent[axis]) break;
    offset %= stride;
  }
  return count;
}

// The box's entries within a stretch of the array.
Stretch places_in(const Shape& shape, const ArrayBox& box, Stretch stretch) {
  return {count_before(shape, box, stretch.begin), count_before(shape, box, stretch.end)};
}

// How many entries of a box follow one another in the array.
Index row_length(const Shape& shape, const ArrayBox& box) {
  Index length = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    length *= box.extent[axis];
    if (box.extent[axis] != shape[axis]) break;
  }
  return length;
}

bool all_are_contiguous(const Communicator& ranks, const Shape& shape, const ArrayBox& box) {
  require(box.first.size() == shape.size() && box.extent.size() == shape.size(),
          "a box needs as many axes as its array");
  require(ranks.sum(static_cast<double>(box.size())) == static_cast<double>(item_count(shape)),
          "the ranks' boxes must cover the array of shape ", shape_text(shape), " once");
  return !ranks.any(box.size() > row_length(shape, box));
}

class Trade {
 public:
  Trade(const Communicator& ranks, const StoredArray& array, const ArrayBox& own)
      : array_(array),
        total_(item_count(array.shape)),
        share_((total_ + ranks.size() - 1) / ranks.size()),
        firsts_(ranks.gather_all(own.first)),
        extents_(ranks.gather_all(own.extent)) {}

  Index rounds() const { return (share_ + array_.batch - 1) / array_.batch; }

  Stretch stretch(int rank, Index round) const {
    const Index last = std::min(total_, (rank + Index{1}) * share_);
    const Index begin = std::min(last, rank * share_ + round * array_.batch);
    return {begin, std::min(last, begin + array_.batch)};
  }

  // Calls `visit(start, bytes)` for each row of a rank's box in a stretch, from which it counts.
  template <class Visit>
  void for_each_row(int rank, Stretch stretch, const Visit& visit) const {
    const Shape& shape = array_.shape;
    const auto part = [&](const Shape& all) {
      const auto axes = static_cast<Index>(shape.size());
      return Shape(all.begin() + rank * axes, all.begin() + (rank + 1) * axes);
    };
    const ArrayBox box{part(firsts_), part(extents_)};
    const Index length = row_length(shape, box);
    const Stretch places = places_in(shape, box, stretch);
    for (Index place = places.begin; place < places.end;) {
      const Index count = std::min(length - place % length, places.end - place);
      visit((offset_of(shape, box, place) - stretch.begin) * array_.item_bytes,
            count * array_.item_bytes);
      place += count;
    }
  }

 private:
  const StoredArray& array_;
  Index total_, share_;
  Shape firsts_, extents_;
};

}  // namespace

Index item_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies<>());
}

ArrayBox ArrayBox::reversed(std::size_t count) const {
  ArrayBox box = *this;
  for (Shape* numbers : {&box.first, &box.extent}) {
    std::reverse(numbers->begin(), numbers->begin() + static_cast<Index>(count));
  }
  return box;
}

void require_numbers(const Communicator& ranks, const std::string& name,
                     const std::vector<double>& values, const ArrayBox& box,
                     Infinities infinities) {
  const auto bad = std::find_if(values.begin(), values.end(), [&](double value) {
    return infinities == Infinities::allowed ? std::isnan(value) : !std::isfinite(value);
  });
  if (!ranks.any(bad != values.end())) return;
  // Its index and whether it is NaN, so that all ranks can name the first.
  Shape found;
  if (bad != values.end()) {
    found = box.first;
    Index place = bad - values.begin();
    for (std::size_t axis = found.size(); axis-- > 0; place /= box.extent[axis]) {
      found[axis] += place % box.extent[axis];
    }
    found.push_back(std::isnan(*bad) ? 1 : 0);
  }
  const Shape all = ranks.gather_all(found);
  const auto length = static_cast<Index>(box.first.size()) + 1;
  found.assign(all.begin(), all.begin() + length);
  for (auto other = all.begin(); other != all.end(); other += length) {
    found = std::min(found, Shape(other, other + length));
  }
  const char* kind = found.back() == 1 ? "NaN" : "infinity";
  found.pop_back();
  throw Error(join_text(name, " holds ", kind, " at index ", shape_text(found)));
}

namespace detail {

void write_box(const Communicator& ranks, OpenFile& file, const StoredArray& array,
               const ArrayBox& box, const void* items) {
  const Index width = array.item_bytes;
  if (all_are_contiguous(ranks, array.shape, box)) {
    if (box.size() == 0) return;
    file.write(array.start + offset_of(array.shape, box, 0) * width, items, box.size() * width);
    return;
  }
  const Trade trade(ranks, array, box);
  const auto* bytes = static_cast<const char*>(items);
  std::vector<char> batch;
  for (Index round = 0; round < trade.rounds(); ++round) {
    Parcels<char> outgoing;
    for (int rank = 0; rank < ranks.size(); ++rank) {
      const Stretch places = places_in(array.shape, box, trade.stretch(rank, round));
      if (places.size() == 0) continue;
      outgoing[rank].assign(bytes + places.begin * width, bytes + places.end * width);
    }
    const Stretch own = trade.stretch(ranks.rank(), round);
    batch.resize(own.size() * width);
    for (const auto& [rank, parcel] : ranks.deliver(outgoing)) {
      const char* next = parcel.data();
      trade.for_each_row(rank, own, [&](Index start, Index count) {
        std::copy_n(std::exchange(next, next + count), count, batch.data() + start);
      });
    }
    file.write(array.start + own.begin * width, batch.data(), own.size() * width);
  }
}

void read_box(const Communicator& ranks, OpenFile& file, const StoredArray& array,
              const ArrayBox& box, const TakeItems& take) {
  const Index width = array.item_bytes;
  std::vector<char> batch;
  const auto read = [&](Index offset, Index count) {
    batch.resize(count * width);
    file.read(array.start + offset * width, batch.data(), count * width);
  };
  if (all_are_contiguous(ranks, array.shape, box)) {
    // Small enough to be still in cache when it is taken.
    const Index most = std::min(array.batch, Index{1} << 16);
    for (Index place = 0; place < box.size(); place += most) {
      const Index count = std::min(most, box.size() - place);
      read(offset_of(array.shape, box, place), count);
      take(place, batch.data(), count);
    }
    return;
  }
  const Trade trade(ranks, array, box);
  for (Index round = 0; round < trade.rounds(); ++round) {
    const Stretch own = trade.stretch(ranks.rank(), round);
    read(own.begin, own.size());
    Parcels<char> outgoing;
    for (int rank = 0; rank < ranks.size(); ++rank) {
      trade.for_each_row(rank, own, [&](Index start, Index count) {
        std::vector<char>& parcel = outgoing[rank];
        parcel.insert(parcel.end(), batch.data() + start, batch.data() + start + count);
      });
    }
    for (auto& [rank, parcel] : ranks.deliver(outgoing)) {
      const Stretch places = places_in(array.shape, box, trade.stretch(rank, round));
      take(places.begin, parcel.data(), places.size());
    }
  }
}

}  // namespace detail
}  // namespace terrace
