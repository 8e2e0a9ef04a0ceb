#pragma once

#include <QImage>
#include <QWidget>

#include <cstdint>
#include <vector>

class QLabel;
class QPlainTextEdit;

namespace jitscope {

class Tensor;

/// A tensor, a comparison or some code, made ready to show. It is a plain value, so that a worker can prepare it.
struct ValuePicture {
    /// A length, and the range around it.
    struct Bar {
        QString label;
        QString text;
        double length = 0;
        double low = 0;
        double high = 0;
    };

    QString title;
    /// Lines of plain text.
    QString details;
    std::vector<std::int64_t> histogram;
    QString lowLabel;
    QString highLabel;
    /// Null unless the tensor has two axes to draw.
    QImage image;
    std::vector<Bar> bars;
    /// Shown in place of the charts.
    QString code;

    static ValuePicture of(const QString& name, const Tensor& value);
};

/// One value of a run: its statistics, a histogram and perhaps an image.
class RunValueView : public QWidget {
    Q_OBJECT

public:
    RunValueView();

    void setPicture(ValuePicture picture);
    [[nodiscard]] const ValuePicture& picture() const { return m_picture; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void paintBars(QPainter& painter, const QRect& area) const;
    void paintHistogram(QPainter& painter, const QRect& area) const;

    ValuePicture m_picture;
    QLabel* m_title;
    QLabel* m_details;
    /// Keeps the room in which the charts are painted.
    QWidget* m_charts;
    QPlainTextEdit* m_code;
};

} // namespace jitscope
