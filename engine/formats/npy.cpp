#include "engine/formats/npy.h"

#include "engine/formats/disk/files.h"
#include "engine/formats/disk/text_encoding.h"
#include "engine/formats/pickled_strings.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/tensors/tensor_memory.h"

#include <minizip/unzip.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

namespace jitscope {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

constexpr std::array<std::pair<std::string_view, DataType>, 15> typeCodes{{
    {"f2", DataType::Float16},
    {"f4", DataType::Float32},
    {"f8", DataType::Float64},
    {"i1", DataType::Int8},
    {"i2", DataType::Int16},
    {"i4", DataType::Int32},
    {"i8", DataType::Int64},
    {"u1", DataType::UInt8},
    {"u2", DataType::UInt16},
    {"u4", DataType::UInt32},
    {"u8", DataType::UInt64},
    {"b1", DataType::Bool},
    {"c8", DataType::Complex64},
    {"c16", DataType::Complex128},
    {"V2", DataType::BFloat16}, // How NumPy saves the bfloat16 of ml_dtypes.
}};

std::uint32_t littleEndian(std::string_view bytes) {
    std::uint32_t value = 0;
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte) {
        value = value << 8U | static_cast<unsigned char>(*byte);
    }
    return value;
}

std::string toUtf8(std::string_view utf32) {
    std::string text;
    for (std::size_t at = 0; at < utf32.size(); at += 4) {
        appendUtf8(text, littleEndian(utf32.substr(at, 4)));
    }
    return text;
}

class NpyParser {
public:
    NpyParser(std::string_view bytes, const std::filesystem::path& source) : m_source(source) {
        const std::size_t lengthAt = magic.size() + 2;
        check(isNpy(bytes) && bytes.size() > lengthAt, "it is not a NumPy .npy file");
        const std::size_t headerAt = lengthAt + (bytes[magic.size()] == 1 ? 2 : 4);
        const std::size_t length = littleEndian(bytes.substr(lengthAt, headerAt - lengthAt));
        check(headerAt + length <= bytes.size(), "its header is cut short");
        m_header = bytes.substr(headerAt, length);
        m_data = bytes.substr(headerAt + length);
    }

    Tensor run() {
        readType();
        const Dims dims = readDims();
        if (m_isPickled) {
            std::optional<Tensor> strings = readPickledStrings(m_data, dims);
            check(strings.has_value(), "it holds pickled Python objects other than strings, or is damaged");
            return std::move(*strings);
        }
        const auto count = static_cast<std::size_t>(dims.count());
        // Such strings take no room in the file, so a tiny one could declare any number of them.
        check(count == 0 || m_itemSize > 0, "its strings have a width of 0; save them with dtype='S1'");
        check(count == 0 || count <= m_data.size() / m_itemSize,
              concat("its data is cut short of the shape ", dims.toString()));
        Tensor tensor(m_type, dims);
        const bool isFortran = valueOf("fortran_order").starts_with("True") && dims.rank() > 1;
        if (!isFortran && !m_isBigEndian && m_type != DataType::String && m_type != DataType::Bool) {
            copyElements(m_type, tensor.mutableBytes(), m_data.data(), tensor.size());
            return tensor;
        }
        const Dims strides = dims.strides();
        std::byte* const out = tensor.mutableBytes();
        for (std::size_t stored = 0; stored < count; ++stored) {
            const std::size_t position = isFortran ? rowMajorPosition(std::int64_t(stored), dims, strides) : stored;
            decode(m_data.substr(stored * m_itemSize, m_itemSize), out + position * elementSize(m_type));
        }
        return tensor;
    }

private:
    void check(bool holds, std::string_view problem) const {
        if (!holds) {
            throw fileError(m_source, problem);
        }
    }

    /// The header is a Python dict; this gives the text from the value of a key on.
    [[nodiscard]] std::string_view valueOf(std::string_view key) const {
        const std::size_t colon = m_header.find(':', m_header.find(key));
        check(colon != std::string_view::npos, concat("its header has no ", key));
        return trimmed(m_header.substr(colon + 1));
    }

    [[nodiscard]] std::int64_t numberFrom(std::string_view text) const {
        std::int64_t number = -1;
        const char* const end = text.data() + text.size() - (text.ends_with('L') ? 1 : 0);
        check(std::from_chars(text.data(), end, number).ptr == end && number >= 0, "its header is damaged");
        return number;
    }

    void readType() {
        const std::string_view value = valueOf("descr");
        check(value.starts_with('\'') || value.starts_with('"'), "it holds records; save each field as an array");
        std::string_view code = value.substr(1, value.find(value[0], 1) - 1);
        m_isBigEndian = code.starts_with('>');
        code.remove_prefix(std::min(code.find_first_not_of("<>|="), code.size()));
        m_isPickled = code.starts_with('O');
        if (m_isPickled) {
            return;
        }
        if (code.starts_with('S') || code.starts_with('U')) {
            const std::int64_t length = numberFrom(code.substr(1));
            check(length <= std::int64_t{maxFileBytes}, "its strings are too long");
            m_type = DataType::String;
            m_wordSize = code[0] == 'U' ? 4 : 1;
            m_itemSize = std::size_t(length) * m_wordSize;
            return;
        }
        const auto known = std::ranges::find(typeCodes, code, [](const auto& entry) { return entry.first; });
        check(known != typeCodes.end(), concat("TensorFlow has no type for NumPy's '", code.substr(0, 20), "'"));
        m_type = known->second;
        m_itemSize = byteSize(m_type);
        m_wordSize = isComplex(m_type) ? m_itemSize / 2 : m_itemSize;
    }

    [[nodiscard]] Dims readDims() const {
        const std::string_view value = valueOf("shape");
        const std::size_t close = value.find(')');
        check(value.starts_with('(') && close != std::string_view::npos, "its header is damaged");
        Dims dims;
        for (const std::string_view size : split(value.substr(1, close - 1), ',')) {
            if (!trimmed(size).empty()) {
                dims.append(numberFrom(trimmed(size)));
            }
        }
        return dims;
    }

    static std::size_t rowMajorPosition(std::int64_t columnMajor, const Dims& dims, const Dims& strides) {
        std::int64_t position = 0;
        for (int axis = 0; axis < dims.rank(); ++axis) {
            position += columnMajor % dims[axis] * strides[axis];
            columnMajor /= dims[axis];
        }
        return std::size_t(position);
    }

    void decode(std::string_view stored, std::byte* element) {
        m_item = stored;
        for (auto word = m_item.begin(); m_isBigEndian && word != m_item.end(); word += std::ptrdiff_t(m_wordSize)) {
            std::reverse(word, word + std::ptrdiff_t(m_wordSize));
        }
        if (m_type == DataType::Bool) {
            *element = std::byte(m_item[0] != 0);
        } else if (m_type != DataType::String) {
            std::memcpy(element, m_item.data(), m_item.size());
        } else {
            std::string text = m_wordSize == 1 ? m_item : toUtf8(m_item);
            text.erase(text.find_last_not_of('\0') + 1);
            copyElements(m_type, element, &text, 1);
        }
    }

    const std::filesystem::path& m_source;
    std::string_view m_header;
    std::string_view m_data;
    DataType m_type = DataType::Invalid;
    bool m_isPickled = false;
    bool m_isBigEndian = false;
    std::size_t m_itemSize = 0;
    /// The unit that the byte order applies to.
    std::size_t m_wordSize = 0;
    std::string m_item;
};

std::string withHeader(std::string_view code, const Dims& dims, std::string_view data) {
    std::string header = concat("{'descr': '", code, "', 'fortran_order': False, 'shape': (");
    for (int axis = 0; axis < dims.rank(); ++axis) {
        header += concat(axis > 0 ? ", " : "", dims[axis]);
    }
    header += dims.rank() == 1 ? ",), }" : "), }";
    constexpr std::size_t alignment = 64;
    const std::size_t used = magic.size() + 4 + header.size() + 1;
    header += std::string((alignment - used % alignment) % alignment, ' ') + '\n';
    return concat(magic, '\1', '\0', char(header.size() & 0xFFU), char(header.size() >> 8U), header, data);
}

/// The library unpacks no more than the `size` that the archive declares.
std::string readMember(unzFile archive, std::uint64_t size, const std::filesystem::path& source, const Job& job) {
    if (size > std::min(maxFileBytes, tensorMemory::limit())) {
        throw fileError(source, "it unpacks to more than the memory limit or 2 GiB");
    }
    std::string content;
    std::string chunk(std::size_t{1} << 16U, '\0');
    int count = unzOpenCurrentFile(archive) == UNZ_OK ? 1 : -1;
    while (count > 0 && (count = unzReadCurrentFile(archive, chunk.data(), unsigned(chunk.size()))) > 0) {
        job.throwIfStopped();
        content.append(chunk, 0, std::size_t(count));
    }
    if (count < 0 || unzCloseCurrentFile(archive) != UNZ_OK) {
        throw fileError(source, "it is damaged");
    }
    return content;
}

} // namespace

bool isNpy(std::string_view bytes) { return bytes.starts_with(magic); }
bool isNpz(std::string_view bytes) { return bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6"); }

Tensor parseNpy(std::string_view bytes, const std::filesystem::path& source) {
    try {
        return NpyParser(bytes, source).run();
    } catch (const Error& error) {
        throw error.kind() == Error::Kind::File ? error : fileError(source, error.what());
    }
}

std::string toNpy(const Tensor& tensor) {
    const DataType type = tensor.type();
    std::string data;
    if (type == DataType::String) {
        // NumPy takes such zeros for the padding of a string of fixed width.
        if (std::ranges::any_of(tensor.values<std::string>(),
                                [](const std::string& text) { return text.ends_with('\0'); })) {
            return withHeader("|O", tensor.dims(), pickleStrings(tensor));
        }
        std::size_t width = 1;
        for (const std::string& text : tensor.values<std::string>()) {
            width = std::max(width, text.size());
        }
        for (const std::string& text : tensor.values<std::string>()) {
            data.append(text).append(width - text.size(), '\0');
        }
        return withHeader(concat("|S", width), tensor.dims(), data);
    }
    const std::string_view bytes(reinterpret_cast<const char*>(tensor.bytes()), tensor.byteCount());
    if (type == DataType::BFloat16) {
        for (std::size_t at = 0; at < bytes.size(); at += 2) {
            data.append(2, '\0').append(bytes.substr(at, 2));
        }
        return withHeader("<f4", tensor.dims(), data);
    }
    const auto known = std::ranges::find(typeCodes, type, [](const auto& entry) { return entry.second; });
    if (known == typeCodes.end()) {
        throw Error(Error::Kind::Model, concat("a ", typeName(type), " tensor cannot be saved as an array"));
    }
    return withHeader(concat(byteSize(type) == 1 ? '|' : '<', known->first), tensor.dims(), bytes);
}

std::map<std::string, Tensor> readNpz(const std::filesystem::path& path, const Job& job) {
    const bool looksRight = isNpz(InputFile(path).readUpTo(0, 4));
    const std::unique_ptr<void, int (*)(unzFile)> archive(looksRight ? unzOpen64(path.c_str()) : nullptr, unzClose);
    if (!archive) {
        throw fileError(path, looksRight ? "it is damaged or empty" : "it is not a NumPy .npz file");
    }
    std::map<std::string, Tensor> arrays;
    for (int status = unzGoToFirstFile(archive.get()); status != UNZ_END_OF_LIST_OF_FILE;
         status = unzGoToNextFile(archive.get())) {
        std::array<char, 4096> member{};
        unz_file_info64 info{};
        if (status != UNZ_OK || unzGetCurrentFileInfo64(archive.get(), &info, member.data(), member.size() - 1, nullptr,
                                                        0, nullptr, 0) != UNZ_OK) {
            throw fileError(path, "it is damaged");
        }
        const std::string_view name = member.data();
        if (constexpr std::string_view extension = ".npy"; name.ends_with(extension)) {
            const std::filesystem::path source = concat(path.string(), " (", name, ')');
            arrays[std::string(name.substr(0, name.size() - extension.size()))] =
                parseNpy(readMember(archive.get(), info.uncompressed_size, source, job), source);
        }
    }
    return arrays;
}

} // namespace jitscope
