#include "engine/formats/disk/files.h"
#include "engine/formats/npy.h"
#include "engine/runtime/inputs.h"
#include "engine/runtime/statistics.h"
#include "tests/runtime/support.h"

#include <cmath>
#include <random>

namespace jitscope::test {

class ArraysTest : public QObject {
    Q_OBJECT

private slots:
    void numpyFilesAreRead_data() {
        QTest::addColumn<QString>("expected");
        const QString counting = " [2,3,4] 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23";
        QTest::newRow("plain") << "float32" + counting;
        QTest::newRow("big_endian") << "float64" + counting;
        QTest::newRow("fortran") << "int16" + counting;
        QTest::newRow("fortran_big_endian") << "int64" + counting;
        QTest::newRow("half") << "float16" + counting;
        QTest::newRow("bfloat16") << "bfloat16" + counting;
        QTest::newRow("unsigned") << "uint8" + counting;
        QTest::newRow("complex") << "complex64 [2] (1,2) (3,-4)";
        QTest::newRow("truth") << "bool [2] true false";
        QTest::newRow("scalar") << "float32 [] 2.5";
        QTest::newRow("empty") << "int32 [0,3] ";
        QTest::newRow("bytes") << R"(string [3] "a" "" "x\x00yz")";
        QTest::newRow("unicode") << R"(string [2,2] "é" "日本" "😀" "a")";
    }
    void numpyFilesAreRead() {
        QFETCH(QString, expected);
        const Tensor array = readNpz(fixture("arrays.npz")).at(QTest::currentDataTag());
        COMPARE_TEXT(show(array), expected.toStdString());
        COMPARE_TEXT(show(parseNpy(toNpy(array), "copy")), expected.replace("bfloat16", "float32").toStdString());
    }

    void whatIsWrittenIsWhatNumpyWrites() {
        for (const char* name : {"tf1/x.npy", "tf2/words.npy"}) {
            const std::string bytes = readFile(fixture(name));
            QVERIFY(toNpy(parseNpy(bytes, name)) == bytes);
        }
    }

    void pythonsStringsKeepTheirZeroBytes() {
        const std::string saved = readFile(fixture("python_strings.npy"));
        const std::vector<std::string> expected{{'a', '\0'}, "b", "b", "é", "", std::string(300, '\0')};
        for (const Tensor& strings : {parseNpy(saved, "saved"), parseNpy(toNpy(parseNpy(saved, "saved")), "copy")}) {
            COMPARE_TEXT(strings.describe(), "string [3,2]");
            QVERIFY(std::ranges::equal(strings.values<std::string>(), expected));
        }
        for (std::size_t length = 128; length < saved.size() - 4; ++length) {
            VERIFY_FAILS(parseNpy(saved.substr(0, length), "cut"), "or is damaged");
        }
    }

    void unusableFilesNameTheCause() {
        const auto read = [](const char* name) { return runtime::readFeed({.name = "x"}, fixture(name)); };
        VERIFY_FAILS(read("objects.npy"), "objects.npy: it holds pickled Python objects");
        VERIFY_FAILS(read("records.npy"), "it holds records");
        VERIFY_FAILS(read("tf1/model.meta"), "it is not a NumPy .npy file");
        VERIFY_FAILS(read("arrays.npz"), "it has no array 'x', only: bfloat16, big_endian");
        VERIFY_FAILS(parseNpy(readFile(fixture("tf1/x.npy")).substr(0, 150), "x"), "cut short of the shape [3,4]");
    }

    void aStringInputTakesAnyFile() {
        const Tensor value = runtime::readFeed({.type = DataType::String}, fixture("tf2/assets/words.txt"));
        COMPARE_TEXT(value.item<std::string>(), "red\ngreen\nblue\n");
    }

    void damagedFilesAreErrors() {
        const TemporaryFolder folder;
        std::mt19937 random(1);
        for (const char* name : {"tf1/x.npy", "tf2/words.npy", "arrays.npz"}) {
            int refused = 0;
            for (int i = 0; i < 300; ++i) {
                std::string bytes = readFile(fixture(name));
                bytes[random() % bytes.size()] = char(random());
                bytes.resize(i % 3 == 0 ? random() % bytes.size() : bytes.size());
                writeFile(folder.path() / std::to_string(i), bytes);
                refused += errorOf([&] { runtime::readFeed({.name = "plain"}, folder.path() / std::to_string(i)); }) !=
                                   "no error"
                               ? 1
                               : 0;
                std::filesystem::remove(folder.path() / std::to_string(i));
            }
            QVERIFY(refused >= 100);
        }
    }

    void statisticsLeaveOutWhatIsNotFinite() {
        const auto statistics = runtime::statisticsOf(floats({1, 3, NAN, -INFINITY, 1, 3}));
        COMPARE_TEXT(statistics->toString(), "min 1, max 3, mean 2, std 1, 1 NaN, 1 infinity");
        QCOMPARE(statistics->histogram.front(), 2);
        QCOMPARE(statistics->histogram.back(), 2);
        COMPARE_TEXT(runtime::statisticsOf(floats({NAN}))->toString(), "1 NaN");
        QVERIFY(!runtime::statisticsOf(Tensor::scalar(std::string("text"))));
    }
};

JITSCOPE_TEST(ArraysTest);

} // namespace jitscope::test

#include "arrays_test.moc"
