#include "engine/graph/basics/text.h"
#include "engine/graph/tensors/text_size.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/data/families.h"
#include "engine/kernels/data/text_values.h"
#include "engine/kernels/state/handles.h"
#include "engine/kernels/state/model_files.h"

#include <unordered_map>

namespace jitscope::kernels {
namespace {

constexpr TypeSet keyTypes = types::indices | types::string;

/// Serves every kind of table. A key is kept as its bytes, and a value as a row of the tensor that brought it.
class Table : public Payload {
public:
    explicit Table(const Node& node)
        : m_name(node.name), m_keyType(node.attr("key_dtype").asType()), m_valueType(node.attr("value_dtype").asType()),
          m_valueDims(node.attr("value_shape").asShape().dims),
          m_isMutable(node.op.name().find("Mutable") != std::string::npos) {}

    [[nodiscard]] std::string describe() const override {
        return concat("a table of ", counted(m_entries.size(), "entry", "entries"));
    }
    [[nodiscard]] std::int64_t size() const { return std::ssize(m_entries); }
    [[nodiscard]] DataType keyType() const { return m_keyType; }
    [[nodiscard]] DataType valueType() const { return m_valueType; }

    /// A fixed table takes its contents once.
    void replace(const Tensor& keys, const Tensor& values) {
        if (m_isMutable || !m_isInitialized) {
            m_entries.clear();
            insert(keys, values);
            m_isInitialized = true;
        }
    }

    void insert(const Tensor& keys, const Tensor& values) {
        require(m_isMutable || !m_isInitialized, "the table '", m_name, "' cannot be changed");
        checkTypes(keys, values);
        requireDims(values, keys.dims() + m_valueDims, "the values");
        requireRoom(size() + keys.size(), sizeof(Entry) + sizeof(std::string), "a table");
        const auto source = std::make_shared<const Tensor>(values);
        for (std::int64_t i = 0; i < keys.size(); ++i) {
            const Entry entry{source, i};
            const auto [place, isNew] = m_entries.emplace(keyAt(keys, i), entry);
            require(isNew || m_isMutable || valueBytes(place->second) == valueBytes(entry), "the table '", m_name,
                    "' is given two values for one key");
            place->second = entry;
        }
    }

    void remove(const Tensor& keys) {
        require(m_isMutable, "the table '", m_name, "' cannot be changed");
        require(keys.type() == m_keyType, "the table's keys are ", m_keyType, ", not ", keys.type());
        for (std::int64_t i = 0; i < keys.size(); ++i) {
            m_entries.erase(keyAt(keys, i));
        }
    }

    [[nodiscard]] Tensor find(const Tensor& keys, const Tensor& fallback) const {
        require(m_isMutable || m_isInitialized, "the table '", m_name, "' is not initialized");
        checkTypes(keys, fallback);
        Tensor found = broadcastTo(fallback, keys.dims() + m_valueDims);
        found.makeExclusive();
        double foundText = 0;
        for (std::int64_t i = 0; i < keys.size(); ++i) {
            if (const auto entry = m_entries.find(keyAt(keys, i)); entry != m_entries.end()) {
                copyValue(entry->second, found, i);
                if (m_valueType == DataType::String) {
                    const std::int64_t count = m_valueDims.count();
                    checkTextBytes(foundText += textBytes(found.reshaped({found.size()}).rows(i * count, count)));
                }
            }
        }
        return found;
    }

    [[nodiscard]] std::pair<Tensor, Tensor> contents() const {
        Tensor keys(m_keyType, {size()});
        Tensor values(m_valueType, Dims{size()} + m_valueDims);
        std::int64_t row = 0;
        for (const auto& [key, entry] : m_entries) {
            const void* element = m_keyType == DataType::String ? static_cast<const void*>(&key) : key.data();
            copyElements(m_keyType, keys.mutableBytes() + std::size_t(row) * elementSize(m_keyType), element, 1);
            copyValue(entry, values, row++);
        }
        return {keys, values};
    }

private:
    struct Entry {
        std::shared_ptr<const Tensor> source;
        std::int64_t row = 0;
    };

    static std::string keyAt(const Tensor& keys, std::int64_t index) {
        if (keys.type() == DataType::String) {
            return keys.data<std::string>()[index];
        }
        const std::size_t size = elementSize(keys.type());
        return {reinterpret_cast<const char*>(keys.bytes()) + std::size_t(index) * size, size};
    }
    static std::string valueBytes(const Entry& scalar) { return keyAt(*scalar.source, scalar.row); }

    void checkTypes(const Tensor& keys, const Tensor& values) const {
        require(keys.type() == m_keyType && values.type() == m_valueType, "the table '", m_name, "' maps ", m_keyType,
                " to ", m_valueType, ", not ", keys.type(), " to ", values.type());
    }

    void copyValue(const Entry& entry, Tensor& to, std::int64_t row) const {
        const std::int64_t count = m_valueDims.count();
        const std::size_t rowBytes = std::size_t(count) * elementSize(m_valueType);
        copyElements(m_valueType, to.mutableBytes() + std::size_t(row) * rowBytes,
                     entry.source->bytes() + std::size_t(entry.row) * rowBytes, count);
    }

    std::string m_name;
    DataType m_keyType;
    DataType m_valueType;
    Dims m_valueDims;
    bool m_isMutable;
    bool m_isInitialized = false;
    std::unordered_map<std::string, Entry> m_entries;
};

Table& tableOf(const Context& context) { return payloadAs<Table>(context.input(0), "a lookup table"); }

void tableHandle(Context& context) {
    const Node& node = context.node;
    require(!types::handles.contains(node.attr("value_dtype").asType()), "a table cannot hold handles");
    const auto create = [&]() -> PayloadPtr { return std::make_shared<Table>(node); };
    const bool isOwn = node.op.name().starts_with("Anonymous") || isAnonymous(node);
    context.setOutput(
        0, Tensor::ofPayload(DataType::Resource,
                             isOwn ? create() : context.resources.findOrCreate(sharedKey("table", node), create)));
}

/// One column of a vocabulary file. The index -1 stands for the number of the line, and -2 for all of it.
Tensor readColumn(const Context& context, const std::vector<std::string_view>& lines, std::int64_t index,
                  DataType type) {
    const std::string& delimiter = context.attr("delimiter").asString();
    require(delimiter.size() == 1, "the delimiter must be one character");
    Tensor texts(DataType::String, {std::ssize(lines)});
    std::int64_t number = 0;
    for (std::string& text : texts.mutableValues<std::string>()) {
        const std::string_view line = lines[std::size_t(number)];
        if (index == -1) {
            text = std::to_string(checkedSum(number, context.attr("offset").asInt()));
        } else if (index == -2) {
            text = line;
        } else {
            const std::vector<std::string_view> columns = split(line, delimiter[0]);
            require(index >= 0 && index < std::ssize(columns), "line ", number + 1, " has no column ", index);
            text = columns[std::size_t(index)];
        }
        ++number;
    }
    return type == DataType::String ? texts : parseNumbers(texts, type);
}

void initializeFromFile(Context& context) {
    const std::string& path = context.input(1).item<std::string>();
    std::string text = readModelFile(context.resources, path, context.job);
    std::erase(text, '\r');
    std::vector<std::string_view> lines = split(text, '\n');
    if (lines.back().empty()) {
        lines.pop_back();
    }
    if (const std::int64_t size = context.attr("vocab_size").asInt(); size >= 0) {
        require(size <= std::ssize(lines), "'", path, "' has ", lines.size(), " lines, and ", size, " are expected");
        lines.resize(std::size_t(size));
    }
    Table& table = tableOf(context);
    table.replace(readColumn(context, lines, context.attr("key_index").asInt(), table.keyType()),
                  readColumn(context, lines, context.attr("value_index").asInt(), table.valueType()));
}

} // namespace

void registerTables(Registry& registry) {
    registry.beginFamily("Lookup tables");
    for (const char* op : {"HashTableV2", "MutableHashTableV2", "MutableHashTableOfTensorsV2", "AnonymousHashTable",
                           "AnonymousMutableHashTable"}) {
        registry.add(op, keyTypes, tableHandle, "key_dtype");
    }
    const KernelFunction replace = [](Context& context) {
        tableOf(context).replace(context.input(1), context.input(2));
    };
    registry.add("InitializeTableV2", keyTypes, replace, "Tkey");
    registry.add("LookupTableImportV2", keyTypes, replace, "Tin");
    registry.add("InitializeTableFromTextFileV2", keyTypes, initializeFromFile);
    const auto add = [&](std::string_view op, KernelFunction function) { registry.add(op, keyTypes, function, "Tin"); };
    add("LookupTableFindV2",
        [](Context& context) { context.setOutput(0, tableOf(context).find(context.input(1), context.input(2))); });
    add("LookupTableInsertV2", [](Context& context) { tableOf(context).insert(context.input(1), context.input(2)); });
    add("LookupTableRemoveV2", [](Context& context) { tableOf(context).remove(context.input(1)); });
    add("LookupTableSizeV2", [](Context& context) { context.setOutput(0, Tensor::scalar(tableOf(context).size())); });
    add("LookupTableExportV2", [](Context& context) {
        auto [keys, values] = tableOf(context).contents();
        context.setOutput(0, std::move(keys));
        context.setOutput(1, std::move(values));
    });
}

} // namespace jitscope::kernels
