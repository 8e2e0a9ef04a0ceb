#include "engine/graph/basics/text.h"
#include "tests/install/installation.h"
#include "tests/support/test.h"

#include <QRegularExpression>

namespace jitscope::test {
namespace {

QStringList matches(const std::string& text, const char* pattern) {
    QStringList found;
    const QRegularExpression expression(pattern, QRegularExpression::MultilineOption);
    for (const QRegularExpressionMatch& match : expression.globalMatch(QString::fromStdString(text))) {
        found.append(match.captured(match.lastCapturedIndex()));
    }
    return found;
}

} // namespace

class InstalledTest : public QObject {
    Q_OBJECT
private slots:
    void theProgramClustersItsExample() {
        const ProgramResult result =
            m_installed.run(R"("$prefix/bin/jitscope" cluster "$prefix/share/jitscope/examples/tour.pbtxt" --json)");
        QCOMPARE(result.status, 0);
        QCOMPARE(result["clusters"],
                 runJitscope({"cluster", sourcePath("resources/examples/tour.pbtxt"), "--json"})["clusters"]);
    }

    void theLibraryExampleBuildsAndRuns() {
        const ProgramResult built = m_installed.run(
            R"(cmake -S "$prefix/share/jitscope/examples/library" -B example -DCMAKE_PREFIX_PATH="$prefix" &&
               cmake --build example)");
        QVERIFY2(built.status == 0, (built.out + built.err).c_str());
        QCOMPARE(m_installed.run("example/example").out, "cluster_0: MatMul\ncluster_0: Tanh\n");
    }

    void theManualShowsTheExampleAsItIs() {
        const std::string example = readFile(sourcePath("resources/examples/library/main.cpp"));
        QVERIFY(readFile(m_installed.prefix() / "share/doc/jitscope/docs/library.md").find(example) !=
                std::string::npos);
    }

    void eachHeaderStandsAloneOnTheStandardLibrary() {
        const ProgramResult result = m_installed.run(
            "cd \"$prefix/include\" && for header in $(find . -type f); do cat $header; "
            "${CXX:-c++} -std=c++17 -Wall -Wpedantic -Werror -fsyntax-only -I. -include $header -xc++ - || exit; done");
        QVERIFY2(result.status == 0, result.err.c_str());
        QCOMPARE(matches(result.out, "^#include (?!<jitscope/|<[a-z_]+>).*"), QStringList());
    }

    void theLibraryKeepsItsSymbolsAndShowsNoOthers() {
        const std::string symbols = onTheLibrary("nm -D --defined-only --format=just-symbols");
        QCOMPARE(matches(symbols, "^(?!_Z[A-Z]+8jitscope3api).+"), QStringList());
        const QStringList promised = matches(readFile(sourcePath("tests/install/fixtures/symbols.txt")), "^_Z.*");
        QVERIFY(!promised.isEmpty());
        for (const QString& symbol : promised) {
            QVERIFY2(matches(symbols, ".+").contains(symbol), qPrintable(symbol));
        }
    }

    void theLibraryBringsNothingThatAProgramWouldNotice() {
        const std::string dynamic = onTheLibrary("readelf -d");
        QVERIFY(dynamic.find("libjitscope.so.0") != std::string::npos);
        QCOMPARE(matches(dynamic, "gomp|dnnl|LLVM|Qt6"), QStringList());
        // conda's compiler gives every library a path to its own. None may lead into the build.
        QVERIFY(dynamic.find(QCoreApplication::applicationDirPath().toStdString()) == std::string::npos);
        // Protocol Buffers would end a program that has a schema of the same path as one of ours.
        const QStringList schemas = matches(onTheLibrary("strings"), R"(^\W?([a-z_/]+\.proto)$)");
        QVERIFY(schemas.contains("jitscope/graph.proto") && !schemas.contains("graph.proto"));
    }

    void theManPageIsCleanAndHasEveryOption() {
        const ProgramResult page =
            m_installed.run(R"(LC_ALL=C.UTF-8 MANWIDTH=80 man --warnings=w -l "$prefix/share/man/man1/jitscope.1.gz")");
        QCOMPARE(page.status, 0);
        QCOMPARE(page.err, "");
        const QStringList documented = matches(page.out, "^ {7}(?:-\\w, |--[a-z]+, )?(--[a-z-]+)");
        const ProgramResult help = runJitscope({"--help"});
        const QStringList commands = matches(help.out, "^  ([a-z]+)  +[A-Z]");
        QVERIFY(commands.contains("cluster"));
        for (const QString& command : commands) {
            QVERIFY(page.out.find(concat("\n   jitscope ", command.toStdString(), '\n')) != std::string::npos);
            const std::string own = runJitscope({command.toStdString(), "--help"}).out;
            for (const QString& option : matches(own, "^ {2,10}(?:-\\S+, *)?(--[a-z-]+)")) {
                QVERIFY2(documented.contains(option), qPrintable(option));
            }
            QVERIFY2(matches(own, "^ {2,10}(\\S+) VALUE").isEmpty(), "each option says what its value is");
        }
    }

private:
    std::string onTheLibrary(std::string_view command) const {
        return m_installed.run(concat(R"(find "$prefix" -name libjitscope.so -exec )", command, " {} +")).out;
    }

    Installation m_installed;
};

JITSCOPE_TEST(InstalledTest);

} // namespace jitscope::test

#include "installed_test.moc"
