#include "engine/formats/writing/message_writer.h"

#include "engine/formats/disk/files.h"
#include "engine/formats/reading/message_reader.h"
#include "engine/formats/wire/text_format.h"
#include "engine/formats/writing/value_encoder.h"

#include <jitscope/saved_model.pb.h>

namespace jitscope {
namespace {

using MetaGraph = proto::MetaGraphDef;

void encodeTensors(const std::vector<SignatureTensor>& tensors,
                   google::protobuf::RepeatedPtrField<proto::SignatureDef::TensorEntry>& out) {
    for (const SignatureTensor& tensor : tensors) {
        proto::SignatureDef::TensorEntry& entry = *out.Add();
        entry.set_key(tensor.key);
        proto::TensorInfo& info = *entry.mutable_value();
        info.set_name(tensor.tensor);
        info.set_dtype(static_cast<proto::DataType>(baseType(tensor.type)));
        encodeShape(tensor.shape, *info.mutable_tensor_shape());
    }
}

/// Gives a MetaGraph the tag and the signature that loaders look for.
std::string savedModelAround(std::string metaGraph, const StoredGraph& stored, const MessageRequest& request) {
    if (stored.tags.empty()) {
        std::string info(wire::child(metaGraph, MetaGraph::kMetaInfoDefFieldNumber));
        wire::appendDelimited(info, MetaGraph::MetaInfoDef::kTagsFieldNumber, "serve");
        metaGraph = wire::replaced(metaGraph, MetaGraph::kMetaInfoDefFieldNumber, info);
    }
    if (stored.signatures.empty() && request.signature) {
        MetaGraph::SignatureDefEntry entry;
        entry.set_key(request.signature->name);
        entry.mutable_value()->set_method_name("tensorflow/serving/predict");
        encodeTensors(request.signature->inputs, *entry.mutable_value()->mutable_inputs());
        encodeTensors(request.signature->outputs, *entry.mutable_value()->mutable_outputs());
        wire::appendDelimited(metaGraph, MetaGraph::kSignatureDefFieldNumber, entry.SerializeAsString());
    }
    std::string savedModel;
    wire::appendNumber(savedModel, proto::SavedModel::kSavedModelSchemaVersionFieldNumber, wire::Type::Varint, 1);
    wire::appendDelimited(savedModel, proto::SavedModel::kMetaGraphsFieldNumber, metaGraph);
    return savedModel;
}

} // namespace

WrittenMessage writeMessage(const StoredGraph& stored, const GraphEdits& edits, const MessageRequest& request) {
    const StoredMessage& message = *stored.message;
    std::string bytes = edits.empty() ? std::string(message.graphDef) : applyEdits(message.graphDef, edits);
    if (request.kind != MessageKind::GraphDef) {
        bytes = wire::replaced(message.metaGraph, MetaGraph::kGraphDefFieldNumber, bytes);
    }
    if (request.kind == MessageKind::SavedModel) {
        bytes = message.kind == MessageKind::SavedModel
                    ? wire::replacedPart(message.whole.view, message.metaGraph, bytes)
                    : savedModelAround(std::move(bytes), stored, request);
    }

    WrittenMessage written;
    const wire::MessageSchema& schema = wire::schemaOf(schemaNameOf(request.kind));
    if (request.asText) {
        wire::Transcoded text = wire::printText(schema, bytes);
        written = {std::move(text.output), text.unknownFields};
    } else {
        written.content =
            message.hasVerbatimText ? wire::withoutVerbatimText(schema, bytes, written.lostFields) : std::move(bytes);
    }
    if (written.content.size() > maxFileBytes) {
        throw Error(Error::Kind::File, "the export would be past the 2 GiB that TensorFlow can read");
    }
    return written;
}

} // namespace jitscope
