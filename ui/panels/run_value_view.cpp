#include "ui/panels/run_value_view.h"

#include "engine/runtime/statistics.h"
#include "ui/canvas/colours/theme.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/controls.h"

#include <QFontDatabase>
#include <QGridLayout>
#include <QPainter>
#include <QPlainTextEdit>

#include <cmath>

namespace jitscope {
namespace {

constexpr std::int64_t maxImageSide = 256;
constexpr std::int64_t shownElements = 12;

/// The first image of a batch, in colour if it has three channels and else by its first channel; or the first matrix.
QImage imageOf(const Tensor& value, const runtime::Statistics& statistics) {
    Dims dims = value.dims();
    if (dims.rank() < 2 || value.empty() || isComplex(value.type())) {
        return {};
    }
    if (dims.rank() == 2 || (dims.rank() == 3 && dims.back() > 4)) {
        dims.append(1);
    }
    dims = dims.slice(dims.rank() - 3);
    if (dims[0] < 2 || dims[1] < 2) {
        return {};
    }
    QImage image(int(std::min(dims[1], maxImageSide)), int(std::min(dims[0], maxImageSide)), QImage::Format_RGB32);
    const double halfRange = statistics.max / 2 - statistics.min / 2;
    for (int y = 0; y < image.height(); ++y) {
        for (int x = 0; x < image.width(); ++x) {
            const std::int64_t pixel = (y * dims[0] / image.height() * dims[1] + x * dims[1] / image.width()) * dims[2];
            std::array<int, 3> levels{};
            bool isFinite = true;
            for (int channel = 0; channel < 3; ++channel) {
                const double number = value.numberAt(pixel + (dims[2] == 3 ? channel : 0));
                isFinite &= std::isfinite(number);
                levels[std::size_t(channel)] =
                    isFinite && halfRange > 0 ? int(255 * ((number / 2 - statistics.min / 2) / halfRange)) : 0;
            }
            image.setPixel(x, y, isFinite ? qRgb(levels[0], levels[1], levels[2]) : Theme::light().error.rgb());
        }
    }
    return image;
}

} // namespace

ValuePicture ValuePicture::of(const QString& name, const Tensor& value) {
    ValuePicture picture{.title = name};
    QStringList lines{toQt(value.describe())};
    if (const auto statistics = runtime::statisticsOf(value); statistics && value.size() > 1) {
        lines.append(toQt(statistics->toString()));
        picture.histogram = statistics->histogram;
        picture.lowLabel = toQt(runtime::shortNumber(statistics->min));
        picture.highLabel = toQt(runtime::shortNumber(statistics->max));
        picture.image = imageOf(value, *statistics);
    }
    lines.append(toQt(runtime::firstElements(value, shownElements)));
    picture.details = lines.join('\n');
    return picture;
}

RunValueView::RunValueView()
    : m_title(named(new ElidedLabel, tr("Name of the value"))),
      m_details(named(plainLabel(), tr("Details of the value"))), m_charts(named(new QWidget, tr("Charts"))),
      m_code(named(new QPlainTextEdit, tr("Code"))) {
    named(this, tr("Value"));
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    QFont bold = font();
    bold.setBold(true);
    m_title->setFont(bold);
    m_details->setWordWrap(true);
    m_details->setAlignment(Qt::AlignTop);
    m_details->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_details->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_code->setReadOnly(true);
    m_code->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    m_code->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_code->setFrameShape(QFrame::NoFrame);
    m_code->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_code->hide();
    auto* layout = new QGridLayout(this);
    layout->addWidget(m_title, 0, 0, 1, 2);
    layout->addWidget(m_details, 1, 0);
    layout->addWidget(m_charts, 1, 1);
    layout->addWidget(m_code, 1, 0, 1, 2);
    layout->setHorizontalSpacing(fontMetrics().height());
    layout->setRowStretch(1, 1);
    layout->setColumnStretch(0, 1);
}

void RunValueView::setPicture(ValuePicture picture) {
    m_picture = std::move(picture);
    m_title->setText(m_picture.title);
    m_details->setText(m_picture.details);
    const bool hasCharts = !m_picture.histogram.empty() || !m_picture.image.isNull() || !m_picture.bars.empty();
    m_code->setPlainText(m_picture.code);
    m_code->setVisible(!m_picture.code.isEmpty());
    static_cast<QGridLayout*>(layout())->setColumnStretch(1, hasCharts ? 1 : 0);
    update();
}

void RunValueView::paintEvent(QPaintEvent* /*event*/) {
    constexpr int gap = 10;
    constexpr int maxHeight = 160;
    QPainter painter(this);
    QRect area = m_charts->geometry();
    area.setHeight(std::min(area.height(), maxHeight));
    if (!m_picture.image.isNull()) {
        const QSize size = m_picture.image.size().scaled(area.width() / 2, area.height(), Qt::KeepAspectRatio);
        const QRect target(QPoint(area.right() - size.width(), area.top()), size);
        painter.drawImage(target, m_picture.image);
        painter.setPen(Theme::of(palette()).outline);
        painter.drawRect(target);
        area.setRight(target.left() - gap);
    }
    if (!m_picture.histogram.empty()) {
        paintHistogram(painter, area);
    }
    if (!m_picture.bars.empty()) {
        paintBars(painter, area);
    }
}

void RunValueView::paintBars(QPainter& painter, const QRect& area) const {
    const double line = fontMetrics().height();
    const double pitch = std::min(2.2 * line, double(area.height()) / double(m_picture.bars.size()));
    const double thickness = std::max(pitch - line - 4, 3.0);
    const double longest = std::ranges::max(m_picture.bars, {}, &ValuePicture::Bar::high).high;
    const double scale = longest > 0 ? area.width() / longest : 0;
    painter.setPen(Theme::of(palette()).text);
    for (std::size_t i = 0; i < m_picture.bars.size(); ++i) {
        const ValuePicture::Bar& bar = m_picture.bars[i];
        const QRectF text(area.left(), area.top() + double(i) * pitch, area.width(), line);
        painter.drawText(text, Qt::AlignLeft, bar.label);
        painter.drawText(text, Qt::AlignRight, bar.text);
        if (bar.length > 0) {
            painter.fillRect(QRectF(text.left(), text.bottom(), std::max(bar.length * scale, 1.0), thickness),
                             categoryColour(i));
            const double middle = text.bottom() + thickness / 2;
            painter.drawLine(QLineF(text.left() + bar.low * scale, middle, text.left() + bar.high * scale, middle));
        }
    }
}

void RunValueView::paintHistogram(QPainter& painter, const QRect& area) const {
    const QRectF bars = area.adjusted(0, 0, 0, -fontMetrics().height());
    const double width = bars.width() / double(m_picture.histogram.size());
    const auto tallest = double(std::ranges::max(m_picture.histogram));
    double left = bars.left();
    for (const std::int64_t count : m_picture.histogram) {
        // A lone outlier is what one looks for, so no bar is too low to see.
        const double height = count == 0 ? 0 : std::max(2.0, bars.height() * double(count) / tallest);
        painter.fillRect(QRectF(left, bars.bottom() - height, std::max(width - 1, 1.0), height), categoryColour(0));
        left += width;
    }
    painter.setPen(Theme::of(palette()).faintText);
    painter.drawLine(bars.bottomLeft(), bars.bottomRight());
    painter.drawText(area, Qt::AlignLeft | Qt::AlignBottom, m_picture.lowLabel);
    painter.drawText(area, Qt::AlignRight | Qt::AlignBottom, m_picture.highLabel);
}

} // namespace jitscope
