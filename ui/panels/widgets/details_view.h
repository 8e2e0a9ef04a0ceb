#pragma once

#include "engine/graph/basics/notice.h"

#include <QTextBrowser>

#include <functional>
#include <optional>
#include <vector>

namespace jitscope {

class Document;

/// One paragraph of a page of details. It is a plain value, so that a worker can write the page.
struct Paragraph {
    enum class Kind : std::uint8_t {
        Title,
        Heading,
        Verdict, ///< Bold, after a dot in the colour of `severity` or `swatch`.
        Text,
        Note,  ///< Faint.
        Code,  ///< In a fixed font.
        Field, ///< `text` names `value`.
        Link,  ///< `value` follows it as a note.
        Button,
    };

    Kind kind = Kind::Text;
    QString text;
    QString value;
    std::optional<Severity> severity;
    QColor swatch;
    /// What a click on a link or a button does.
    std::function<void(Document&)> action;
};
using Paragraphs = std::vector<Paragraph>;

/// Shows paragraphs that can be selected and copied. No text is ever parsed as markup.
class DetailsView : public QTextBrowser {
    Q_OBJECT

public:
    DetailsView(const QString& name, Document& target, QWidget* parent = nullptr);

    /// Keeps the scroll position when the first paragraph stays the same.
    void setParagraphs(Paragraphs paragraphs);
    [[nodiscard]] const Paragraphs& paragraphs() const { return m_paragraphs; }

protected:
    void changeEvent(QEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    void write();
    /// The link of the button under a point of the viewport, which Qt knows only under its letters; may be empty.
    [[nodiscard]] QString buttonAt(QPointF point) const;

    Paragraphs m_paragraphs;
};

} // namespace jitscope
