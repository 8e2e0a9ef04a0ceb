#include "engine/graph/basics/text.h"
#include "engine/scopes/predicate.h"
#include "tests/scopes/sketch.h"
#include "tests/support/repeated.h"
#include "tests/support/test.h"

#include <random>

namespace jitscope::test {
namespace {

Written sample() {
    GraphBuilder b;
    const Endpoint x = b.placeholder("x", DataType::Float32, Shape::of({1, 8, 8, 3}));
    b.op("Conv2D", {x, x}, "block_1/conv",
         {{"padding", AttrValue::ofString("SAME")}, {"strides", AttrValue::ofList({.ints = {1, 2, 2, 1}})}});
    const auto device = b.deviceScope("/gpu:0");
    b.op("MatMul", {x, x}, "block_12/dense/product", {{"transpose_b", AttrValue::ofBool(true)}});
    const Endpoint shape = b.op("Shape", {x}, "shape");
    b.op("RandomUniform", {shape}, "noise", {{"dtype", AttrValue::ofType(DataType::Float16)}});
    return open(b);
}

/// The ops that match, or the mistake.
std::string outcomeOf(std::string_view text, const WrittenGraph& written) {
    const PredicateMatches matches = matchPredicate(text, written, written.graph.ids().toVector());
    std::vector<std::string> ops;
    for (const WrittenId id : matches.matched) {
        ops.push_back(written.graph[id].op.name());
    }
    return matches.error ? matches.error->what() : join(ops, " ");
}

/// Expressions that mostly parse, and often mix types that do not go together.
class RandomPredicates {
public:
    std::string next(int depth = 3) {
        if (depth == 0 || m_random() % 5 == 0) {
            return pick({"node_def.op",
                         "node_def.name",
                         "node_def.device",
                         "node_def.attr",
                         "stateful",
                         "'/'",
                         "'Conv2D'",
                         "b'SAME'",
                         "'\\\\\\''",
                         "'T'",
                         "0",
                         "2",
                         "1.5",
                         "None",
                         "True",
                         "tf.float32",
                         "()",
                         "node_def.attr['strides'].list.i",
                         "node_def.attr['T'].type",
                         "node_def.attr['padding'].s"});
        }
        std::string text;
        for (const char letter : pick({"($ and $)",
                                       "$ or $",
                                       "not $",
                                       "$ == $",
                                       "($ < $ <= $)",
                                       "$ in $",
                                       "($) not in ($, $)",
                                       "($ + $)",
                                       "$ - $",
                                       "-$",
                                       "[$, $]",
                                       "{$}",
                                       "($)[$]",
                                       "($)[$:]",
                                       "($ if $ else $)",
                                       "len($)",
                                       "($).lower()",
                                       "($).split($)",
                                       "($).startswith($)",
                                       "re.search('[a-d]_1', $)",
                                       "any(v == $ for v in ($))",
                                       "[v for v in ($) if $]",
                                       "($) is None"})) {
            text += letter == '$' ? next(depth - 1) : std::string(1, letter);
        }
        return text;
    }

    std::string damaged(std::string text) {
        for (int edits = 0; edits < 2; ++edits) {
            const std::size_t at = m_random() % (text.size() + 1);
            text.replace(at, m_random() % 3, m_random() % 2, static_cast<char>(m_random()));
        }
        return m_random() % 4 == 0 ? text.substr(0, m_random() % (text.size() + 1)) : text;
    }

private:
    std::string pick(std::initializer_list<const char*> choices) {
        return choices.begin()[m_random() % choices.size()];
    }

    std::mt19937 m_random{4};
};

class PredicateTest : public QObject {
    Q_OBJECT
private slots:
    void matches_data() {
        QTest::addColumn<QString>("ops");
        const auto row = [](const char* text, const char* ops) { QTest::newRow(text) << ops; };
        row("'matmul' in node_def.op.lower()", "MatMul");
        row("lambda node_def: 'matmul' in node_def.op.lower()", "MatMul");
        row("lambda n: n.op == \"Shape\"  # a comment", "Shape");
        row("not stateful", "Placeholder Conv2D MatMul Shape");
        row("stateful or node_def.op == 'Shape' and False", "RandomUniform");
        row("node_def.op in ('Shape',) + ('MatMul',)", "MatMul Shape");
        row("node_def.op not in {'Shape', 'MatMul', 'Conv' '2D',}", "Placeholder RandomUniform");
        row("node_def.op in ('Shapes')", "Shape");
        row("node_def.name.startswith(('x', 'no'))", "Placeholder RandomUniform");
        row("node_def.name.split('/')[-1] == 'conv'", "Conv2D");
        row("node_def.name.rsplit('/', 1)[0].endswith('dense')", "MatMul");
        row("node_def.name.rpartition('/')[0] == ''", "Placeholder Shape RandomUniform");
        row("1 <= node_def.name.count('/') < 2", "Conv2D");
        row("node_def.name[:5] == 'block' and int(node_def.name[6:].partition('/')[0]) > 2", "MatMul");
        row("node_def.op.replace('Mat', '').upper().strip('L') == 'MU'", "MatMul");
        row("'ab'.replace(node_def.device, '-') == '-a-b-'", "Placeholder Conv2D");
        row("re.match('conv', node_def.name)", "");
        row("re.search(r'_\\d{2}/', node_def.name) is not None", "MatMul");
        row("re.fullmatch('sha.e', node_def.op, re.I)", "Shape");
        row("re.search('\\d\\D\\Z', node_def.op)", "Conv2D");
        row("'GPU' not in node_def.device", "Placeholder Conv2D");
        row("'transpose_a' in node_def.attr", "MatMul");
        row("node_def.attr['transpose_b'].b", "MatMul");
        row("node_def.attr['data_format'].s == b'NHWC'", "Conv2D");
        row("node_def.attr['padding'].s.decode().lower() == 'same'", "Conv2D");
        row("node_def.attr['strides'].list.i == [1, 2, 2, 1]", "Conv2D");
        row("node_def.attr['dtype'].type == tf.half", "RandomUniform");
        row("[d.size for d in node_def.attr['shape'].shape.dim if d.size > 1] == [8, 8, 3]", "Placeholder");
        row("any(part in node_def.name for part in ['conv', 'noise'])", "Conv2D RandomUniform");
        row("any(part[0] for part in (node_def.op, '')) and stateful", "RandomUniform");
        row("stateful if node_def.device else len(node_def.name) == 1", "Placeholder RandomUniform");
    }
    void matches() {
        QFETCH(QString, ops);
        const Written written = sample();
        QCOMPARE(outcomeOf(QTest::currentDataTag(), *written), ops.toStdString());
        QCOMPARE(outcomeOf(Predicate::parse(QTest::currentDataTag()).toPython(), *written), ops.toStdString());
    }

    void mistakes_data() {
        QTest::addColumn<int>("column");
        QTest::addColumn<QString>("problem");
        QTest::addColumn<QString>("suggestion");
        const auto row = [](const char* text, int column, const char* problem, const char* suggestion = "") {
            QTest::newRow(text) << column << problem << suggestion;
        };
        row(" ", 2, "expected a value");
        row("not statefull", 5, "not known", "stateful");
        row("node_def.opp", 10, "node_def has no 'opp'", "op");
        row("node_def.is_stateful", 1, "node_def has no", "stateful");
        row("op == 'Neg'", 1, "not known", "node_def.op");
        row("node_def.op == Softmax", 16, "not known", "'Softmax'");
        row("true", 1, "not known", "True");
        row("'\u00e9\u00e9' in node_def.op.lowr()", 21, "str has no", "lower");
        row("node_def.op.lower == 'neg'", 13, "has to be called", "lower()");
        row("node_def.op = 'Neg'", 13, "cannot be used", "==");
        row("stateful && True", 10, "cannot be used", "and");
        row("stateful amd True", 10, "expected an operator", "and");
        row("node_def.op == \u2018Neg\u2019", 16, "cannot be used", "'");
        row("node_def.op in ('a', 'b'", 25, "but the text ends");
        row("node_def.op == 'Neg", 16, "no closing quote");
        row("node_def.attr['padding'].s == 'SAME'", 31, "bytes cannot be compared with str", "b'SAME'");
        row("node_def.attr['T'] == tf.float32", 23, "choose a field");
        row("node_def.attr['T'].type == tf.flaot32", 31, "tf has no", "float32");
        row("node_def.op.startswith()", 13, "takes 1 argument, not 0");
        row("re.serch('a', node_def.op)", 4, "re has no", "search");
        row("re.match('(?!a)', node_def.op)", 10, "look-around");
        row("re.match(node_def.op, 'a')", 19, "has to be a string written here");
        row("node_def.op is 'Neg'", 16, "compare values with ==");
        row("{[]}", 1, "a set cannot hold list");
        row("__import__('os')", 1, "not known");
        row("node_def.__class__", 10, "it has op, name, device, attr");
        row("node_def.name.split('/')[1] == 'a'", 25, "the index 1 is out of range, at node 'x'");
    }
    void mistakes() {
        QFETCH(int, column);
        QFETCH(QString, problem);
        QFETCH(QString, suggestion);
        const Written written = sample();
        const PredicateMatches matches =
            matchPredicate(QTest::currentDataTag(), *written, written->graph.ids().toVector());
        QVERIFY(matches.error && matches.matched.empty());
        VERIFY_CONTAINS(matches.error->what(), problem.toStdString());
        QCOMPARE(matches.error->column(), column);
        QCOMPARE(matches.error->suggestion(), suggestion.toStdString());
    }

    void statefulOfAnUnregisteredOpNamesIt() {
        const Node node{.op = OpType("MyOp")};
        VERIFY_CONTAINS(errorOf([&] { (void)Predicate::parse("not stateful").evaluate(node, "a"); }), "op 'MyOp'");
        QVERIFY(Predicate::parse("node_def.op == 'MyOp' or stateful").evaluate(node, "a"));
    }

    void limits() {
        const auto outcome = [written = sample()](const std::string& text) { return outcomeOf(text, *written); };
        VERIFY_CONTAINS(outcome(repeated(" ", 20'000)), "longer than");
        for (const char* opener : {"(", "not ", "-", "len(", "1 if 1 else ", "1+", "[v for v in "}) {
            VERIFY_CONTAINS(outcome(repeated(opener, 1000) + "1"), "levels deep");
        }
        VERIFY_CONTAINS(outcome("'a'" + repeated(".lower()", 1000)), "levels deep");
        VERIFY_CONTAINS(outcome(repeated("all(", 8) + "1" + repeated(" for v in '0123456789')", 8)), "steps");
        VERIFY_CONTAINS(outcome("'a'" + repeated(".replace('a', 'aaaaaaaaaa')", 12)), "longer than 1 MiB");
        VERIFY_CONTAINS(outcome(repeated("[(v, v, v, v) for v in ", 20) + "'a'" + repeated("]", 20)), "steps");
        COMPARE_TEXT(outcome(repeated("False or ", 1000) + "stateful"), "RandomUniform");
    }

    void pythonIsOneLineThatGivesABool() {
        COMPARE_TEXT(Predicate::parse("lambda n:\n re.match(\"it's\\n\", n.op)").toPython(),
                     R"(bool(re.match('it\'s\x0a', node_def.op)))");
        COMPARE_TEXT(Predicate::parse("not(stateful or(1-(2-3))==2.)").toPython(),
                     "not (stateful or 1 - (2 - 3) == 2.0)");
    }

    void onlyPlainBoolsAreConstant() {
        QCOMPARE(Predicate::parse("lambda n: (False)").constant(), std::optional(false));
        QVERIFY(!Predicate::parse("not stateful").constant());
    }

    void presetsWorkOnEveryNode() {
        const Written written = sample();
        for (const PredicatePreset& preset : predicatePresets()) {
            QVERIFY2(!outcomeOf(preset.text, *written).starts_with("column"), preset.text.data());
        }
    }

    void randomPredicatesMeanWhatTheirPythonMeans() {
        const Written written = sample();
        RandomPredicates random;
        int answered = 0;
        for (int i = 0; i < 3000; ++i) {
            const std::string text = random.next();
            const std::string outcome = outcomeOf(text, *written);
            if (!outcome.starts_with("column")) {
                ++answered;
                QVERIFY2(outcomeOf(Predicate::parse(text).toPython(), *written) == outcome, text.c_str());
            }
        }
        QVERIFY(answered > 500);
    }

    void damagedPredicatesGiveAnAnswerOrAColumn() {
        const Written written = sample();
        RandomPredicates random;
        for (int i = 0; i < 5000; ++i) {
            const std::string text = random.damaged(random.next());
            const PredicateMatches matches = matchPredicate(text, *written, written->graph.ids().toVector());
            QVERIFY2(!matches.error ||
                         (matches.error->column() >= 1 && matches.error->column() <= std::ssize(text) + 1),
                     text.c_str());
        }
    }
};

JITSCOPE_TEST(PredicateTest);

} // namespace
} // namespace jitscope::test

#include "predicate_test.moc"
