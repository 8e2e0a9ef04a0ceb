#include "tests/canvas/canvas_support.h"
#include "tests/support/test.h"
#include "ui/canvas/exports/report_picture.h"
#include "ui/canvas/scene/labels.h"
#include "ui/canvas/scene/picture_request.h"

#include <QXmlStreamReader>

namespace jitscope::test {
namespace {

struct DrawnBox {
    QString title;
    QRectF rect;
};

/// By the number of the box; nothing if the sheet is malformed.
std::map<int, DrawnBox> boxesOn(const ReportView::Sheet& sheet) {
    std::map<int, DrawnBox> boxes;
    QXmlStreamReader reader(QByteArray::fromStdString("<svg>" + sheet.svg + "</svg>"));
    for (DrawnBox* box = nullptr; !reader.atEnd();) {
        if (reader.readNext() != QXmlStreamReader::StartElement) {
            continue;
        }
        const auto attribute = [&](const char* name) { return reader.attributes().value(name).toString(); };
        if (!attribute("data-box").isEmpty()) {
            const QStringList corner = attribute("transform").section('(', 1).chopped(1).split(' ');
            box = &boxes[attribute("data-box").toInt()];
            box->rect.moveTo(corner[0].toDouble(), corner[1].toDouble());
        } else if (box != nullptr && attribute("class") == "body") {
            box->rect.setSize({attribute("width").toDouble(), attribute("height").toDouble()});
        } else if (box != nullptr && attribute("class") == "title") {
            box->title = reader.readElementText();
        }
    }
    return reader.hasError() ? std::map<int, DrawnBox>() : boxes;
}

const ReportView::Box& rootOf(const ReportView& view) { return view.boxes[ReportView::BoxId(0)]; }

} // namespace

class ReportPictureTest : public QObject {
    Q_OBJECT

private slots:
    void firstSheetIsTheWindowsScene() {
        const auto analysis = analyse(exampleModel("tour"), {});
        const ReportPicture report = reportPicture(analysis);
        QCOMPARE(report.views.size(), 2);
        QCOMPARE(report.clusterColours.size(), analysis->summary.clusters);
        for (const auto& [view, mode] :
             {std::pair(report.views[0], ViewMode::Written), std::pair(report.views[1], ViewMode::Clusters)}) {
            PictureRequest request = PictureRequest::of(analysis);
            request.mode = mode;
            request.viewport = {1180, 640};
            const std::shared_ptr<const Scene> scene = finishedPicture(request).scene;
            const std::map<int, DrawnBox> drawn = boxesOn(rootOf(view).sheet);
            QCOMPARE(drawn.size(), scene->boxes().size() - 1);
            const QPointF shift = drawn.at(1).rect.topLeft() - (*scene)[BoxId(1)].rect.topLeft();
            for (const auto& [id, box] : drawn) {
                const Box& original = (*scene)[BoxId(id)];
                QCOMPARE(box.rect.size(), original.rect.size());
                QVERIFY((box.rect.topLeft() - original.rect.topLeft() - shift).manhattanLength() <= 2);
                QCOMPARE(box.title.left(3), textOf(scene->outline(), original.item).title.left(3));
            }
        }
    }

    void everyNodeHasABoxOnOneSheet() {
        const auto analysis = analyse(sketchModel(layerChain("layer", 400)), plainProject());
        for (const ReportView& view : reportPicture(analysis).views) {
            QVERIFY(!view.isCut);
            QCOMPARE(view.nodes.size(), 801);
            QCOMPARE(float(rootOf(view).share), 1.F);
            std::size_t drawn = 0;
            for (const ReportView::BoxId owner : view.boxes.ids()) {
                const ReportView::Sheet& sheet = view.boxes[owner].sheet;
                for (const auto& [id, box] : boxesOn(sheet)) {
                    QVERIFY(view.boxes[ReportView::BoxId(id)].owner == owner);
                    QVERIFY(QRectF(0, 0, sheet.width, sheet.height).contains(box.rect));
                    ++drawn;
                }
            }
            QCOMPARE(drawn, view.boxes.size() - 1);
            for (const ReportView::NodeId id : view.nodes.ids()) {
                QVERIFY(view.boxes[view.nodes[id].box].node == id);
            }
        }
    }

    void pastTheLimitFindingsStillHaveTheirNodes() {
        const auto analysis =
            analyse(sketchModel(layerChain("layer", 400) + "layer_399/odd = BesselJ0(layer_399/tanh)"), plainProject());
        const ReportPicture picture = reportPicture(analysis, {}, 10);
        const ReportView& view = picture.views.front();
        QVERIFY(view.isCut && view.boxes.size() < 200);
        const ReportView::NodeId odd = view.nodeOf[analysis->prediction->written->graph.find("layer_399/odd")];
        QVERIFY(odd && view.boxes[view.nodes[odd].box].owner);
        QVERIFY(htmlReport(*analysis, picture).find("some groups do not open") != std::string::npos);
    }

    void namesStayText_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("shown");
        QTest::newRow("markup") << "<script>" << "<script>";
        QTest::newRow("an entity") << "&lt<!--" << "&lt<!--";
        QTest::newRow("a control character") << "a\\033b" << "a\\x1bb";
    }
    void namesStayText() {
        QFETCH(QString, name);
        QFETCH(QString, shown);
        const auto analysis =
            analyse(sketchModel(name + " = Placeholder(); y = Neg(" + name + ")"), plainProject(false));
        const ReportPicture picture = reportPicture(analysis);
        const std::map<int, DrawnBox> drawn = boxesOn(rootOf(picture.views.front()).sheet);
        QVERIFY(std::ranges::any_of(drawn, [&](const auto& each) { return each.second.title == shown; }));
        const QByteArray page = QByteArray::fromStdString(htmlReport(*analysis, picture));
        for (const char* markup : {"<script>", "<!--", "\033", "http:", "https:"}) {
            QVERIFY2(!page.contains(markup), markup);
        }
    }
};

JITSCOPE_TEST(ReportPictureTest);

} // namespace jitscope::test

#include "report_picture_test.moc"
