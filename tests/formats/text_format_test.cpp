#include "engine/formats/disk/gzip.h"
#include "engine/formats/wire/text_format.h"
#include "engine/formats/writing/graph_text.h"
#include "engine/formats/writing/message_writer.h"
#include "engine/graph/basics/text.h"
#include "tests/formats/samples.h"

namespace jitscope::test {
namespace {

std::string graphWithAttr(std::string_view value) {
    return concat("node { name: 'n' op: 'NoOp' attr { key: 'a' value { ", value, " } } }");
}

AttrValue attrOf(std::string_view text) { return parseModel(text)->graphs[0].graph[NodeId(0)].attrs["a"]; }

WrittenMessage rewritten(const Model& model, bool asText) {
    return writeMessage(model.graphs[0], {}, {.asText = asText});
}

QByteArray widened(const QString& text, int unitBytes, bool bigEndian) {
    QByteArray bytes;
    const auto append = [&](char32_t unit) {
        for (int i = 0; i < unitBytes; ++i) {
            bytes += static_cast<char>(unit >> 8 * (bigEndian ? unitBytes - 1 - i : i));
        }
    };
    std::ranges::for_each(unitBytes == 2 ? text.toStdU16String() : u"", append);
    std::ranges::for_each(unitBytes == 4 ? text.toStdU32String() : U"", append);
    return bytes;
}

} // namespace

class TextFormatTest : public QObject {
    Q_OBJECT
private slots:
    void readsValues_data() {
        QTest::addColumn<QByteArray>("value");
        QTest::addColumn<AttrValue>("expected");
        const auto row = [](const char* value, const AttrValue& expected) {
            QTest::newRow(value) << QByteArray(value) << expected;
        };
        const auto integers = [](DataType type, std::int64_t count, const std::vector<std::int64_t>& values) {
            return AttrValue::ofTensor(Literal::ofIntegers(type, Shape::of({count}), values));
        };
        row("i: -9223372036854775808", AttrValue::ofInt(std::numeric_limits<std::int64_t>::min()));
        row("i: 0x1F", AttrValue::ofInt(31));
        row("i: 017;", AttrValue::ofInt(15));
        row("f: 1e-3f", AttrValue::ofFloat(1e-3F));
        row("f: -Infinity", AttrValue::ofFloat(-INFINITY));
        row("f: 1e999", AttrValue::ofFloat(INFINITY));
        row("f: .5", AttrValue::ofFloat(0.5));
        row("f: 7.038531e-26", AttrValue::ofFloat(static_cast<float>(7.038531e-26)));
        row("b: True", AttrValue::ofBool(true));
        row("type: 3", AttrValue::ofType(DataType::Int32));
        row(R"(s: "a\n\303\251\x41" '#\'' "\u00e9\ud83d\ude00")", AttrValue::ofString("a\néA#'é😀"));
        row("list: < i: [1, 2] i: 3, i: [] >", AttrValue::ofList({.ints = {1, 2, 3}}));
        row("shape { dim: [{size: -1}, {size: 2}] }", AttrValue::ofShape(Shape::of({-1, 2})));
        row("shape { unknown_rank: true }", AttrValue::ofShape({}));
        row("func { name: 'f' attr { key: 'T' value { placeholder: 'U' } } }",
            AttrValue::ofFunction({"f", AttrMap({{"T", AttrValue::ofPlaceholder("U")}})}));
        row("tensor { dtype: DT_INT8 tensor_shape { dim { size: 9 } } int_val: -2 }",
            integers(DataType::Int8, 9, {-2}));
        row("tensor { dtype: DT_INT16 tensor_shape { dim { size: 1 } } int_val: [-2, 5] }",
            integers(DataType::Int16, 1, {-2}));
        row(R"(tensor { dtype: DT_BOOL tensor_shape { dim { size: 2 } } tensor_content: "\1\0" })",
            integers(DataType::Bool, 2, {1, 0}));
        row("tensor { dtype: DT_INT64 tensor_shape { dim { size: 1000000000000000 } } int64_val: 4 }",
            integers(DataType::Int64, 1'000'000'000'000'000, {4}));
        row(R"(tensor { dtype: DT_STRING tensor_shape { dim { size: 2 } } tensor_content: "\1\2abc" })",
            AttrValue::ofTensor({.type = DataType::String, .shape = Shape::of({2}), .strings = {"a", "bc"}}));
    }
    void readsValues() {
        QFETCH(QByteArray, value);
        QFETCH(AttrValue, expected);
        const auto model = parseModel(graphWithAttr(value.toStdString()));
        QVERIFY(model->graphs[0].graph[NodeId(0)].attrs["a"] == expected);
        QVERIFY(attrOf(rewritten(*model, true).content) == expected);
        QVERIFY(attrOf(toGraphDefText(model->graphs[0].graph)) == expected);
    }

    void locatesMistakes_data() {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QByteArray>("message");
        const auto row = [](const char* text, const char* message) {
            QTest::newRow(message) << QByteArray(text) << QByteArray(message);
        };
        row("node {\n  name 'x' }", "line 2, column 8: expected ':', found ''x''");
        row("node { name: 'é' op: x }", "line 1, column 22: expected a string in quotes");
        row("node {\n  name: 'x\n}", "line 2, column 9: this string does not end on its line");
        row("node { name: 'x'", "line 1, column 17: expected a field name or '}', but the text ends here");
        row("node { name: '\\q' }", "line 1, column 16: expected an escape");
        row("versions { producer: 2147483648 }", "line 1, column 22: '2147483648' is not a valid value for 'producer'");
        row("node {} }", "line 1, column 9: expected a field name, found '}'");
    }
    void locatesMistakes() {
        QFETCH(QByteArray, text);
        QFETCH(QByteArray, message);
        VERIFY_CONTAINS(fileErrorOf([&] { parseModel(text.toStdString()); }), message.toStdString());
    }

    void readsTextAsPeopleSaveIt_data() {
        QTest::addColumn<QByteArray>("bytes");
        const QString clean = QString::fromStdString(tinyGraph).replace("\"y\"", "\"é😀\"");
        const QString marked = QChar(0xFEFF) + clean;
        QTest::newRow("byte order mark") << marked.toUtf8();
        QTest::newRow("CRLF") << QString(clean).replace("\n", "\r\n").toUtf8();
        QTest::newRow("CR and comments") << QString(clean).replace("\n", " # node {\r").toUtf8();
        QTest::newRow("leading blank lines") << ("\n\n\t" + clean).toUtf8();
        QTest::newRow("UTF-16") << widened(marked, 2, false);
        QTest::newRow("UTF-16, big-endian") << widened(marked, 2, true);

        QTest::newRow("UTF-32") << widened(marked, 4, false);
        const std::string text = clean.toStdString();
        QTest::newRow("two gzip members") << QByteArray::fromStdString(gzip(text.substr(0, 9)) + gzip(text.substr(9)));
    }
    void readsTextAsPeopleSaveIt() {
        QFETCH(QByteArray, bytes);
        const Scratch scratch;
        const auto model = readModel(scratch.write("mon modèle (2).PBTXT", bytes.toStdString()));
        QCOMPARE(model->format, "graphdef_text");
        QCOMPARE(rewritten(*model, true).content,
                 QString::fromStdString(tinyGraph).replace("\"y\"", R"("\303\251\360\237\230\200")").toStdString());
    }

    void refusesWideTextWithoutAMark() {
        const Scratch scratch;
        for (const auto& [unitBytes, bigEndian] : {std::pair(2, false), {2, true}, {4, false}, {4, true}}) {
            const auto file = scratch.write("wide", widened(tinyGraph.c_str(), unitBytes, bigEndian).toStdString());
            VERIFY_CONTAINS(readingError(file), "without a byte order mark; save it as UTF-8");
            VERIFY_CONTAINS(fileErrorOf([&] { readTextFile(file); }), "without a byte order mark");
            VERIFY_CONTAINS(fileErrorOf([&] { parseModel(tinyGraph, {file}); }), "without a byte order mark");
        }
    }

    void keepsUnknownTextFields() {
        const std::string text = "node {\n  name: \"n\"\n  op: \"NoOp\"\n  future { a: [1, 2] b: \"}\" }\n  attr {\n"
                                 "    key: \"T\"\n    value {\n      type: DT_FLOAT2\n    }\n  }\n}\n";
        const auto model = parseModel(text);
        VERIFY_CONTAINS(model->graphs[0].notices.at(0).message,
                        "2 fields of the file, starting with 'future' at line 4");
        QCOMPARE(rewritten(*model, true).content, text);
        const WrittenMessage binary = rewritten(*model, false);
        QCOMPARE(binary.lostFields, 2U);
        QCOMPARE(binary.content, binaryOf("node { name: 'n' op: 'NoOp' attr { key: 'T' value {} } }"));
    }

    void keepsUnknownBinaryFieldsOfEditedNodes() {
        const auto graphWith = [](const char* attrs) {
            const std::string node = binaryOf(concat("name: 'n' op: 'NoOp' ", attrs), "NodeDef");
            return wire::replaced(wire::replaced("", 1, wire::replaced(node, 77, "inner")), 88, "outer");
        };
        const Scratch scratch;
        const auto model = readModel(scratch.write("graph.pb", graphWith("")));
        QCOMPARE(noticeCodes(model->graphs[0]), "unknown-fields");
        QCOMPARE(rewritten(*model, true).lostFields, 2U);
        GraphEdits edits;
        edits.topLevel.nodes[0].attrs = {{"a", AttrValue::ofInt(1)}};
        QCOMPARE(writeMessage(model->graphs[0], edits, {}).content, graphWith("attr { key: 'a' value { i: 1 } }"));
    }

    void savedModelSurvivesText() {
        const auto model = readModel(fixture("saved_model"));
        const WrittenMessage text = writeMessage(model->graphs[0], {}, {MessageKind::SavedModel, true});
        QCOMPARE(text.lostFields, 0U);
        const Scratch scratch;
        const auto again = readModel(scratch.write("saved_model.pbtxt", text.content));
        QCOMPARE(again->format, "saved_model_text");
        QVERIFY(writeMessage(again->graphs[0], {}, {MessageKind::SavedModel, true}).content == text.content);
        QVERIFY(toGraphDefText(again->graphs[0].graph) == toGraphDefText(model->graphs[0].graph));
    }
};
JITSCOPE_TEST(TextFormatTest);

} // namespace jitscope::test

#include "text_format_test.moc"
