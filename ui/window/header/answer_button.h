#pragma once

#include "ui/window/measure/answers_page.h"

#include <QAbstractButton>

namespace jitscope {

/// A question and its answer, whose tone shows in the shape of a sign as well as in its colour.
class AnswerButton : public QAbstractButton {
public:
    explicit AnswerButton(const QString& question);

    void setAnswer(const ShortAnswer& answer);
    [[nodiscard]] QSize sizeHint() const override;
    [[nodiscard]] QSize minimumSizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    [[nodiscard]] QFont answerFont() const;

    QString m_question;
    ShortAnswer::Tone m_tone = ShortAnswer::Tone::Unknown;
};

} // namespace jitscope
