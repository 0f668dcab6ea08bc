#pragma once

#include <ranks/support/world.hpp>
#include <support/files.hpp>
#include <terrace/kernels/context.hpp>
#include <terrace/kernels/error.hpp>

namespace terrace::test {

/// A folder that all ranks share, and one of each rank's own.
class SharedFolder : public testing::Test {
 protected:
  SharedFolder() {
    const std::string own = ranks_.rank() == 0 ? (scratch_ / "").string() : "";
    const auto name = ranks_.gather_all(std::vector<char>(own.begin(), own.end()));
    folder_ = std::string(name.begin(), name.end());
  }
  void TearDown() override { ranks_.agree(); }

  void put(const std::string& name, const std::string& contents) const {
    ranks_.agree();
    if (ranks_.rank() == 0) write_file(folder_ / name, contents);
    ranks_.agree();
  }

  template <class Work>
  void expect_refusal(const Work& work, const std::string& explanation) const {
    ranks_.agree();
    EXPECT_THAT(work, testing::ThrowsMessage<Error>(testing::HasSubstr(explanation)));
  }

  Communicator ranks_ = world();
  Context context_{ranks_};
  ScratchFolder scratch_, private_;
  std::filesystem::path folder_;
};

}  // namespace terrace::test
