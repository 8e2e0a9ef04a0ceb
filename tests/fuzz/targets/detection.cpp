// An input is a message with the files of a folder, which is opened as a user would open it. That covers the choice
// among files, foreign formats, gzip, text encodings, and the text and binary forms of every message that we read.

#include "engine/formats/disk/files.h"
#include "engine/formats/disk/gzip.h"
#include "engine/formats/wire/fields.h"
#include "engine/formats/wire/text_format.h"
#include "engine/graph/basics/text.h"
#include "tests/fuzz/targets/model_use.h"
#include "tests/fuzz/targets/target.h"

#include <algorithm>
#include <array>

namespace jitscope::fuzz {
namespace {

namespace fs = std::filesystem;

namespace field {
/// Repeated. It has a content, a position in `names` and a Form.
constexpr int file = 1;
constexpr int content = 1;
constexpr int name = 2;
constexpr int form = 3;
/// A number: 1 opens the folder, and anything else its first file.
constexpr int opensFolder = 2;
} // namespace field

/// An input chooses among these, so it cannot write outside its folder. Stored findings rely on the order.
constexpr auto names = std::to_array<std::string_view>(
    {"graph.pbtxt", "saved_model.pb", "model.meta", "checkpoint", "ops", "debug/saved_model_debug_info.pb",
     "variables/variables.index", "variables/variables.data-00000-of-00001", "before_mark_for_compilation.pbtxt",
     "mark_for_compilation.pbtxt", "1/saved_model.pb", "2/saved_model.pbtxt.gz", "model.index", "model.keras",
     "fingerprint.pb", "events.out.tfevents.1"});

enum class Form : std::uint8_t { AsItIs, Packed, Utf16, Utf32BigEndian };

std::string inForm(std::string_view content, Form form) {
    if (form == Form::AsItIs || form == Form::Packed) {
        return form == Form::Packed ? gzip(content) : std::string(content);
    }
    std::string wide = form == Form::Utf16 ? "\xFF\xFE" : std::string("\0\0\xFE\xFF", 4);
    for (const char byte : content) {
        wide += form == Form::Utf16 ? std::string{byte, '\0'} : std::string{'\0', '\0', '\0', byte};
    }
    return wide;
}

fs::path unpack(std::string_view input, const fs::path& folder) {
    fs::path opened = wire::findNumber(input, field::opensFolder) == 1U ? folder : "";
    wire::forEach(input, field::file, [&](std::string_view file) {
        const std::uint64_t form = wire::findNumber(file, field::form).value_or(0);
        const fs::path path = put(folder / names[wire::findNumber(file, field::name).value_or(0) % names.size()],
                                  inForm(wire::child(file, field::content), form < 4 ? Form(form) : Form::AsItIs));
        opened = opened.empty() ? path : opened;
    });
    return opened.empty() ? folder : opened;
}

void run(std::string_view input) {
    const fs::path& folder = emptyFolder();
    const fs::path path = unpack(input, folder);
    useFully(*readModel(path, {.opsFile = isFile(folder / "ops") ? folder / "ops" : ""}));
}

std::string file(std::string_view name, std::string_view content, Form form = Form::AsItIs) {
    std::string fields = wire::replaced("", field::content, content);
    wire::appendNumber(fields, field::name, wire::Type::Varint,
                       std::uint64_t(std::ranges::find(names, name) - names.begin()));
    wire::appendNumber(fields, field::form, wire::Type::Varint, std::uint64_t(form));
    return wire::replaced("", field::file, fields);
}

constexpr std::string_view everySpelling = R"(# comment
node < name: "a" 'b\x41\101\u00e9\ud83d\ude00\U0001F600\n' op: "Const"; future { a: [1, {b: -inf}] } [x.y/z] { }
  attr { key: "value" value { tensor { dtype: DT_HALF tensor_shape { dim { size: 0x2 } } half_val: [017, -1] } } }
  attr [{ key: "l" value { list { f: [1e-3f, -inf, nan, .5] b: [t, False, 1] type: [1, DT_INT32_REF]
    tensor { dtype: DT_STRING string_val: "s" } tensor { dtype: DT_COMPLEX128 dcomplex_val: [1, 2] }
    tensor { dtype: DT_INT8 tensor_content: "\001" } tensor { dtype: DT_UINT64 uint64_val: 18446744073709551615 }
    shape { unknown_rank: true } func { name: "f" attr { key: "T" value { placeholder: "T" } } } } } }] >
node { name: "c" op: "MyOp" input: ["ab:1", "^c"] } versions { producer: 21 })";

constexpr std::string_view smallMetaGraph = R"(meta_info_def { tags: "serve" stripped_op_list { op { name: "MyOp" } } }
graph_def { node { name: "x" op: "Placeholder" } node { name: "y" op: "MyOp" input: "x" }
  debug_info { files: "a.py" traces { key: "x" value { file_line_cols { file_index: 0 line: 3 func: "f" } } } } }
saver_def { filename_tensor_name: "x:0" restore_op_name: "y" }
collection_def { key: "saved_model_main_op" value { node_list { value: "y" } } }
signature_def { key: "s" value { inputs { key: "a" value { name: "x:0" dtype: DT_FLOAT } }
  outputs { key: "b" value { coo_sparse { values_tensor_name: "y:0" } } } } }
asset_file_def { tensor_info { name: "x:0" } filename: "../a.txt" })";

constexpr std::string_view opList = R"(op { name: "MyOp" input_arg { name: "x" type_attr: "T" number_attr: "N" }
output_arg { name: "y" type: DT_FLOAT } attr { name: "T" type: "type" default_value { type: DT_FLOAT } } })";

Inputs seeds(const fs::path& sourceDir) {
    const auto fixture = [&](std::string_view name) {
        return file(name, readFile(sourceDir / "tests/formats/fixtures/saved_model" / name));
    };
    const auto binary = [](std::string_view schema, std::string_view text) {
        return wire::parseText(wire::schemaOf(schema), text).output;
    };
    std::string folder;
    wire::appendNumber(folder, field::opensFolder, wire::Type::Varint, 1);
    const std::string graph = readFile(sourceDir / "tests/cluster/cases/check/call_with_uncompilable_body.pbtxt");
    const std::string savedModel = concat("meta_graphs {", smallMetaGraph, "}");
    return {file("graph.pbtxt", graph, Form::Utf16),
            file("graph.pbtxt", gzip(graph)),
            file("graph.pbtxt", binary("GraphDef", graph), Form::Packed),
            file("graph.pbtxt", everySpelling) + file("ops", opList, Form::Utf32BigEndian),
            file("graph.pbtxt", binary("GraphDef", everySpelling)) + file("ops", binary("OpList", opList)),
            file("graph.pbtxt", "signature { name: 'f' } node_def { name: 'a' op: 'NoOp' }"),
            file("checkpoint", "model_checkpoint_path: \"/old/model\"\n") + file("model.meta", smallMetaGraph),
            folder + file("model.meta", binary("MetaGraphDef", smallMetaGraph)),
            folder + file("1/saved_model.pb", binary("SavedModel", savedModel)) +
                file("2/saved_model.pbtxt.gz", savedModel, Form::Packed),
            folder + file("before_mark_for_compilation.pbtxt", graph) + file("mark_for_compilation.pbtxt", graph),
            folder + fixture("saved_model.pb") + fixture("debug/saved_model_debug_info.pb") +
                fixture("variables/variables.index") + fixture("variables/variables.data-00000-of-00001")};
}

Inputs dictionary() {
    Inputs words =
        wordsIn("\x89HDF\r\n\x1A\n PK\3\4 TFL3 \x93NUMPY \x1F\x8B \xEF\xBB\xBF \xFF\xFE \xFE\xFF \r\n "
                "\\x \\u \\U \\777 \\ud800 0x -0 1e999 -nan infinity 9223372036854775808 DT_BOOL DT_VARIANT");
    for (const char* message : {"GraphDef", "NodeDef", "AttrValue", "TensorProto", "FunctionDef", "OpDef",
                                "MetaGraphDef", "TensorInfo", "GraphDebugInfo", "SavedModel"}) {
        for (const wire::FieldSchema& known : wire::schemaOf(message).fields) {
            words.push_back(concat(' ', known.name, known.message != nullptr ? "{}" : ":"));
        }
    }
    return words;
}

} // namespace

constinit const Target targets::detection{"detection", run, seeds, dictionary, mutateMessage, unpack};

} // namespace jitscope::fuzz
