#include <algorithm>
#include <cstdint>
#include <limits>
#include <random>
#include <terrace/io/npy.hpp>
#include <terrace/kernels/error.hpp>
#include <terrace/kernels/memory.hpp>

#include "support/files.hpp"

namespace terrace::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Npy : public testing::Test {
 protected:
  std::vector<double> read(const std::string& bytes) const {
    write_file(path_, bytes);
    return NpyReader(path_).values();
  }

  void expect_refusal(const std::string& bytes, const std::string& cause) const {
    EXPECT_THAT([&] { read(bytes); },
                ThrowsMessage<Error>(AllOf(HasSubstr("a.npy"), HasSubstr(cause))));
  }

  /// In both byte orders.
  template <class T>
  void expect_reads(const std::string& type, const std::vector<T>& items,
                    const std::vector<double>& expected) const {
    const std::string shape = join_text('(', items.size(), ",)");
    std::string data = bytes_of(items);
    EXPECT_EQ(read(npy_bytes(npy_header('<' + type, shape), data)), expected) << type;
    for (auto item = data.begin(); item != data.end(); item += sizeof(T)) {
      std::reverse(item, item + sizeof(T));
    }
    EXPECT_EQ(read(npy_bytes(npy_header('>' + type, shape), data)), expected) << type;
  }

  template <class... Types>
  void expect_reads_extremes(char kind) const {
    const auto expect = [&](auto lowest, auto highest) {
      expect_reads(join_text(kind, sizeof(lowest)), std::vector{lowest, highest},
                   {static_cast<double>(lowest), static_cast<double>(highest)});
    };
    (expect(std::numeric_limits<Types>::lowest(), std::numeric_limits<Types>::max()), ...);
  }

  ScratchFolder folder_;
  std::filesystem::path path_ = folder_ / "a.npy";
  std::string two_numbers_ = bytes_of<double>({1, 2});
  std::string valid_ = npy_bytes(npy_header("<f8", "(2,)"), two_numbers_);
};

TEST_F(Npy, ReadsEveryRealType) {
  expect_reads_extremes<float, double>('f');
  expect_reads_extremes<std::int8_t, std::int16_t, std::int32_t, std::int64_t>('i');
  expect_reads_extremes<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>('u');
  expect_reads<long double>(join_text('f', sizeof(long double)), {-1.5L, 0.1L}, {-1.5, 0.1});
  expect_reads<std::uint16_t>("f2", {0x3C00, 0xC100, 0x7BFF, 0x0001}, {1, -2.5, 65504, 0x1p-24});
  EXPECT_THAT(read(npy_bytes(npy_header("|b1", "(2,)"), {1, 0})), ElementsAre(1, 0));
}

TEST_F(Npy, ReordersAFortranArray) {
  // Larger than one read.
  constexpr int kI = 7, kJ = 50, kK = 31;
  std::vector<std::int32_t> stored;
  for (int k = 0; k < kK; ++k) {
    for (int j = 0; j < kJ; ++j) {
      for (int i = 0; i < kI; ++i) stored.push_back((i * kJ + j) * kK + k);
    }
  }
  const auto values = read(npy_bytes(npy_header("<i4", "(7, 50, 31)", true), bytes_of(stored)));
  std::sort(stored.begin(), stored.end());
  EXPECT_EQ(values, std::vector<double>(stored.begin(), stored.end()));
  EXPECT_THAT(NpyReader(path_).shape(), ElementsAre(kI, kJ, kK));
}

TEST_F(Npy, ReadsEveryVersionAndSpellingOfTheHeader) {
  const std::string usual = npy_header("<f8", "(2,)");
  const std::string headers[] = {usual, usual + std::string(128, ' '), npy_header("<f8", "(2L,)"),
                                 R"({"shape":(1,2),"fortran_order":False,"descr":"=f8"})"};
  for (const std::string& header : headers) {
    for (char version = 1; version <= 3; ++version) {
      EXPECT_THAT(read(npy_bytes(header, two_numbers_, version)), ElementsAre(1, 2)) << header;
    }
  }
}

TEST_F(Npy, NamesWhatTheFileHoldsInstead) {
  const std::pair<const char*, const char*> types[] = {
      {"<c16", "complex"}, {"|O", "objects"}, {"<U4", "text"}, {"<f3", "'<f3'"}, {"", "type ''"}};
  for (const auto& [type, cause] : types) {
    expect_refusal(npy_bytes(npy_header(type, "(1,)"), two_numbers_), cause);
  }
  expect_refusal(
      npy_bytes("{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': (2,)}", two_numbers_),
      "structured");
  expect_refusal(npy_bytes(npy_header("<f8", "(3, 0)"), ""), "(3, 0) is empty");
  expect_refusal("", "empty");
  expect_refusal("PK\3\4 and an archive", ".npz");
  expect_refusal("1.0, 2.0\n", "not a NumPy");
  expect_refusal(npy_bytes(npy_header("<f8", "(2,)"), two_numbers_, 4), "version is 4.0");
  EXPECT_THAT([&] { NpyReader(folder_ / "b.npy"); }, ThrowsMessage<Error>(HasSubstr("No such")));
  EXPECT_THAT([&] { NpyReader(folder_ / "."); }, ThrowsMessage<Error>(HasSubstr("regular file")));
}

TEST_F(Npy, RefusesADamagedHeader) {
  for (const char* shape : {"(-2,)", "(2.0,)", "2", "(2", "(18446744073709551615,)", "((2,),)"}) {
    expect_refusal(npy_bytes(npy_header("<f8", shape), two_numbers_), "damaged");
  }
  expect_refusal(npy_bytes("{'descr': '<f8', 'shape': (2,)}", two_numbers_), "damaged");
  expect_refusal(std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12), "claims 4294967295 bytes");
}

TEST_F(Npy, RefusesAnyOtherLengthThanTheHeaderGives) {
  for (std::size_t length = 6; length < valid_.size(); ++length) {
    expect_refusal(valid_.substr(0, length), "truncated");
  }
  expect_refusal(valid_ + valid_, "too long");
  // Its size wraps around to 16 bytes in 64 bits.
  expect_refusal(npy_bytes(npy_header("<f8", "(2305843009213693954,)"), two_numbers_), "truncated");
}

TEST_F(Npy, RefusesMoreThanMemoryHolds) {
  const auto count = static_cast<std::uintmax_t>(available_bytes());
  const std::string header = npy_bytes(npy_header("|u1", join_text('(', count, ",)")), "");
  write_file(path_, header);
  std::filesystem::resize_file(path_, header.size() + count);  // a hole, which takes no space
  EXPECT_THAT([&] { NpyReader(path_).values(); },
              ThrowsMessage<Error>(HasSubstr("not enough memory")));
}

TEST_F(Npy, AnswersAnyChangedByteWithValuesOrAnError) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::string bytes = valid_;
    const std::size_t place = random() % bytes.size();
    bytes[place] = static_cast<char>(random());
    try {
      EXPECT_EQ(read(bytes).size(), 2);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("a.npy"));
    }
  }
}

}  // namespace
}  // namespace terrace::test
