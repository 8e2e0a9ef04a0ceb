#pragma once

#include <QImage>
#include <QWidget>

#include <cstdint>
#include <vector>

class QLabel;

namespace jitscope {

class Tensor;

/// A tensor made ready to show. It is a plain value, so that a worker can prepare it.
struct ValuePicture {
    QString title;
    /// Lines of plain text.
    QString details;
    std::vector<std::int64_t> histogram;
    QString lowLabel;
    QString highLabel;
    /// Null unless the tensor has two axes to draw.
    QImage image;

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
    void paintHistogram(QPainter& painter, const QRect& area) const;

    ValuePicture m_picture;
    QLabel* m_title;
    QLabel* m_details;
    /// Keeps the room in which the charts are painted.
    QWidget* m_charts;
};

} // namespace jitscope
