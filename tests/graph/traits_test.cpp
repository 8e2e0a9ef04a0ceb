#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "tests/support/test.h"

#include <QFile>
#include <QRegularExpression>

namespace jitscope {

class TraitsTest : public QObject {
    Q_OBJECT

private slots:
    void aNameHasOneId() {
        QVERIFY(OpType("Conv2D") == ops::Conv2D);
        QCOMPARE(OpType(ops::_Arg).name(), "_Arg");
        QVERIFY(OpType("MyOp") == OpType("MyOp") && OpType("MyOp") != OpType("MyOtherOp"));
        QCOMPARE(OpType("MyOp").name(), "MyOp");
        QVERIFY(!OpType("MyOp").isBuiltin() && OpType("") == OpType());
    }

    void starsCoverCustomOps() {
        QVERIFY(traits::variable.holdsFor(ops::VarHandleOp) && !traits::variable.holdsFor(ops::VariableShape));
        QVERIFY(traits::hostOnly.holdsFor(OpType("MyTableV9")) && !traits::hostOnly.holdsFor(OpType("MyOp")));
        QVERIFY(traits::random.holdsFor(ops::TruncatedNormal) && !traits::random.holdsFor(ops::StatelessRandomGetAlg));
    }

    void everyNameInTheTableIsAnOp() {
        QFile file(test::sourcePath("engine/graph/ops/traits.h"));
        QVERIFY(file.open(QIODevice::ReadOnly));
        const QString source = QString::fromUtf8(file.readAll()).section("namespace", 1);
        int count = 0;
        for (const auto& literal : QRegularExpression("\"([^\"]*)\"").globalMatch(source)) {
            for (const QString& word : literal.captured(1).split(' ', Qt::SkipEmptyParts)) {
                const std::string pattern = word.toStdString();
                const OpTrait trait(pattern);
                // Older graphs can hold the two RPC ops.
                QVERIFY2(pattern.ends_with("Rpc") ||
                             std::ranges::any_of(builtinOpNames(), [&](auto name) { return trait.matches(name); }),
                         pattern.c_str());
                ++count;
            }
        }
        QVERIFY(count > 300);
    }
};

JITSCOPE_TEST(TraitsTest);

} // namespace jitscope

#include "traits_test.moc"
