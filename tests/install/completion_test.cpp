#include "engine/graph/basics/text.h"
#include "tests/install/installation.h"
#include "tests/support/test.h"

namespace jitscope::test {
namespace {

struct Row {
    /// What is typed before the tab key, and the arguments that the program then gets.
    const char* typed;
    const char* completed;
};

constexpr auto rows = std::to_array<Row>({
    {"clu", "cluster"},
    {"frozen", "frozen.pb"},
    {"cluster froz", "cluster frozen.pb"},
    {"cluster two", "cluster two words.pbtxt"},
    {"diff frozen.pb tun", "diff frozen.pb tuned.jitscope"},
    {"cluster --qui", "cluster --quick"},
    {"cluster --tolera", "cluster --tolera"},
    {"cluster --target g", "cluster --target gpu"},
    {"cluster --target=g", "cluster --target=gpu"},
    {"cluster --disable-optimizer onednn --disable-optimizer rem",
     "cluster --disable-optimizer onednn --disable-optimizer remapping"},
    {"cluster --scopes tun", "cluster --scopes tuned.jitscope"},
    {"cluster --scopes=tun", "cluster --scopes=tuned.jitscope"},
    {"cluster --signature tun", "cluster --signature tun"},
    {"run --fetch y:0 --jit=whole --json froz", "run --fetch y:0 --jit=whole --json frozen.pb"},
    {"run frozen.pb --feed x=inp", "run frozen.pb --feed x=input.npy"},
    {"run frozen.pb --jit wh", "run frozen.pb --jit whole"},
    {"export frozen.pb -o tun", "export frozen.pb -o tuned.jitscope"},
    {"codes splits-c", "codes splits-cluster"},
    {"codes froz", "codes froz"},
});

} // namespace

/// Types into each shell through a terminal, with a function in place of the program.
class CompletionTest : public QObject {
    Q_OBJECT
private slots:
    void theTabKeyCompletes_data() {
        QTest::addColumn<QString>("shell");
        QTest::addColumn<QString>("setUp");
        const QString record = R"(; jitscope() { echo "$*" >>../got; })";
        QTest::newRow("bash") << "bash --norc" << R"(. "$prefix/share/bash-completion/completions/jitscope")" + record;
        QTest::newRow("zsh") << "zsh -f"
                             << R"(fpath+=("$prefix/share/zsh/site-functions"); autoload compinit; compinit -uD)" +
                                    record;
        QTest::newRow("fish") << "fish --no-config"
                              << R"(function jitscope; echo "$argv" >>../got; end; )"
                                 R"(source "$prefix/share/fish/vendor_completions.d/jitscope.fish")";
    }

    void theTabKeyCompletes() {
        QFETCH(QString, shell);
        QFETCH(QString, setUp);
        std::string keys = setUp.toStdString() + '\n';
        std::string expected;
        for (const auto& [typed, completed] : rows) {
            keys += concat("jitscope ", typed, "\t\n");
            expected += concat(completed, '\n');
        }
        const ProgramResult result = m_installed.run(
            concat("rm -f got; mkdir -p files; cd files; touch frozen.pb tuned.jitscope input.npy 'two words.pbtxt'; ",
                   "SHELL=/bin/sh TERM=vt100 script -qec '", shell.toStdString(), "' /dev/null >&2; cat ../got"),
            keys + "exit\n");
        QVERIFY2(result.status == 0, result.err.c_str());
        QCOMPARE(QString::fromStdString(result.out).split('\n'), QString::fromStdString(expected).split('\n'));
    }

private:
    Installation m_installed;
};

JITSCOPE_TEST(CompletionTest);

} // namespace jitscope::test

#include "completion_test.moc"
