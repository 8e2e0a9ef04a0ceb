#include "engine/formats/disk/files.h"
#include "engine/graph/basics/error.h"
#include "engine/scopes/settings/onednn.h"
#include "engine/scopes/settings/xla_flags.h"
#include "tests/support/test.h"

#include <random>

namespace jitscope {

class XlaFlagsTest : public QObject {
    Q_OBJECT
private slots:
    void pastedLinesMeanTheSame_data() {
        QTest::addColumn<QString>("text");
        for (const char* text : {
                 "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit",
                 "TF_XLA_FLAGS=\"--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit\"",
                 "export TF_XLA_FLAGS='--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit'\r\n",
                 "export TF_XLA_FLAGS=--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit",
                 "$ TF_XLA_FLAGS=\"--tf_xla_auto_jit=2 \\\n  --tf_xla_cpu_global_jit\" python train.py",
                 "\t--tf_xla_auto_jit=\"2\"\n--tf_xla_cpu_global_jit=TRUE",
             }) {
            QTest::newRow(QByteArray(text).simplified()) << QString(text);
        }
    }
    void pastedLinesMeanTheSame() {
        QFETCH(QString, text);
        const XlaFlags flags = XlaFlags::parse(text.toStdString());
        QCOMPARE(flags.words.size(), 2U);
        QVERIFY(flags.generalLevel == 2 && flags.cpuGlobalJit && flags.unknown.empty());
    }

    void levelsFollowTheSessionUnlessSet() {
        QVERIFY(!XlaFlags::parse("").jitIsOn(false, false));
        QVERIFY(XlaFlags::parse("").jitIsOn(true, false));
        QVERIFY(!XlaFlags::parse("--tf_xla_auto_jit=-1").jitIsOn(true, false));
        const XlaFlags single = XlaFlags::parse("--tf_xla_auto_jit=single-gpu(2)");
        QVERIFY(single.jitIsOn(false, true) && !single.jitIsOn(false, false));
        QCOMPARE(XlaFlags::parse("--tf_xla_auto_jit=fusible").opsToCluster, "FUSIBLE");
    }

    void aStrayWordEndsTheFlags() {
        const XlaFlags flags = XlaFlags::parse("--tf_xla_auto_jit=2 and --tf_xla_cpu_global_jit");
        QVERIFY(flags.generalLevel == 2 && !flags.cpuGlobalJit && flags.unknown.empty());
        QCOMPARE(flags.ignored, "and --tf_xla_cpu_global_jit");
    }

    void quotedValuesSurviveAnEdit() {
        const XlaFlags flags = XlaFlags::parse(R"(--tf_xla_persistent_cache_prefix="a \"b\" 'c'" --tf_xla_auto_jit=1)");
        QCOMPARE(flags.words.at(0), R"(--tf_xla_persistent_cache_prefix=a "b" 'c')");
        const XlaFlags edited = XlaFlags::parse(flags.replacing("--tf_xla_auto_jit", "--tf_xla_auto_jit=2"));
        QVERIFY(edited.words.at(0) == flags.words.at(0) && edited.generalLevel == 2);
    }

    void anythingElseIsThePathOfAFile() {
        const QTemporaryDir folder;
        const std::string path = folder.filePath("flags").toStdString();
        QVERIFY(XlaFlags::parse(path).fileFailure.find("no such file") != std::string::npos);
        QCOMPARE(XlaFlags::parse(path).selfContained(), path);
        writeFileAtomically(path, "--tf_xla_cpu_global_jit\r\n# why\n--tf_xla_auto_jit=2\n");
        const XlaFlags flags = XlaFlags::parse(path);
        QVERIFY(flags.cpuGlobalJit && flags.generalLevel == 0 && !flags.remapperSeesCpuJit());
        const XlaFlags inlined = XlaFlags::parse(flags.selfContained());
        QVERIFY(inlined.cpuGlobalJit && !inlined.isFile && !inlined.remapperSeesCpuJit());
    }

    void onednnIsAsTensorFlowChooses() {
        QVERIFY(processorGetsOnednn("model name\t: Xeon\nflags\t\t: avx2 avx512_vnni\n"));
        QVERIFY(processorGetsOnednn("CPU implementer\t: 0x41\nCPU part\t: 0xd40\n"));
        QVERIFY(!processorGetsOnednn("flags\t\t: avx2 avx512f\nvmx flags\t: avx_vnni\n"));
        qputenv("TF_ENABLE_ONEDNN_OPTS", "True");
        QVERIFY(usesOnednn({}) && !usesOnednn({.onednn = false}));
        qputenv("TF_ENABLE_ONEDNN_OPTS", "perhaps");
        QVERIFY(!requestedOnednn({}));
        qputenv("TF_ENABLE_ONEDNN_OPTS", "0");
        QVERIFY(!usesOnednn({}) && usesOnednn({.onednn = true}));
    }

    void misspeltFlagsAreKept() {
        QCOMPARE(XlaFlags::parse("--tf_xla_autojit=2").unknown, std::vector<std::string>{"--tf_xla_autojit=2"});
    }

    void badValuesAreRefused() {
        for (const char* text : {"--tf_xla_auto_jit", "--tf_xla_auto_jit=on", "--tf_xla_min_cluster_size=4x",
                                 "--tf_xla_max_cluster_size=3000000000", "--tf_xla_cpu_global_jit=yes", "\"--a"}) {
            QVERIFY_THROWS_EXCEPTION(Error, XlaFlags::parse(text));
        }
    }

    void damagedTextGivesFlagsOrAUsageError() {
        const std::string whole =
            "export TF_XLA_FLAGS=\"--tf_xla_auto_jit='single-gpu(2)' --tf_xla_clustering_fuel=9\"";
        std::mt19937 random(7);
        for (int i = 0; i < 2000; ++i) {
            std::string text = whole;
            text[random() % text.size()] = whole[random() % whole.size()];
            text.erase(random() % text.size(), random() % 12);
            try {
                const XlaFlags flags = XlaFlags::parse(text);
                QVERIFY(flags.unknown.size() <= flags.words.size());
            } catch (const Error& error) {
                QVERIFY(error.kind() == Error::Kind::Usage);
            }
        }
    }
};
JITSCOPE_TEST(XlaFlagsTest);

} // namespace jitscope

#include "xla_flags_test.moc"
