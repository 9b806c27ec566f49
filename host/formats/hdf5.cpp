#include "host/formats/hdf5.hpp"

#include <hdf5.h>

#include <algorithm>
#include <cstring>

#include "host/formats/allowance.hpp"
#include "host/formats/child_process.hpp"
#include "host/formats/input_file.hpp"

namespace catena {
namespace {

constexpr int kDeepestGroup = 64;
constexpr std::size_t kSlowestBytesPerSecond = 1 << 20;

template <class Status>
Status checked(Status status) {
  if (status < 0) fail("it is cut off or damaged: the HDF5 library cannot read it");
  return status;
}

class Handle {
 public:
  explicit Handle(hid_t id) : id_{checked(id)} {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor): it stands in for the identifier

 private:
  hid_t id_;
};

/// A callback for the library's iterations, through which no exception may pass.
template <class Info>
herr_t collect(hid_t /*place*/, const char* name, const Info* info, void* list) {
  static_cast<std::vector<std::pair<std::string, Info>>*>(list)->emplace_back(name, *info);
  return 0;
}

class Reader {
 public:
  Reader(std::size_t file_bytes, const std::function<bool(std::string_view)>& wanted)
      : allowance_{file_bytes}, wanted_{wanted} {}

  /// A group may be linked from many places, itself included, so each visit is paid for.
  void visit(hid_t object, const std::string& path, int depth) {  // NOLINT(misc-no-recursion): to kDeepestGroup
    if (depth > kDeepestGroup) fail("its groups are nested more than {} deep", kDeepestGroup);
    allowance_.take(kCostOfVisit + path.size());
    Hdf5Object& entry = tree_[path];
    if (H5Iget_type(object) == H5I_DATASET)
      entry.tensor = about(fmt::format("tensor '{}'", path), [&] { return read_dataset(object); });
    if (H5Iget_type(object) != H5I_GROUP) return;
    read_attributes(object, entry);
    std::vector<std::pair<std::string, H5L_info_t>> links;
    checked(H5Literate(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect<H5L_info_t>, &links));
    for (const auto& [name, link] : links) {
      const std::string inner = path.empty() ? name : fmt::format("{}/{}", path, name);
      if (!wanted_(inner)) continue;
      if (link.type != H5L_TYPE_HARD) {
        fail("'{}' is {} link, which Catena does not follow", inner,
             link.type == H5L_TYPE_SOFT ? "a soft" : "an external");
      }
      visit(Handle{H5Oopen(object, name.c_str(), H5P_DEFAULT)}, inner, depth + 1);
    }
  }

  Hdf5Tree release() { return std::move(tree_); }

 private:
  static constexpr std::size_t kCostOfVisit = 1 << 14;

  Tensor read_dataset(hid_t dataset) {
    const Handle storage{H5Dget_create_plist(dataset)};
    if (checked(H5Pget_external_count(storage)) > 0) fail("it has external storage, and Catena opens no other file");
    if (H5Pget_layout(storage) == H5D_VIRTUAL) fail("it is a virtual dataset, and Catena opens no other file");
    if (H5Pall_filters_avail(storage) <= 0) fail("it is packed by a filter plug-in\n  save it plain or with gzip");
    const H5T_class_t kind = H5Tget_class(Handle{H5Dget_type(dataset)});
    if (kind != H5T_FLOAT && kind != H5T_INTEGER) fail("its elements are not plain floats or integers");
    std::array<hsize_t, H5S_MAX_RANK> sizes{};
    if (H5Pget_layout(storage) == H5D_CHUNKED) {
      allowance_.take_floats(
          {sizes.begin(), sizes.begin() + checked(H5Pget_chunk(storage, H5S_MAX_RANK, sizes.data()))});
    }
    const Handle space{H5Dget_space(dataset)};
    Tensor tensor{{sizes.begin(), sizes.begin() + checked(H5Sget_simple_extent_dims(space, sizes.data(), nullptr))}};
    if (std::ranges::any_of(tensor.shape, [](Index size) { return size < 0; })) fail("its shape is out of range");
    tensor.data.resize(allowance_.take_floats(tensor.shape));
    if (!tensor.data.empty() && H5Dget_storage_size(dataset) == 0) fail("its values were never written");
    checked(H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, tensor.data.data()));
    return tensor;
  }

  void read_attributes(hid_t group, Hdf5Object& entry) {
    std::vector<std::pair<std::string, H5A_info_t>> attributes;
    checked(H5Aiterate2(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect<H5A_info_t>, &attributes));
    for (const auto& [name, info] : attributes) {
      const Handle attribute{H5Aopen(group, name.c_str(), H5P_DEFAULT)};
      const Handle type{H5Aget_type(attribute)};
      if (H5Tget_class(type) == H5T_STRING) entry.attributes[name] = read_texts(attribute, type);
    }
  }

  std::vector<std::string> read_texts(hid_t attribute, hid_t type) {
    const Index count = checked(H5Sget_simple_extent_npoints(Handle{H5Aget_space(attribute)}));
    const auto width = static_cast<Index>(H5Tget_size(type));
    allowance_.take_floats({count, width + Index{sizeof(std::string)}});
    std::vector<std::string> texts;
    if (checked(H5Tis_variable_str(type)) > 0) {
      std::vector<char*> pointers(count);
      checked(H5Aread(attribute, type, static_cast<void*>(pointers.data())));
      for (char* pointer : pointers) {
        texts.emplace_back(pointer != nullptr ? pointer : "");
        H5free_memory(pointer);
      }
    } else {
      std::string padded(count * width, '\0');
      checked(H5Aread(attribute, type, padded.data()));
      for (Index i = 0; i < count; ++i) texts.emplace_back(&padded[i * width], strnlen(&padded[i * width], width));
    }
    return texts;
  }

  Allowance allowance_;
  const std::function<bool(std::string_view)>& wanted_;
  Hdf5Tree tree_;
};

Hdf5Tree read_tree(std::string_view bytes, const std::function<bool(std::string_view path)>& wanted) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  H5PLset_loading_state(0);
  const Handle access{H5Pcreate(H5P_FILE_ACCESS)};
  checked(H5Pset_fapl_core(access, 1, false));
  checked(H5Pset_file_image(access, const_cast<char*>(bytes.data()), bytes.size()));
  // The library wants a name that no file has.
  const Handle file{H5Fopen("/dev/null/image", H5F_ACC_RDONLY, access)};
  Reader reader{bytes.size(), wanted};
  reader.visit(Handle{H5Oopen(file, "/", H5P_DEFAULT)}, "", 0);
  return reader.release();
}

/// Appends a list of plain values, after its length.
template <class List>
void put(std::string& packed, const List& list) {
  const std::size_t bytes = list.size() * sizeof list[0];
  packed.append(reinterpret_cast<const char*>(&bytes), sizeof bytes);
  packed.append(reinterpret_cast<const char*>(list.data()), bytes);
}

template <class List>
List get(std::string_view& packed) {
  std::size_t bytes = 0;
  packed.remove_prefix(packed.copy(reinterpret_cast<char*>(&bytes), sizeof bytes));
  List list(bytes / sizeof(typename List::value_type), {});
  packed.remove_prefix(packed.copy(reinterpret_cast<char*>(list.data()), bytes));
  return list;
}

std::string pack(Hdf5Tree tree) {
  std::string packed;
  for (auto& [path, object] : tree) {
    put(packed, path);
    Dimensions counts{object.tensor ? 1 : 0};
    for (const auto& [name, texts] : object.attributes) counts.push_back(std::ssize(texts));
    put(packed, counts);
    for (const auto& [name, texts] : object.attributes) {
      put(packed, name);
      for (const std::string& text : texts) put(packed, text);
    }
    if (const std::optional<Tensor> tensor = std::exchange(object.tensor, {})) {
      put(packed, tensor->shape);
      put(packed, tensor->data);
    }
  }
  return packed;
}

Hdf5Tree unpack(std::string_view packed) {
  Hdf5Tree tree;
  while (!packed.empty()) {
    Hdf5Object& object = tree[get<std::string>(packed)];
    const auto counts = get<Dimensions>(packed);
    for (const Index count : std::span{counts}.subspan(1)) {
      std::vector<std::string>& texts = object.attributes[get<std::string>(packed)];
      while (std::ssize(texts) < count) texts.push_back(get<std::string>(packed));
    }
    if (counts[0] != 0) object.tensor = Tensor{get<Dimensions>(packed), get<std::vector<float>>(packed)};
  }
  return tree;
}

}  // namespace

Hdf5Tree read_hdf5(std::string_view bytes, const std::function<bool(std::string_view path)>& wanted) {
  // The library trusts its files: a damaged one can crash it or hold it in a loop. It is not thread-safe either.
  const std::optional<std::string> packed =
      in_child_process([&] { return pack(read_tree(bytes, wanted)); }, 1 + bytes.size() / kSlowestBytesPerSecond);
  if (!packed) fail("it is damaged: the HDF5 library breaks down on it");
  return unpack(*packed);
}

}  // namespace catena
