#include "ui/window/header/answer_button.h"

#include "ui/document/qt_text.h"
#include "ui/panels/widgets/controls.h"
#include "ui/panels/widgets/icons.h"

#include <QPainter>

namespace jitscope {
namespace {

constexpr int gap = 6;
constexpr int signSize = 16;

QIcon signOf(ShortAnswer::Tone tone) {
    using enum ShortAnswer::Tone;
    return tone == Bad        ? severityIcon(Severity::Error)
           : tone == Doubtful ? severityIcon(Severity::Warning)
                              : icon(tone == Good        ? "good"
                                     : tone == Predicted ? "predicted"
                                                         : "unknown");
}

} // namespace

AnswerButton::AnswerButton(const QString& question) : m_question(question) {
    named(this, question);
    setAttribute(Qt::WA_Hover);
    setFocusPolicy(Qt::TabFocus);
    setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
}

void AnswerButton::setAnswer(const ShortAnswer& answer) {
    m_tone = answer.tone;
    setText(answer.text);
    setAccessibleDescription(answer.text);
    setToolTip(plainToolTip(answer.text));
    update();
}

QFont AnswerButton::answerFont() const {
    QFont bold = font();
    bold.setWeight(m_tone == ShortAnswer::Tone::Unknown ? QFont::Normal : QFont::DemiBold);
    return bold;
}

QSize AnswerButton::minimumSizeHint() const {
    return {fontMetrics().horizontalAdvance(m_question) + signSize + (4 * gap), fontMetrics().height() + 10};
}

QSize AnswerButton::sizeHint() const {
    return minimumSizeHint() + QSize(QFontMetrics(answerFont()).horizontalAdvance(text()) + 2, 0);
}

void AnswerButton::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(hasFocus() ? QPen(palette().link(), 1) : QPen(Qt::NoPen));
    painter.setBrush(underMouse() ? palette().midlight() : QBrush());
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);
    QRect room = rect().adjusted(gap, 0, -gap, 0);
    painter.setPen(palette().color(QPalette::PlaceholderText));
    painter.drawText(room, Qt::AlignVCenter, m_question);
    room.adjust(fontMetrics().horizontalAdvance(m_question) + gap, 0, 0, 0);
    signOf(m_tone).paint(&painter, {room.left(), (height() - signSize) / 2, signSize, signSize});
    room.adjust(signSize + gap, 0, 0, 0);
    painter.setFont(answerFont());
    painter.setPen(palette().color(QPalette::WindowText));
    painter.drawText(room, Qt::AlignVCenter, painter.fontMetrics().elidedText(text(), Qt::ElideRight, room.width()));
}

} // namespace jitscope
