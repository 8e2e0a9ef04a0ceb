#include "engine/formats/pickled_strings.h"

#include "engine/graph/tensors/text_size.h"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace jitscope {
namespace {

/// The instructions that NumPy writes, under the names of Python's pickletools.
enum Instruction : char {
    Proto = '\x80',
    Frame = '\x95',
    Stop = '.',
    Global = 'c',
    StackGlobal = '\x93',
    Reduce = 'R',
    Build = 'b',
    Mark = '(',
    Tuple = 't',
    Tuple1 = '\x85',
    Tuple2 = '\x86',
    Tuple3 = '\x87',
    EmptyTuple = ')',
    EmptyList = ']',
    Append = 'a',
    Appends = 'e',
    None = 'N',
    NewTrue = '\x88',
    NewFalse = '\x89',
    BinInt = 'J',
    BinInt1 = 'K',
    BinInt2 = 'M',
    ShortBinBytes = 'C',
    BinBytes = 'B',
    ShortBinUnicode = '\x8C',
    BinUnicode = 'X',
    Memoize = '\x94',
    BinPut = 'q',
    LongBinPut = 'r',
    BinGet = 'h',
    LongBinGet = 'j',
};

/// The elements are the one list in the pickle, in row-major order. What comes before it only names the array's type.
class StringScanner {
public:
    explicit StringScanner(std::string_view pickle) : m_rest(pickle) {}

    /// Nothing unless the list has `count` strings and no other entry.
    std::optional<std::vector<std::string_view>> run(std::size_t count) {
        while (m_isSound && !m_hasEnded) {
            step(static_cast<char>(number(1)));
        }
        return m_isSound && m_strings.size() == count ? std::optional(std::move(m_strings)) : std::nullopt;
    }

private:
    void step(char instruction) {
        const bool followsElements = std::exchange(m_hasAppended, instruction == Append || instruction == Appends);
        switch (instruction) {
        case ShortBinBytes:
        case ShortBinUnicode:
            push(bytes(number(1)));
            break;
        case BinBytes:
        case BinUnicode:
            push(bytes(number(4)));
            break;
        case BinGet:
        case LongBinGet:
            push(recall(number(instruction == BinGet ? 1 : 4)));
            break;
        case Memoize:
            m_memo.try_emplace(m_memo.size(), m_top);
            break;
        case BinPut:
        case LongBinPut:
            m_memo[number(instruction == BinPut ? 1 : 4)] = m_top;
            break;
        case Frame:
            bytes(8);
            break;
        case Mark:
        case Append:
        case Appends:
            break;
        case EmptyList:
            push(std::nullopt);
            m_isInList = true;
            break;
        default:
            m_hasEnded = m_isInList && instruction == Tuple && (followsElements || m_strings.empty());
            if (!m_hasEnded) {
                skipOperands(instruction);
                push(std::nullopt);
            }
        }
    }

    void skipOperands(char instruction) {
        constexpr std::array plain{StackGlobal, Reduce,     Build, Tuple,   Tuple1,  Tuple2,
                                   Tuple3,      EmptyTuple, None,  NewTrue, NewFalse};
        if (instruction == Global) {
            bytes(m_rest.find('\n', m_rest.find('\n') + 1) + 1);
        } else if (instruction == Proto || instruction == BinInt1) {
            bytes(1);
        } else if (instruction == BinInt2 || instruction == BinInt) {
            bytes(instruction == BinInt2 ? 2 : 4);
        } else if (std::ranges::find(plain, instruction) == plain.end()) {
            m_isSound = false;
        }
    }

    /// Nothing stands for an object that is no string.
    void push(std::optional<std::string_view> object) {
        m_top = object;
        if (m_isInList) {
            m_isSound = m_isSound && object;
            m_strings.push_back(object.value_or(""));
        }
    }

    [[nodiscard]] std::optional<std::string_view> recall(std::size_t key) const {
        const auto found = m_memo.find(key);
        return found == m_memo.end() ? std::nullopt : found->second;
    }

    std::string_view bytes(std::size_t count) {
        m_isSound = m_isSound && count <= m_rest.size();
        const std::string_view taken = m_rest.substr(0, count);
        m_rest.remove_prefix(taken.size());
        return taken;
    }

    std::size_t number(std::size_t size) {
        std::uint32_t value = 0;
        std::ranges::copy(bytes(size), reinterpret_cast<char*>(&value));
        return value;
    }

    std::string_view m_rest;
    std::optional<std::string_view> m_top;
    std::unordered_map<std::size_t, std::optional<std::string_view>> m_memo;
    std::vector<std::string_view> m_strings;
    bool m_isInList = false;
    bool m_hasAppended = false;
    bool m_hasEnded = false;
    bool m_isSound = true;
};

void appendWithNumber(std::string& pickle, Instruction instruction, std::size_t number) {
    const auto value = static_cast<std::uint32_t>(number);
    pickle.append(1, instruction).append(reinterpret_cast<const char*>(&value), sizeof value);
}

} // namespace

std::optional<Tensor> readPickledStrings(std::string_view pickle, const Dims& dims) {
    const auto strings = StringScanner(pickle).run(static_cast<std::size_t>(dims.count()));
    if (!strings) {
        return std::nullopt;
    }
    // Two bytes can repeat a string of any length.
    double bytes = 0;
    for (const std::string_view text : *strings) {
        bytes += static_cast<double>(text.size());
    }
    checkTextBytes(bytes);
    Tensor tensor(DataType::String, dims);
    std::ranges::copy(*strings, tensor.mutableData<std::string>());
    return tensor;
}

/// An empty numpy.ndarray, given the state (1, shape, dtype("O"), False, [...]). Unlike NumPy's own pickles, this
/// names nothing that is private to one version.
std::string pickleStrings(const Tensor& strings) {
    std::string pickle{Proto, '\3'};
    pickle.append("cnumpy\nndarray\n").append({BinInt1, '\0', Tuple1, Tuple1, Reduce, Mark, BinInt1, '\1', Mark});
    for (const std::int64_t size : strings.dims()) {
        appendWithNumber(pickle, BinInt, static_cast<std::size_t>(size));
    }
    pickle.append(1, Tuple).append("cnumpy\ndtype\n");
    appendWithNumber(pickle, BinUnicode, 1);
    pickle.append({'O', Tuple1, Reduce, NewFalse, EmptyList, Mark});
    for (const std::string& text : strings.values<std::string>()) {
        appendWithNumber(pickle, BinBytes, text.size());
        pickle += text;
    }
    return pickle.append({Appends, Tuple, Build, Stop});
}

} // namespace jitscope
