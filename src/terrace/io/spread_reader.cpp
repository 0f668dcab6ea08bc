#include <algorithm>
#include <terrace/io/spread_reader.hpp>
#include <utility>

namespace terrace::detail {
namespace {

// Bounds the entries that are on their way at one time.
constexpr Index kPiecesPerRound = 8;

void ignore(std::vector<Entry>& /*entries*/) {}

// The number of ranks if there is none.
int first_rank_where(const Communicator& ranks, bool condition) {
  return -static_cast<int>(ranks.maximum(-(condition ? ranks.rank() : ranks.size())));
}

// Throws on all ranks the first message that is not empty, as it stands.
void throw_first_of(const Communicator& ranks, const std::string& message) {
  const int first = first_rank_where(ranks, !message.empty());
  if (first == ranks.size()) return;
  const std::vector<char> text = ranks.gather_all(
      std::vector<char>(message.begin(), ranks.rank() == first ? message.end() : message.begin()));
  throw Error({text.begin(), text.end()});
}

// The message of the Error that `work` throws, if any.
template <class Work>
std::string error_of(const Work& work) {
  try {
    work();
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

// Entries by the owners of their rows. A mirror image has the complement of its row.
class Outbox {
 public:
  Outbox(const MatrixMarketHeader& header, const Ownership& rows, bool transposes)
      : header_(header), rows_(rows), transposes_(transposes) {}

  void add(const std::vector<Entry>& entries) {
    for (Entry entry : entries) {
      if (header_.is_array && entry.value == 0) continue;
      if (transposes_) std::swap(entry.row, entry.column);
      parcel_for(entry.row).push_back(entry);
      if (header_.symmetry == Symmetry::general || entry.row == entry.column) continue;
      parcel_for(entry.column)
          .push_back({~entry.column, entry.row, mirror_factor(header_.symmetry) * entry.value});
    }
  }

  // This rank's own entries, which in a sorted file are nearly all, are not copied.
  template <class Take>
  void deliver(const Communicator& ranks, const Take& take) {
    for (const auto& [source, parcel] : ranks.deliver(std::exchange(others_, {}))) {
      take(source, parcel);
    }
    take(ranks.rank(), own_);
    own_.clear();
  }

 private:
  std::vector<Entry>& parcel_for(Index row) {
    return row >= first_ && row < end_ ? own_ : others_[rows_.owner(row)];
  }

  const MatrixMarketHeader& header_;
  const Ownership& rows_;
  bool transposes_;
  Index first_ = rows_.first(), end_ = first_ + rows_.size();
  std::vector<Entry> own_;
  Parcels<Entry> others_;
};

// The entries of this rank's rows, as they arrive.
class Inbox {
 public:
  Inbox(const Ownership& rows, Labels& columns, bool has_symmetry)
      : rows_(rows), columns_(columns), has_symmetry_(has_symmetry) {}

  void take(int source, const std::vector<Entry>& entries) {
    const Index first = rows_.first();
    labelled_.clear();
    for (const Entry& entry : entries) {
      const Index row = entry.row < 0 ? ~entry.row : entry.row;
      const Triplet own{static_cast<int>(row - first), columns_.of(entry.column), entry.value};
      labelled_.push_back(own);
      if (has_symmetry_ && row > entry.column) {
        (entry.row < 0 ? mirrored_below_ : listed_below_).emplace_back(own.row, own.column);
      }
    }
    const auto count = static_cast<Index>(labelled_.size());
    parts_.emplace(source, Triplets(rows_.size(), Symmetry::general, count))
        ->second.append(labelled_.data(), count);
  }

  // As Triplets::find_mirrored_pair.
  std::optional<std::pair<Index, Index>> find_mirrored_pair() {
    std::vector<Position> mirrored = std::exchange(mirrored_below_, {});
    const std::vector<Position> listed = std::exchange(listed_below_, {});
    if (!listed.empty()) std::sort(mirrored.begin(), mirrored.end());
    std::optional<std::pair<Index, Index>> least;
    for (const Position& position : listed) {
      if (!std::binary_search(mirrored.begin(), mirrored.end(), position)) continue;
      const std::pair found(rows_.first() + position.first, columns_.global(position.second));
      least = std::min(found, least.value_or(found));
    }
    return least;
  }

  Triplets in_the_order_of_the_file() && {
    Triplets all(rows_.size(), Symmetry::general, 0);
    for (auto& [source, part] : parts_) all.splice(std::move(part));
    return all;
  }

 private:
  using Position = std::pair<int, int>;

  const Ownership& rows_;
  Labels& columns_;
  bool has_symmetry_;
  std::vector<Triplet> labelled_;
  std::multimap<int, Triplets> parts_;
  std::vector<Position> listed_below_, mirrored_below_;
};

}  // namespace

SpreadReader::SpreadReader(Communicator ranks, std::filesystem::path path, std::size_t piece_bytes)
    : ranks_(std::move(ranks)), path_(std::move(path)), piece_bytes_(piece_bytes) {
  std::vector<FileOutline> outline;
  throw_first_of(ranks_, error_of([&] {
                   if (ranks_.rank() > 0) return;
                   stream_.emplace(path_, kMaxExtent * ranks_.size(), piece_bytes_);
                   outline.push_back(stream_->outline());
                 }));
  outline_ = ranks_.gather_all(outline).front();
}

void SpreadReader::open_share(Tally before) {
  const auto [begin, end] = *outline_.body;
  const Index length = (end - begin + ranks_.size() - 1) / ranks_.size();
  const Index first = std::min(end, begin + length * ranks_.rank());
  stream_.emplace(path_, outline_, ByteRange{first, std::min(end, first + length)}, before,
                  piece_bytes_);
  stream_start_ = before;
}

// A rank learns which lines and entries its share held only once all have been read. The first
// whose share was wrong then reads it again, and so fails just as one process would.
Tally SpreadReader::check_shares(std::string fault) {
  const Tally own{stream_->tally().lines - stream_start_.lines,
                  stream_->tally().entries - stream_start_.entries};
  const std::vector<Tally> shares = ranks_.gather_all(std::vector{own});
  Tally before{outline_.header_lines, 0};
  for (int rank = 0; rank < ranks_.rank(); ++rank) {
    before.lines += shares[rank].lines;
    before.entries += shares[rank].entries;
  }
  const bool is_last = ranks_.rank() + 1 == ranks_.size();
  const Index left = header().listed - before.entries - own.entries;
  const bool is_wrong = !fault.empty() || left < 0 || (is_last && left > 0);
  if (first_rank_where(ranks_, is_wrong) == ranks_.rank()) {
    const std::string placed = error_of([&] {
      open_share(before);
      stream_->read(ignore);
      if (is_last) stream_->require_complete();
    });
    fault = !placed.empty() ? placed : path_.string() + " has changed while it was being read";
  }
  throw_first_of(ranks_, fault);
  return before;
}

Index SpreadReader::read(const Ownership& rows, Labels& columns, Orientation orientation,
                         const AllocateRows& allocate) {
  const std::string name = path_.string();
  const bool has_symmetry = header().symmetry != Symmetry::general;
  const bool transposes = orientation == Orientation::transposed;
  constexpr double kBytesPerEntry = sizeof(Triplet) + sizeof(int) + sizeof(double);
  const double bytes =
      kBytesPerEntry * (has_symmetry ? 2 : 1) * static_cast<double>(header().listed) +
      sizeof(std::size_t) * static_cast<double>(rows.total());
  throw_first_of(ranks_, error_of([&] {
                   require_room_for(name, header(), bytes * ranks_.size_on_node() / ranks_.size());
                   if (outline_.body) open_share({});
                 }));
  // The place of an array's entry follows from the number of those before it.
  if (outline_.body && header().is_array) {
    open_share(check_shares(error_of([&] { stream_->read(ignore); })));
  }

  Inbox inbox(rows, columns, has_symmetry);
  Outbox outbox(header(), rows, transposes);
  std::string fault;
  for (bool has_more = stream_.has_value(); ranks_.any(has_more);) {
    if (std::exchange(has_more, false)) {
      fault = error_of([&] {
        has_more = stream_->read([&](auto& entries) { outbox.add(entries); }, kPiecesPerRound);
        if (!has_more && !outline_.body) stream_->require_complete();
      });
    }
    outbox.deliver(ranks_, [&](int source, const auto& entries) { inbox.take(source, entries); });
  }
  if (outline_.body) {
    check_shares(fault);
  } else {
    throw_first_of(ranks_, fault);
  }

  const auto pair = inbox.find_mirrored_pair();
  throw_first_of(ranks_, pair ? mirrored_pair_text(name, pair->first, pair->second) : "");
  const auto [entries, overflow] = std::move(inbox).in_the_order_of_the_file().compress(allocate);
  if (overflow) {
    const Index row = rows.first() + overflow->row;
    const Index column = columns.global(overflow->column);
    fault = overflow_text(name, transposes ? column : row, transposes ? row : column);
  }
  throw_first_of(ranks_, fault);
  return entries;
}

}  // namespace terrace::detail
