#include "files/npy.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/refuse.hpp"
#include "base/values.hpp"

namespace bridle::cli {
namespace {

constexpr std::size_t max_listed_members = 12;
constexpr std::size_t interleaved_bytes = std::size_t{1} << 18;

[[noreturn]] void refuse_other_format(const MappedFile& file) {
  if (file.bytes().empty()) refuse("`{}` is empty", file.path());
  if (npy_magic.starts_with(file.bytes())) refuse("`{}` is cut short inside its header", file.path());
  if (file.bytes().starts_with("PK")) {
    refuse("`{}` is an archive, not a .npy file; save the array with numpy.save", file.path());
  }
  refuse("`{}` is not a .npy file; a table's name must end in .csv or .tsv, and a picture's in .png",
         file.path());
}

std::string contents_text(const Dtype& type) {
  if (type.data_type()) return fmt::format("plain {} values", name(*type.data_type()));
  if (!type.is_record()) return fmt::format("the type `{}`", excerpt(type.code));
  std::vector<std::string> names;
  for (const Dtype& member : type.members) {
    if (member.name.empty()) continue;
    names.push_back(names.size() == max_listed_members ? "..." : excerpt(member.name));
    if (names.size() > max_listed_members) break;
  }
  return fmt::format("records of {{{}}}", joined(names));
}

/// The dtypes from the file's own down to `field`'s.
std::vector<const Dtype*> route_to(const Dtype& top, std::string_view name, std::string_view field,
                                   const std::string& path) {
  std::vector<const Dtype*> route{&top};
  for (std::size_t at = name.size();;) {
    const Dtype& type = *route.back();
    const auto holds = [&] {
      const std::string within =
          at == name.size() ? ""
                            : fmt::format(" in `{}`", field.substr(name.size() + 1, at - name.size() - 1));
      return fmt::format("`{}` holds {}{}", path, contents_text(type), within);
    };
    if (at == field.size()) {
      if (type.data_type()) return route;
      refuse("{}, and `{}` takes bools, integers or floats of up to 64 bits", holds(), field);
    }
    const std::string_view wanted = field.substr(at + 1, field.find('.', at + 1) - at - 1);
    if (!type.is_record()) {
      refuse("{}, and `{}` takes records; a plain array goes to one field, as in {}=FILE", holds(),
             field.substr(0, at), field);
    }
    const auto count = std::ranges::count(type.members, wanted, &Dtype::name);
    if (count != 1)
      refuse("{}, with {} field `{}` for `{}`", holds(), count ? "more than one" : "no", wanted, field);
    route.push_back(&*std::ranges::find(type.members, wanted, &Dtype::name));
    at += 1 + wanted.size();
  }
}

std::optional<std::string> first_member_beside(const Dtype& type, const std::string& name,
                                               const std::set<std::string>& fields) {
  if (!type.is_record()) return fields.contains(name) ? std::nullopt : std::optional(name);
  for (const Dtype& member : type.members) {
    if (member.name.empty()) continue;
    if (auto found = first_member_beside(member, fmt::format("{}.{}", name, member.name), fields))
      return found;
  }
  return std::nullopt;
}

bool is_packed(const ArrayView& view) {
  const Strides packed = packed_strides(view.shape, static_cast<std::int64_t>(size_of(view.type)));
  for (std::size_t axis = 0; axis < packed.size(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] != packed[axis]) return false;
  }
  return true;
}

Strides fortran_strides(const Shape& shape, std::int64_t item_bytes) {
  const Strides reversed = packed_strides({shape.rbegin(), shape.rend()}, item_bytes);
  return {reversed.rbegin(), reversed.rend()};
}

void write_records(const Result& result, OutputFile& file) {
  std::size_t record_bytes = 0;
  for (const Column& column : result.columns) record_bytes += column.item_bytes();
  if (record_bytes == 0) return;
  const auto count = static_cast<std::size_t>(*value_count(result.shape()));
  const std::size_t step = interleaved_bytes / record_bytes + 1;
  std::string records;
  for (std::size_t first = 0; first < count; first += step) {
    records.resize(std::min(step, count - first) * record_bytes);
    std::size_t offset = 0;
    for (const Column& column : result.columns) {
      const std::size_t bytes = column.item_bytes();
      const char* from = static_cast<const char*>(column.array.data()) + first * bytes;
      for (std::size_t to = offset; to < records.size(); to += record_bytes, from += bytes)
        std::memcpy(&records[to], from, bytes);
      offset += bytes;
    }
    file.write(records);
  }
}

}  // namespace

NpyFile::NpyFile(std::string path) : file_(std::move(path)) {
  std::string_view rest = file_.bytes();
  if (!rest.starts_with(npy_magic)) refuse_other_format(file_);
  header_ = take_npy_header(rest, file_.path());
  values_ = rest.data();

  const Shape shape = concatenated(header_.shape, header_.dtype.shape);
  const std::optional<std::int64_t> count = value_count(shape);
  if (!count) refuse("`{}` claims the impossible shape {}", file_.path(), shape_text(shape));
  const std::int64_t item_bytes = header_.dtype.item_bytes;
  if (item_bytes > 0 && *count > std::ssize(rest) / item_bytes) {
    refuse("`{}` is cut short: it holds {} of its {} {}", file_.path(), std::ssize(rest) / item_bytes, *count,
           header_.dtype.is_record() ? "records" : "values");
  }
}

ArrayView NpyFile::view(std::string_view name, std::string_view field) const {
  const std::vector<const Dtype*> route = route_to(header_.dtype, name, field, file_.path());
  ArrayView view{values_, *route.back()->data_type(), header_.shape, {}, route.back()->byte_swapped()};
  for (const Dtype* type : route) view.shape = concatenated(view.shape, type->shape);
  const std::optional<std::int64_t> count = value_count(view.shape);
  if (!count || view.shape.size() > max_axes)
    refuse("`{}` claims an impossible shape for `{}`", file_.path(), field);
  if (*count == 0) return view;

  // Every value lies within the file, so no offset or stride can overflow.
  const std::int64_t item_bytes = header_.dtype.item_bytes * *value_count(header_.dtype.shape);
  view.strides = (header_.fortran_order ? fortran_strides : packed_strides)(header_.shape, item_bytes);
  for (const Dtype* type : route) {
    view.data = static_cast<const char*>(view.data) + type->offset;
    view.strides = concatenated(view.strides, packed_strides(type->shape, type->item_bytes));
  }
  if (is_packed(view)) view.strides.clear();
  return view;
}

std::optional<std::string> NpyFile::member_beside(const std::string& name,
                                                  const std::vector<Field>& fields) const {
  std::set<std::string> names;
  for (const Field& field : fields) names.insert(field.name);
  const std::optional<std::string> found = first_member_beside(header_.dtype, name, names);
  return found ? std::optional(excerpt(*found)) : std::nullopt;
}

void write_npy(const Result& result, OutputFile& file) {
  std::vector<Field> fields;
  fields.reserve(result.columns.size());
  for (const Column& column : result.columns)
    fields.push_back({result.path_of(column), column.field.type, column.field.shape});
  file.write(npy_header(fields, result.shape()));
  if (result.is_record()) return write_records(result, file);
  const StoredArray& array = result.columns[0].array;
  file.write({static_cast<const char*>(array.data()), array.size() * size_of(array.type())});
}

std::optional<StoredArray> map_npy(DataType type, const Shape& shape, std::size_t bytes, OutputFile& file) {
  const Field plain{"", type};
  const std::string header = npy_header({&plain, 1}, shape);
  const std::shared_ptr<void> pages = file.map(header.size() + bytes);
  if (!pages) return std::nullopt;
  file.write(header);
  return StoredArray(type, shape, {pages, static_cast<char*>(pages.get()) + header.size()});
}

}  // namespace bridle::cli
