#pragma once

#include <terrace/io/entry_stream.hpp>
#include <terrace/kernels/sparse/labels.hpp>

namespace terrace::detail {

/// Reads a Matrix Market file on several ranks, none of which holds more than its own rows. Each
/// parses a share of a plain file's bytes, while the first alone streams a pipe or a gzip file. The
/// entries, and the errors, are those of MatrixMarketReader. All ranks make every call together.
class SpreadReader {
 public:
  /// Reads only the header.
  SpreadReader(Communicator ranks, std::filesystem::path path,
               std::size_t piece_bytes = EntryStream::kPieceBytes);

  const MatrixMarketHeader& header() const { return outline_.header; }

  enum class Orientation { as_listed, transposed };

  /// This rank's rows, with `columns` for labels, by which they are sorted. Returns the number of
  /// their entries.
  Index read(const Ownership& rows, Labels& columns, Orientation orientation,
             const AllocateRows& allocate);

 private:
  void open_share(Tally before);
  Tally check_shares(std::string fault);

  Communicator ranks_;
  std::filesystem::path path_;
  std::size_t piece_bytes_;
  FileOutline outline_;
  std::optional<EntryStream> stream_;
  Tally stream_start_;
};

}  // namespace terrace::detail
