#pragma once

#include <terrace/kernels/allocate.hpp>
#include <terrace/kernels/grid/routes.hpp>
#include <terrace/kernels/ranks/exchange.hpp>
#include <terrace/kernels/traversal/pipeline.hpp>
#include <terrace/kernels/vector.hpp>

namespace terrace::detail {

template <class T>
RawField raw(const Vector<T>& field) {
  return {const_cast<T*>(field.data()), sizeof(T), field.layout().components,
          field.layout().storage};
}

template <class T>
std::vector<RawField> raw(const std::vector<Vector<T>>& fields) {
  std::vector<RawField> all;
  all.reserve(fields.size());
  for (const Vector<T>& field : fields) all.push_back(raw(field));
  return all;
}

/// Carries the points on some Routes from fields of one layout to fields of another, or the same.
/// Entries have 4 or 8 bytes. Its kernels are never held back by a Batch.
class RegionCopy final : public GhostSource {
 public:
  RegionCopy(const Context& context, const Routes& routes, const Layout& from, const Layout& to);

  void start(const RawField& from) override { start(&from, 1); }
  void finish(const RawField& to) override { finish(&to, 1); }

  /// Flushes, and moves several fields of one type in one message for each rank.
  void run(const std::vector<RawField>& from, const std::vector<RawField>& to);

  /// A part of a row, and its place among the entries of a buffer.
  struct Run {
    Index in_field, in_buffer;
    int length;
  };
  struct Runs {
    DeviceArray<Run> list;
    Index points = 0;
    int longest = 0;
  };

 private:
  void start(const RawField* fields, std::size_t count);
  void finish(const RawField* fields, std::size_t count);

  Context context_;
  Runs out_, in_;
  Exchange exchange_;
};

}  // namespace terrace::detail
