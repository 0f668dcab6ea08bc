#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <iterator>
#include <numeric>
#include <terrace/io/host_threads.hpp>
#include <terrace/io/triplets.hpp>
#include <utility>

namespace terrace::detail {
namespace {

// 32 MiB, from which on malloc always returns a freed block to the system.
constexpr Index kBlockSize = Index{1} << 21;

// Marks the places that summing has left over.
constexpr int kVacant = -1;

struct RowRange {
  int begin, end;

  bool holds(int row) const {
    return static_cast<unsigned>(row - begin) < static_cast<unsigned>(end - begin);
  }
};

template <class Block, class Visit>
void for_each_in(const Block& block, RowRange range, Symmetry symmetry, const Visit& visit) {
  const bool mirrored = symmetry != Symmetry::general;
  const double factor = mirror_factor(symmetry);
  // Selecting without a branch saves a misprediction per entry of a shuffled file.
  constexpr Index kBatch = 256;
  Triplet selected[2 * kBatch];
  for (Index first = 0; first < block.size; first += kBatch) {
    int count = 0;
    for (Index n = first, end = std::min(first + kBatch, block.size); n < end; ++n) {
      const Triplet& entry = block.triplets[n];
      selected[count] = entry;
      count += range.holds(entry.row);
      if (!mirrored) continue;
      selected[count] = {entry.column, entry.row, factor * entry.value};
      count += int{range.holds(entry.column)} & int{entry.row != entry.column};
    }
    for (int n = 0; n < count; ++n) visit(selected[n].row, selected[n].column, selected[n].value);
  }
}

// Keeps repeated entries in their order.
void sort_row(int* indices, double* values, Index size, std::vector<Triplet>& scratch) {
  constexpr Index kShortRow = 64;
  if (size <= kShortRow) {
    for (Index n = 1; n < size; ++n) {
      const int index = indices[n];
      const double value = values[n];
      Index place = n;
      for (; place > 0 && indices[place - 1] > index; --place) {
        indices[place] = indices[place - 1];
        values[place] = values[place - 1];
      }
      indices[place] = index;
      values[place] = value;
    }
    return;
  }
  scratch.resize(size);
  for (Index n = 0; n < size; ++n) scratch[n] = {0, indices[n], values[n]};
  std::stable_sort(scratch.begin(), scratch.end(),
                   [](const Triplet& a, const Triplet& b) { return a.column < b.column; });
  for (Index n = 0; n < size; ++n) {
    indices[n] = scratch[n].column;
    values[n] = scratch[n].value;
  }
}

// Sorts rows and sums their repeated entries.
class RowMerger {
 public:
  void merge(int row, int* indices, double* values, Index size) {
    if (std::adjacent_find(indices, indices + size, std::greater_equal<>()) == indices + size) {
      return;
    }
    sort_row(indices, values, size, scratch_);
    Index last = 0;
    for (Index n = 1; n < size; ++n) {
      if (indices[n] == indices[last]) {
        values[last] += values[n];
        if (!overflow && !std::isfinite(values[last])) overflow = {row, indices[n], values[last]};
      } else {
        indices[++last] = indices[n];
        values[last] = values[n];
      }
    }
    std::fill(indices + last + 1, indices + size, kVacant);
    vacancies += size - last - 1;
  }

  Index vacancies = 0;
  std::optional<Triplet> overflow;

 private:
  std::vector<Triplet> scratch_;
};

template <class T>
void release_pages(T* begin, T* end) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* start = begin;
  std::size_t bytes = (end - begin) * sizeof(T);
  if (std::align(page, page, start, bytes)) madvise(start, bytes / page * page, MADV_DONTNEED);
}

void close_vacancies(const RowArrays& out, int rows) {
  std::size_t from = 0, to = 0;
  for (int row = 0; row < rows; ++row) {
    for (; from < out.offsets[row + 1]; ++from) {
      if (out.indices[from] == kVacant) continue;
      out.indices[to] = out.indices[from];
      out.values[to++] = out.values[from];
    }
    out.offsets[row + 1] = to;
  }
  release_pages(out.indices + to, out.indices + from);
  release_pages(out.values + to, out.values + from);
}

}  // namespace

struct Triplets::Block {
  explicit Block(Index capacity) : triplets(capacity) {}

  HostArray<Triplet> triplets;
  Index size = 0;
  int least_row = INT_MAX, greatest_row = -1;  // Mirror images included.
};

template <class Item>
void Triplets::append(const Item* first, Index count) {
  size_ += count;
  while (count > 0) {
    if (blocks_.empty() || blocks_.back()->size == blocks_.back()->triplets.size()) {
      blocks_.push_back(std::make_shared<Block>(std::min(room_, kBlockSize)));
      room_ -= blocks_.back()->triplets.size();
    }
    Block& block = *blocks_.back();
    const Index taken = std::min(count, block.triplets.size() - block.size);
    const bool mirrored = symmetry_ != Symmetry::general;
    Triplet* const out = block.triplets.data() + block.size;
    int least = block.least_row, greatest = block.greatest_row, below = 0, above = 0;
    for (Index n = 0; n < taken; ++n) {
      const auto row = static_cast<int>(first[n].row), column = static_cast<int>(first[n].column);
      out[n] = {row, column, first[n].value};
      const int other = mirrored ? column : row;
      least = std::min(least, std::min(row, other));
      greatest = std::max(greatest, std::max(row, other));
      below += row > other ? 1 : 0;
      above += row < other ? 1 : 0;
    }
    block.size += taken;
    block.least_row = least;
    block.greatest_row = greatest;
    below_ += below;
    above_ += above;
    first += taken;
    count -= taken;
  }
}

template void Triplets::append(const Triplet*, Index);
template void Triplets::append(const Entry*, Index);

void Triplets::splice(Triplets other) {
  size_ += other.size_;
  below_ += other.below_;
  above_ += other.above_;
  std::move(other.blocks_.begin(), other.blocks_.end(), std::back_inserter(blocks_));
}

std::optional<Triplet> Triplets::find_mirrored_pair() const {
  if (below_ == 0 || above_ == 0) return std::nullopt;
  std::vector<std::pair<int, int>> images;
  images.reserve(above_);
  for (const auto& block : blocks_) {
    for_each_in(*block, {0, rows_}, Symmetry::general, [&](int row, int column, double) {
      if (row < column) images.emplace_back(column, row);
    });
  }
  std::sort(images.begin(), images.end());
  std::optional<Triplet> least;
  for (const auto& block : blocks_) {
    for (Index n = 0; n < block->size; ++n) {
      const Triplet& entry = block->triplets[n];
      const std::pair position(entry.row, entry.column);
      if (least && position >= std::pair(least->row, least->column)) continue;
      if (std::binary_search(images.begin(), images.end(), position)) least = entry;
    }
  }
  return least;
}

Triplets::Compressed Triplets::compress(const AllocateRows& allocate) && {
  const Index entries = size_ + below_ + above_;
  const RowArrays out = allocate(entries);

  // A thread owns a range of rows, and shares in the blocks that reach it.
  constexpr double kWorthAThread = 1e4;
  const int parts = host_threads(static_cast<double>(entries) / kWorthAThread);
  const auto range_of = [&](int part) {
    return RowRange{static_cast<int>(Index{rows_} * part / parts),
                    static_cast<int>(Index{rows_} * (part + 1) / parts)};
  };
  std::vector<Blocks> shares(parts);
  std::vector<std::size_t> starts(parts + 1);
  std::size_t* const cursors = out.offsets + 1;
  for_each_part(parts, [&](int part) {
    const RowRange range = range_of(part);
    std::fill(cursors + range.begin, cursors + range.end, 0);
    for (const auto& block : blocks_) {
      if (block->least_row >= range.end || block->greatest_row < range.begin) continue;
      shares[part].push_back(block);
      for_each_in(*block, range, symmetry_, [&](int row, int, double) { ++cursors[row]; });
    }
    starts[part + 1] = std::accumulate(cursors + range.begin, cursors + range.end, std::size_t{0});
  });
  blocks_.clear();
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  // Each cursor moves from its row's start to its end, which is the next row's offset.
  out.offsets[0] = 0;
  std::vector<RowMerger> mergers(parts);
  for_each_part(parts, [&](int part) {
    const RowRange range = range_of(part);
    std::size_t start = starts[part];
    for (int row = range.begin; row < range.end; ++row) {
      const std::size_t count = std::exchange(cursors[row], start);
      start += count;
    }
    for (auto& block : shares[part]) {
      for_each_in(*block, range, symmetry_, [&](int row, int column, double value) {
        const std::size_t place = cursors[row]++;
        out.indices[place] = column;
        out.values[place] = value;
      });
      block.reset();
    }
    RowMerger merger;
    start = starts[part];
    for (int row = range.begin; row < range.end; start = cursors[row++]) {
      merger.merge(row, out.indices + start, out.values + start,
                   static_cast<Index>(cursors[row] - start));
    }
    mergers[part] = std::move(merger);
  });

  Compressed result{entries, std::nullopt};
  for (const RowMerger& merger : mergers) {
    result.entries -= merger.vacancies;
    if (!result.overflow) result.overflow = merger.overflow;
  }
  if (result.entries < entries) close_vacancies(out, rows_);
  return result;
}

}  // namespace terrace::detail
