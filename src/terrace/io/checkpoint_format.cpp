#include <zlib.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <numeric>
#include <terrace/io/checkpoint_format.hpp>
#include <terrace/kernels/memory.hpp>
#include <xtl/xplatform.hpp>

namespace terrace::detail {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kMagic = "terrace checkpoint ";
constexpr int kVersion = 1;
constexpr Index kMostHeaderBytes = 1 << 16;
// Eight digits and the end of the line.
constexpr std::size_t kChecksumBytes = 9;

uLong crc_of(const char* data, std::size_t bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(data), bytes);
}

std::string checksum_line(uLong crc) {
  std::ostringstream line;
  line.imbue(std::locale::classic());
  line << std::hex << std::setw(8) << std::setfill('0') << crc << '\n';
  return line.str();
}

// The CRC-32 of the bytes up to `end` that pass through it on all ranks, in any order. A CRC is
// linear, so each piece adds its own, shifted by the bytes that follow it.
class ChecksummedFile final : public OpenFile {
 public:
  ChecksummedFile(OpenFile& file, Index end) : OpenFile({}), file_(file), end_(end) {}

  Index size() override { return file_.size(); }
  void sync() override { file_.sync(); }

  std::string checksum(const Communicator& ranks) const {
    const std::vector<uLong> all = ranks.gather_all(std::vector<uLong>{crc_});
    return checksum_line(std::accumulate(all.begin(), all.end(), uLong{0}, std::bit_xor<>()));
  }

 private:
  Index read_some(Index offset, char* data, int bytes) override {
    file_.read(offset, data, bytes);
    return add(offset, data, bytes);
  }
  Index write_some(Index offset, const char* data, int bytes) override {
    file_.write(offset, data, bytes);
    return add(offset, data, bytes);
  }
  Index add(Index offset, const char* data, int bytes) {
    crc_ ^= crc32_combine(crc_of(data, bytes), 0, end_ - offset - bytes);
    return bytes;
  }

  OpenFile& file_;
  Index end_;
  uLong crc_ = 0;
};

const char* value_type() { return xtl::endianness() == xtl::endian::little_endian ? "<f8" : ">f8"; }

std::string text_of(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

Json identity(const CheckpointSubject& subject) {
  return {{"problem", subject.problem},
          {"shape", subject.points},
          {"components", subject.components},
          {"type", value_type()}};
}

Index data_bytes(const FieldPart& part) { return item_count(part.shape) * Index{sizeof(double)}; }

template <class State, class Visit>
void for_each_member(State& state, const Visit& visit) {
  visit("iteration", state.iteration);
  visit("start_gradient_norm", state.start_gradient_norm);
  visit("start_value", state.start_value);
  visit("start_magnitude", state.start_magnitude);
  visit("last_decrease", state.last_decrease);
  visit("slow_steps", state.slow_steps);
  visit("step_limit_name", state.step_limit_name);
  visit("step_limit", state.step_limit);
}

std::string encode_header(const CheckpointSubject& subject, const SolveState& state) {
  Json fields = identity(subject);
  for_each_member(state, [&](const char* key, const auto& member) { fields[key] = member; });
  std::string header = join_text(kMagic, kVersion, '\n', text_of(fields), '\n');
  header += checksum_line(crc_of(header.data(), header.size()));
  require(header.size() <= kMostHeaderBytes, "the name of a checkpoint's problem is too long");
  return header;
}

class HeaderReader {
 public:
  HeaderReader(OpenFile& file, std::string name) : name_(std::move(name)) {
    text_.resize(std::min(file.size(), kMostHeaderBytes));
    file.read(0, text_.data(), static_cast<Index>(text_.size()));
    check(!text_.empty(), "the file is empty");
    check(text_.compare(0, kMagic.size(), kMagic.substr(0, text_.size())) == 0,
          "it is not a Terrace checkpoint");
    check_version(next_line().substr(kMagic.size()));
    const std::string fields = next_line();
    const std::string checksum = checksum_line(crc_of(text_.data(), end_));
    check(next_line() + '\n' == checksum, "it is damaged: its header does not match its checksum");
    fields_ = Json::parse(fields, nullptr, false);
    check(fields_.is_object(), "it is damaged: its header is no JSON object");
  }

  Index size() const { return static_cast<Index>(end_); }

  void require_subject(const CheckpointSubject& subject) {
    const Json expected = identity(subject);
    for (const auto& item : expected.items()) {
      const std::string found = text_of(fields_[item.key()]);
      check(found == text_of(item.value()), "it belongs to another solve: it has ", item.key(), ' ',
            found, ", not ", text_of(item.value()));
    }
  }

  SolveState state() {
    SolveState state;
    for_each_member(state, [&](const char* key, auto& member) {
      const Json& field = fields_[key];
      check(fits(field, member), "it is damaged: its header has no valid ", key);
      field.get_to(member);
    });
    check(state.start_gradient_norm >= 0 && state.step_limit >= 0,
          "it is damaged: its header has a negative norm or limit");
    return state;
  }

  template <class... Parts>
  void check(bool condition, const Parts&... cause) const {
    require(condition, "cannot resume from ", name_, ": ", cause...);
  }

 private:
  static bool fits(const Json& field, int /*member*/) {
    return field.is_number_unsigned() && field.get<std::uint64_t>() <= INT_MAX;
  }
  static bool fits(const Json& field, double /*member*/) { return field.is_number(); }
  static bool fits(const Json& field, const std::string& /*member*/) { return field.is_string(); }

  std::string next_line() {
    const std::size_t line_end = text_.find('\n', end_);
    check(line_end != std::string::npos, text_.size() < kMostHeaderBytes
                                             ? "it is truncated within its header"
                                             : "it is damaged: its header has no end");
    const std::size_t start = std::exchange(end_, line_end + 1);
    return text_.substr(start, line_end - start);
  }

  void check_version(const std::string& text) const {
    const std::optional<int> version = Range<int>{1}.parse(text);
    check(version >= 1, "it is damaged: its first line gives no version");
    check(version == kVersion, "its format version is ", text, ", and this release reads version ",
          kVersion);
  }

  std::string name_, text_;
  std::size_t end_ = 0;
  Json fields_;
};

}  // namespace

void write_checkpoint(const Communicator& ranks, const std::filesystem::path& path,
                      const CheckpointSubject& subject, const CheckpointContents& contents) {
  const FieldPart part(subject.points, subject.box, subject.components);
  const std::string header = encode_header(subject, contents.state);
  // The ranks' own headers could differ in the last digits of a number.
  const auto start =
      static_cast<Index>(ranks.sum(ranks.rank() == 0 ? static_cast<double>(header.size()) : 0));
  const Index end = start + data_bytes(part);
  replace_file(ranks, path, [&](OpenFile& file) {
    ChecksummedFile data(file, end);
    write_box(ranks, data, {part.shape, start}, part.box, contents.values.data());
    const std::string checksum = data.checksum(ranks);
    if (ranks.rank() != 0) return;
    file.write(0, header);
    file.write(end, checksum);
  });
}

CheckpointContents read_checkpoint(const Communicator& ranks, const std::filesystem::path& path,
                                   const CheckpointSubject& subject) {
  const auto file = open_file(ranks, path);
  HeaderReader header(*file, path.string());
  header.require_subject(subject);
  const FieldPart part(subject.points, subject.box, subject.components);
  const Index end = header.size() + data_bytes(part);
  const Index needed = end + Index{kChecksumBytes};
  const Index present = file->size();
  header.check(present == needed, present < needed ? "it is truncated" : "it is too long",
               ": it should have ", needed, " bytes, and has ", present);

  require_memory(sizeof(double) * static_cast<double>(part.box.size()), path.string());
  CheckpointContents contents{header.state(), std::vector<double>(part.box.size())};
  ChecksummedFile data(*file, end);
  read_box(ranks, data, {part.shape, header.size()}, part.box,
           [&](Index place, char* items, Index count) {
             std::memcpy(contents.values.data() + place, items, count * sizeof(double));
           });
  std::string checksum(kChecksumBytes, '\0');
  file->read(end, checksum.data(), kChecksumBytes);
  header.check(checksum == data.checksum(ranks),
               "it is damaged: its values do not match their checksum");
  return contents;
}

}  // namespace terrace::detail
