#include "engine/formats/reading/meta_graph.h"

#include "engine/formats/notice_codes.h"
#include "engine/formats/wire/fields.h"
#include "engine/formats/wire/value_decoder.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/name_index.h"

#include <jitscope/saved_model.pb.h>

#include <algorithm>

namespace jitscope {
namespace {

using MetaGraph = proto::MetaGraphDef;

constexpr std::string_view initSignature = "__saved_model_init_op";
constexpr std::string_view trainSignature = "__saved_model_train_op";

/// Everything but the graph and the Python objects, which are large and need no parsing here.
MetaGraph parseSurroundings(std::string_view metaGraph) {
    std::string kept;
    wire::Field field;
    for (wire::Reader reader(metaGraph); reader.next(field);) {
        if (field.number != MetaGraph::kGraphDefFieldNumber && field.number != MetaGraph::kObjectGraphDefFieldNumber) {
            kept += field.raw;
        }
    }
    MetaGraph parsed;
    parseInto(parsed, kept);
    return parsed;
}

/// A sparse or ragged tensor becomes its dense parts, under keys such as "x/indices" and "x/0".
void addTensors(const std::string& key, const proto::TensorInfo& info, std::vector<SignatureTensor>& tensors) {
    if (info.has_coo_sparse()) {
        const proto::TensorInfo::CooSparse& sparse = info.coo_sparse();
        tensors.push_back({concat(key, "/indices"), sparse.indices_tensor_name(), DataType::Int64});
        tensors.push_back({concat(key, "/values"), sparse.values_tensor_name(), decodeType(info.dtype())});
        tensors.push_back({concat(key, "/dense_shape"), sparse.dense_shape_tensor_name(), DataType::Int64});
    } else if (info.has_composite_tensor()) {
        for (int i = 0; i < info.composite_tensor().components_size(); ++i) {
            addTensors(concat(key, '/', i), info.composite_tensor().components(i), tensors);
        }
    } else {
        tensors.push_back({key, info.name(), decodeType(info.dtype()),
                           info.has_tensor_shape() ? decodeShape(info.tensor_shape()) : Shape()});
    }
}

std::vector<SignatureTensor>
decodeTensors(const google::protobuf::RepeatedPtrField<proto::SignatureDef::TensorEntry>& entries) {
    std::vector<SignatureTensor> tensors;
    for (const proto::SignatureDef::TensorEntry& entry : entries) {
        addTensors(entry.key(), entry.value(), tensors);
    }
    std::ranges::sort(tensors, {}, &SignatureTensor::key);
    return tensors;
}

const proto::CollectionDef& collection(const MetaGraph& meta, std::string_view name) {
    for (const MetaGraph::CollectionDefEntry& entry : meta.collection_def()) {
        if (entry.key() == name) {
            return entry.value();
        }
    }
    return proto::CollectionDef::default_instance();
}

void decodeSignatures(const MetaGraph& meta, StoredGraph& stored) {
    for (const MetaGraph::SignatureDefEntry& entry : meta.signature_def()) {
        Signature signature{entry.key(), decodeTensors(entry.value().inputs()), decodeTensors(entry.value().outputs())};
        if (signature.name == initSignature) {
            for (const SignatureTensor& output : signature.outputs) {
                stored.initNodes.emplace_back(TensorName::parse(output.tensor).node);
            }
        } else if (signature.name != trainSignature) {
            stored.signatures.push_back(std::move(signature));
        }
    }
    std::ranges::sort(stored.signatures, {}, &Signature::name);
    // Older files name their initializer in a collection. A bare checkpoint has only its tables to fill.
    for (const std::string_view name : {"saved_model_main_op", "legacy_init_op", "table_initializer"}) {
        if (stored.initNodes.empty()) {
            for (const std::string& node : collection(meta, name).node_list().value()) {
                stored.initNodes.emplace_back(TensorName::parse(node).node);
            }
        }
    }
}

void decodeAssets(const MetaGraph& meta, StoredGraph& stored) {
    const auto add = [&](const proto::AssetFileDef& asset) {
        stored.assets.push_back({asset.tensor_info().name(), asset.filename()});
    };
    std::ranges::for_each(meta.asset_file_def(), add);
    if (stored.assets.empty()) {
        for (const proto::Any& packed : collection(meta, "saved_model_assets").any_list().value()) {
            if (proto::AssetFileDef asset; parseInto(asset, packed.value())) {
                add(asset);
            }
        }
    }
}

} // namespace

std::string_view opListOf(std::string_view metaGraph) {
    return wire::child(wire::child(metaGraph, MetaGraph::kMetaInfoDefFieldNumber),
                       MetaGraph::MetaInfoDef::kStrippedOpListFieldNumber);
}

void decodeMetaGraph(std::string_view metaGraph, StoredGraph& stored) {
    const MetaGraph meta = parseSurroundings(metaGraph);
    const MetaGraph::MetaInfoDef& info = meta.meta_info_def();
    stored.tags.assign(info.tags().begin(), info.tags().end());
    stored.tensorflowVersion = info.tensorflow_version();
    stored.hasObjectGraph = wire::find(metaGraph, MetaGraph::kObjectGraphDefFieldNumber).has_value();
    stored.restoreNode = TensorName::parse(meta.saver_def().restore_op_name()).node;
    stored.checkpointPrefixTensor = meta.saver_def().filename_tensor_name();
    decodeSignatures(meta, stored);
    decodeAssets(meta, stored);
    // TensorFlow 2 strips them from every SavedModel, so there it is not worth a word.
    if (info.stripped_default_attrs() && !stored.hasObjectGraph) {
        stored.notices.push_back(
            {.code = codes::strippedDefaults,
             .severity = Severity::Remark,
             .message = "Default attributes were stripped from the file; TensorFlow 2.19's stand in for them."});
    }
}

} // namespace jitscope
