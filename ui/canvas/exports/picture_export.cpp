#include "ui/canvas/exports/picture_export.h"

#include "engine/formats/disk/files.h"
#include "engine/graph/basics/text.h"
#include "ui/canvas/drawing/legend_painter.h"
#include "ui/canvas/exports/dot_export.h"
#include "ui/canvas/scene/labels.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>

namespace jitscope {
namespace {

/// Room for a legend.
constexpr double minPageWidth = 640;
constexpr double maxPngPixels = 48e6;
constexpr double maxPngSide = 30000;
/// In points; the most that PDF readers have to accept.
constexpr double maxPdfSide = 14400;

void paintPage(QPainter& painter, const Frame& frame, const Overlay& overlay) {
    paintFrame(painter, frame);
    paintOverlay(painter, frame, overlay);
    const QRectF row(0, frame.camera.viewport.height(), frame.camera.viewport.width(), legendHeight);
    painter.fillRect(row, frame.picture.theme->background);
    paintLegend(painter, frame.picture, row);
}

void writePdf(QIODevice& out, const Frame& frame, const Overlay& overlay) {
    const QSizeF page = pageOf(frame);
    const double scale = std::min(0.75, maxPdfSide / std::max(page.width(), page.height()));
    QPdfWriter pdf(&out);
    pdf.setCreator(QStringLiteral("Jitscope"));
    pdf.setResolution(72);
    pdf.setPageSize(QPageSize(page * scale, QPageSize::Point, {}, QPageSize::ExactMatch));
    pdf.setPageMargins({});
    QPainter painter(&pdf);
    painter.scale(scale, scale);
    paintPage(painter, frame, overlay);
}

void writePng(QIODevice& out, Frame frame, const Overlay& overlay) {
    const QSizeF size = frame.camera.viewport;
    const double scale = std::min({2.0, std::sqrt(maxPngPixels / (size.width() * size.height())),
                                   maxPngSide / std::max(size.width(), size.height())});
    // A graph that is too big for its pixels is seen from farther away, with the detail that suits that.
    frame.camera.zoom *= std::min(scale, 1.0);
    frame.camera.viewport = (size * std::min(scale, 1.0)).expandedTo({1, 1});
    QImage image((pageOf(frame) * std::max(scale, 1.0)).toSize(), QImage::Format_RGB32);
    if (image.isNull()) {
        throw std::bad_alloc();
    }
    image.fill(frame.picture.theme->background);
    QPainter painter(&image);
    painter.scale(std::max(scale, 1.0), std::max(scale, 1.0));
    paintPage(painter, frame, overlay);
    painter.end();
    image.save(&out, "PNG");
}

} // namespace

Camera wholeOf(const Scene& scene) {
    const QRectF bounds = scene.bounds();
    return {bounds.center(), 1, (bounds.size() + QSizeF(16, 16)).expandedTo({minPageWidth, 0}).toSize()};
}

QSizeF pageOf(const Frame& frame) { return frame.camera.viewport + QSizeF(0, legendHeight); }

std::string toSvg(const Frame& frame, const Overlay& overlay) {
    QBuffer out;
    QSvgGenerator svg;
    svg.setOutputDevice(&out);
    svg.setResolution(96);
    svg.setSize(pageOf(frame).toSize());
    svg.setViewBox(QRectF(QPointF(), pageOf(frame)));
    svg.setTitle(QObject::tr("Graph"));
    svg.setDescription(QObject::tr("Drawn by Jitscope"));
    QPainter painter(&svg);
    paintPage(painter, frame, overlay);
    painter.end();

    // Qt names one family, and a reader who lacks it would get a serif. Verdana has nearly the same widths.
    const QByteArray family = QByteArray("font-family=\"") + fontFamily;
    QByteArray& text = out.buffer().replace(family, family + ",Verdana,sans-serif");
    // XML forbids U+FFFE and U+FFFF, and Qt lets them through.
    return text.replace("\uFFFE", "\uFFFD").replace("\uFFFF", "\uFFFD").toStdString();
}

void exportFrame(const Frame& frame, const Overlay& overlay, const std::filesystem::path& path) {
    const std::string extension = extensionOf(path);
    QBuffer out;
    out.open(QIODevice::WriteOnly);
    if (extension == ".svg") {
        out.write(QByteArray::fromStdString(toSvg(frame, overlay)));
    } else if (extension == ".pdf") {
        writePdf(out, frame, overlay);
    } else if (extension == ".png") {
        writePng(out, frame, overlay);
    } else if (extension == ".dot") {
        out.write(QByteArray::fromStdString(toDot(frame)));
    } else {
        throw Error(Error::Kind::Usage,
                    concat(printable(path.string()), ": a picture's name ends in .svg, .png, .pdf or .dot"));
    }
    writeFileAtomically(path, {out.data().constData(), std::size_t(out.data().size())});
}

} // namespace jitscope
