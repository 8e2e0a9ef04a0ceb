#include "tests/cluster/cluster_support.h"

#include "engine/formats/model.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/resolve.h"
#include "tests/support/node_text.h"
#include "tests/support/test.h"

#include <QDir>
#include <QJsonDocument>

namespace jitscope::test {
namespace {

std::filesystem::path casePath(const std::string& name) { return sourcePath("tests/cluster/cases") / name; }

NodeDef parseNode(std::string_view line) {
    const std::size_t equals = line.find('=');
    NodeDef node = parseNodeText(line.substr(0, equals), line.substr(equals + 1));
    const AttrValue float32 = AttrValue::ofType(DataType::Float32);
    std::vector<Attr> attrs{{"T", float32}, {"dtype", float32}};
    for (const Attr& attr : node.attrs) {
        const std::vector<std::int64_t>& values = attr.value.asList().ints;
        const Shape shape = values.size() == 1 ? Shape::scalar() : Shape::of({std::ssize(values)});
        attrs.push_back({attr.name, values.empty()
                                        ? attr.value
                                        : AttrValue::ofTensor(Literal::ofIntegers(DataType::Int32, shape, values))});
    }
    node.attrs = AttrMap(std::move(attrs));
    return node;
}

/// The cases are what the clustering passes get, so nothing has to be rewritten.
GraphOf<RewrittenId> asRewritten(const Graph& graph) { return GraphOf<RewrittenId>(graph); }

} // namespace

void addCaseRows(std::initializer_list<const char*> folders) {
    QTest::addColumn<QString>("name");
    for (const char* folder : folders) {
        for (const QFileInfo& file : QDir(casePath(folder)).entryInfoList({"*.json"})) {
            const QString name = QString(folder) + '/' + file.baseName();
            QTest::newRow(qPrintable(name)) << name;
        }
    }
}

StoredCase readCase(const QString& name) {
    const std::string stem = casePath(name.toStdString());
    QFile file(std::filesystem::path(stem + ".json"));
    if (!file.open(QIODevice::ReadOnly)) {
        throw std::runtime_error(stem + ".json cannot be read");
    }
    const auto model = readModel(stem + (std::filesystem::exists(stem + ".pbtxt") ? ".pbtxt" : ".pbtxt.gz"),
                                 {.opsFile = casePath("extra_ops.pbtxt")});
    return {.graph = asRewritten(model->graphs.front().graph),
            .answers = QJsonDocument::fromJson(file.readAll()).object()};
}

GraphOf<RewrittenId> sketch(std::string_view text) {
    std::vector<NodeDef> nodes;
    for (const std::string_view line : split(text, ';')) {
        nodes.push_back(parseNode(line));
    }
    std::vector<NoticeAbout<StoredId>> notices;
    return asRewritten(resolveGraph(std::move(nodes), std::make_shared<Library>(), notices));
}

ClusterOptions optionsFor(std::string_view flags, std::string_view passes) {
    return {.flags = XlaFlags::parse(flags), .passes = Passes::parse(passes)};
}

std::string namesOf(const GraphOf<RewrittenId>& graph, std::span<const RewrittenId> nodes) {
    std::vector<std::string> names;
    for (const RewrittenId id : nodes) {
        names.push_back(graph[id].name);
    }
    return join(names, " ");
}

std::string partitionOf(const GraphOf<RewrittenId>& graph, const Clustering& clustering) {
    std::vector<std::string> parts;
    for (const Cluster& cluster : clustering.clusters) {
        std::vector<RewrittenId> nodes = cluster.nodes;
        std::ranges::sort(nodes, {}, [&](RewrittenId id) { return graph[id].name; });
        parts.push_back(concat('{', namesOf(graph, nodes), '}'));
    }
    std::ranges::sort(parts);
    return join(parts, " ");
}

} // namespace jitscope::test
