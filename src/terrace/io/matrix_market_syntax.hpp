#pragma once

// The lines of a Matrix Market file. Every text here ends in '\n', and what is wrong with a line is
// thrown as a TextFault.

#include <string_view>
#include <terrace/io/triplets.hpp>

namespace terrace::detail {

struct MatrixMarketHeader {
  bool is_vector = false;   ///< Lines have no column.
  bool is_array = false;    ///< Lines have no indices, and go down the columns.
  bool is_pattern = false;  ///< Lines have no value, which is 1.
  Symmetry symmetry = Symmetry::general;
  Index rows = 0;
  Index columns = 1;
  Index listed = 0;  ///< The entries in the file, before any mirroring.

  int numbers_per_entry() const {
    return (is_array ? 0 : is_vector ? 1 : 2) + (is_pattern ? 0 : 1);
  }
};

/// Each returns false for a blank line or a comment.
bool parse_banner(std::string_view line, MatrixMarketHeader& header);
bool parse_sizes(std::string_view line, Index largest_extent, MatrixMarketHeader& header);

/// What `parse_entries` made of a text. After a TextFault it holds the lines before the bad one.
struct ParsedLines {
  Index lines = 0;
  std::vector<Entry> entries;  ///< Those of an array have only their values.
};

/// More than `limit` entries are a fault.
void parse_entries(std::string_view text, const MatrixMarketHeader& header, Index limit,
                   ParsedLines& parsed);

}  // namespace terrace::detail
