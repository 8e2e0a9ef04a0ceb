#include "engine/formats/reading/graph_decoder.h"

#include "engine/formats/reading/imperfections.h"
#include "engine/formats/reading/meta_graph.h"
#include "engine/formats/wire/fields.h"
#include "engine/formats/wire/value_decoder.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/resolve.h"

#include <absl/container/flat_hash_map.h>
#include <jitscope/graph.pb.h>

namespace jitscope {
namespace {

/// Most nodes of a large graph have the same few attributes. Equal bytes are decoded once and shared.
template <typename Value> class DecodingCache {
public:
    template <typename Decode> Value get(std::string_view bytes, Decode decode) {
        constexpr std::size_t longestKey = 1024;
        constexpr std::size_t mostEntries = 1U << 14U;
        if (bytes.size() > longestKey) {
            return decode();
        }
        if (m_values.size() > mostEntries) {
            m_values.clear();
        }
        const auto [entry, isNew] = m_values.try_emplace(bytes);
        if (isNew) {
            entry->second = decode();
        }
        return entry->second;
    }

private:
    absl::flat_hash_map<std::string_view, Value, std::hash<std::string_view>> m_values;
};

class GraphDecoder {
public:
    GraphDecoder(std::shared_ptr<const void> owner, const Job& job) : m_owner(std::move(owner)), m_job(job) {}

    std::vector<NodeDef> decodeNodes(std::string_view message, int number) {
        std::size_t count = 0;
        wire::forEach(message, number, [&](std::string_view) { ++count; });
        countNodes(count);
        std::vector<NodeDef> nodes;
        nodes.reserve(count);
        wire::forEach(message, number, [&](std::string_view bytes) {
            m_job.throwIfStopped();
            decodeNode(bytes, nodes.emplace_back());
        });
        return nodes;
    }

    void decodeLibrary(std::string_view bytes, Library& library) {
        using Stored = proto::FunctionDefLibrary;
        wire::forEach(bytes, Stored::kFunctionFieldNumber,
                      [&](std::string_view function) { library.addFunction(decodeFunction(function)); });
        wire::forEach(bytes, Stored::kGradientFieldNumber, [&](std::string_view gradient) {
            library.addGradient(std::string(wire::child(gradient, proto::GradientDef::kFunctionNameFieldNumber)),
                                std::string(wire::child(gradient, proto::GradientDef::kGradientFuncFieldNumber)));
        });
    }

private:
    void countNodes(std::size_t count) {
        m_nodeCount += count;
        if (m_nodeCount > maxStoredNodes) {
            throw Error(Error::Kind::File, concat("the graph is past the limit of ", counted(maxStoredNodes, "node")));
        }
    }

    void decodeNode(std::string_view bytes, NodeDef& node) {
        // The stretch from the first attribute to the last, which is the key to the cache.
        std::string_view attrFields;
        wire::Field field;
        for (wire::Reader reader(bytes); reader.next(field);) {
            if (field.holds(proto::NodeDef::kAttrFieldNumber)) {
                attrFields = {attrFields.empty() ? field.raw.begin() : attrFields.begin(), field.raw.end()};
            } else if (field.holds(proto::NodeDef::kInputFieldNumber)) {
                node.inputs.emplace_back(field.bytes);
            } else if (field.holds(proto::NodeDef::kNameFieldNumber)) {
                node.name = field.bytes;
            } else if (field.holds(proto::NodeDef::kOpFieldNumber)) {
                node.op = OpType(field.bytes);
            } else if (field.holds(proto::NodeDef::kDeviceFieldNumber)) {
                node.device = field.bytes;
            }
        }
        if (!attrFields.empty()) {
            node.attrs =
                m_maps.get(attrFields, [&] { return decodeAttrs(attrFields, proto::NodeDef::kAttrFieldNumber); });
        }
    }

    AttrMap decodeAttrs(std::string_view message, int number) {
        std::vector<Attr> attrs;
        wire::forEach(message, number, [&](std::string_view entry) {
            const std::string_view value = wire::child(entry, proto::AttrEntry::kValueFieldNumber);
            attrs.push_back({std::string(wire::child(entry, proto::AttrEntry::kKeyFieldNumber)),
                             m_values.get(value, [&] { return decodeAttrValue(value, m_owner); })});
        });
        // Our passes leave notes for each other under such names, and trust them.
        std::erase_if(attrs, [](const Attr& attr) { return attr.name.starts_with("_jitscope_"); });
        return AttrMap(std::move(attrs));
    }

    static std::map<std::string, std::string> decodeTextMap(std::string_view message, int number) {
        std::map<std::string, std::string> entries;
        wire::forEach(message, number, [&](std::string_view entry) {
            entries[std::string(wire::child(entry, proto::TextEntry::kKeyFieldNumber))] =
                wire::child(entry, proto::TextEntry::kValueFieldNumber);
        });
        return entries;
    }

    Function decodeFunction(std::string_view bytes) {
        using Stored = proto::FunctionDef;
        countNodes(1);
        Function function{.signature = decodeOpDef(wire::child(bytes, Stored::kSignatureFieldNumber)),
                          .nodes = decodeNodes(bytes, Stored::kNodeDefFieldNumber),
                          .results = decodeTextMap(bytes, Stored::kRetFieldNumber),
                          .controlResults = decodeTextMap(bytes, Stored::kControlRetFieldNumber),
                          .attrs = decodeAttrs(bytes, Stored::kAttrFieldNumber)};
        wire::forEach(bytes, Stored::kArgAttrFieldNumber, [&](std::string_view entry) {
            const auto position = wire::findNumber(entry, Stored::ArgAttrEntry::kKeyFieldNumber).value_or(0);
            function.argAttrs[static_cast<int>(position)] = decodeAttrs(
                wire::child(entry, Stored::ArgAttrEntry::kValueFieldNumber), Stored::ArgAttrs::kAttrFieldNumber);
        });
        return function;
    }

    std::shared_ptr<const void> m_owner;
    const Job& m_job;
    std::size_t m_nodeCount = 0;
    DecodingCache<AttrMap> m_maps;
    DecodingCache<AttrValue> m_values;
};

int producerOf(std::string_view graphDef) {
    const std::string_view versions = wire::child(graphDef, proto::GraphDef::kVersionsFieldNumber);
    return static_cast<int>(wire::findNumber(versions, proto::VersionDef::kProducerFieldNumber).value_or(0));
}

/// Before graph version 22 a placeholder could not tell a scalar from an unknown shape, and TensorFlow takes the
/// latter.
void widenLegacyPlaceholders(StoredGraph& stored) {
    constexpr int lastAmbiguousProducer = 21;
    for (const StoredId id : IdRange<StoredId>(stored.producer <= lastAmbiguousProducer ? stored.graph.size() : 0)) {
        if (Node& node = stored.graph[id]; node.op == ops::Placeholder && node.attrs["shape"].asShape().rank() == 0) {
            node.attrs.set("shape", AttrValue::ofShape({}));
        }
    }
}

} // namespace

std::vector<OpDef> decodeOpList(std::string_view bytes) {
    std::vector<OpDef> ops;
    wire::forEach(bytes, proto::OpList::kOpFieldNumber, [&](std::string_view op) { ops.push_back(decodeOpDef(op)); });
    return ops;
}

StoredGraph decodeGraph(std::shared_ptr<const StoredMessage> message, const std::vector<OpDef>& customOps,
                        const Job& job) {
    GraphDecoder decoder(message->whole.owner, job);
    auto library = std::make_shared<Library>();
    wire::forEach(message->graphDef, proto::GraphDef::kLibraryFieldNumber,
                  [&](std::string_view bytes) { decoder.decodeLibrary(bytes, *library); });
    for (const OpDef& op : customOps) {
        library->addCustomOp(op);
    }
    // A MetaGraph lists the signatures of its ops. Without those of its custom ops, no function that uses one opens.
    std::set<std::string, std::less<>> declaredOnlyByFile;
    wire::forEach(opListOf(message->metaGraph), proto::OpList::kOpFieldNumber, [&](std::string_view op) {
        if (const auto name = wire::child(op, proto::OpDef::kNameFieldNumber); !library->findOp(name).isRegistered) {
            declaredOnlyByFile.emplace(name);
            library->addCustomOp(decodeOpDef(op));
        }
    });

    StoredGraph stored{.producer = producerOf(message->graphDef)};
    stored.graph = resolveGraph(decoder.decodeNodes(message->graphDef, proto::GraphDef::kNodeFieldNumber),
                                std::move(library), stored.notices);
    widenLegacyPlaceholders(stored);
    if (!message->metaGraph.empty()) {
        decodeMetaGraph(message->metaGraph, stored);
    }
    reportImperfections(stored, declaredOnlyByFile);
    stored.message = std::move(message);
    return stored;
}

} // namespace jitscope
