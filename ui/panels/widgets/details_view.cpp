#include "ui/panels/widgets/details_view.h"

#include "ui/canvas/colours/theme.h"
#include "ui/panels/widgets/controls.h"

#include <QAbstractTextDocumentLayout>
#include <QFontDatabase>
#include <QMouseEvent>
#include <QScrollBar>
#include <QTextTable>

namespace jitscope {
namespace {

using Kind = Paragraph::Kind;

class PageWriter {
public:
    PageWriter(QTextDocument* page, const QPalette& palette, const QFont& font)
        : m_cursor(page), m_palette(palette), m_size(font.pointSizeF()) {
        m_faint.setForeground(palette.placeholderText());
        m_bold.setFontWeight(QFont::DemiBold);
        m_cursor.beginEditBlock();
    }
    PageWriter(const PageWriter&) = delete;
    PageWriter& operator=(const PageWriter&) = delete;
    ~PageWriter() { m_cursor.endEditBlock(); }

    void add(const Paragraph& paragraph, std::size_t index) {
        QTextCharFormat link;
        link.setAnchor(true);
        link.setAnchorHref("action:" + QString::number(index));
        link.setForeground(m_palette.link());
        switch (paragraph.kind) {
        case Kind::Title:
            addBlock(0, paragraph.text, scaled(m_bold, 1.15));
            break;
        case Kind::Heading:
            addBlock(14, paragraph.text, m_bold);
            break;
        case Kind::Verdict:
            addBlock(10, "● ", dot(paragraph));
            m_cursor.insertText(paragraph.text, m_bold);
            break;
        case Kind::Text:
            addBlock(6, paragraph.text, {});
            break;
        case Kind::Note:
            addBlock(3, paragraph.text, m_faint);
            break;
        case Kind::Code:
            addBlock(4, paragraph.text, fixed());
            break;
        case Kind::Field:
            addPair(paragraph, m_faint, {});
            break;
        case Kind::Link:
            addPair(paragraph, link, m_faint);
            break;
        case Kind::Button:
            addButton(paragraph.text, link);
            break;
        }
    }

private:
    void addBlock(int spaceAbove, const QString& text, const QTextCharFormat& format, int hangingIndent = 0) {
        QTextBlockFormat block;
        block.setTopMargin(m_cursor.atStart() ? 0 : spaceAbove);
        block.setLeftMargin(hangingIndent);
        block.setTextIndent(-hangingIndent);
        if (m_cursor.atBlockStart()) {
            m_cursor.setBlockFormat(block);
            // Qt ignores the margin of a block that follows a table.
            if (QTextTable* button = std::exchange(m_lastButton, nullptr)) {
                QTextTableFormat frame = button->format();
                frame.setBottomMargin(spaceAbove);
                button->setFormat(frame);
            }
        } else {
            m_cursor.insertBlock(block, {});
        }
        m_cursor.insertText(text, format);
    }

    void addPair(const Paragraph& paragraph, const QTextCharFormat& first, const QTextCharFormat& second) {
        addBlock(3, paragraph.text, first, 12);
        if (!paragraph.value.isEmpty()) {
            m_cursor.insertText("  " + paragraph.value, second);
        }
    }

    void addButton(const QString& text, QTextCharFormat link) {
        QTextTableFormat frame;
        frame.setBorder(0);
        frame.setCellSpacing(0);
        frame.setCellPadding(5);
        frame.setTopMargin(7);
        frame.setBottomMargin(2);
        m_lastButton = m_cursor.insertTable(1, 1, frame);
        QTextTableCell cell = m_lastButton->cellAt(0, 0);
        QTextTableCellFormat face;
        face.setBackground(m_palette.link());
        face.setLeftPadding(10);
        face.setRightPadding(10);
        cell.setFormat(face);
        link.setForeground(m_palette.base());
        m_cursor.insertText(text, link);
        m_cursor.movePosition(QTextCursor::End);
    }

    [[nodiscard]] QTextCharFormat dot(const Paragraph& paragraph) const {
        QTextCharFormat format = m_faint;
        if (paragraph.swatch.isValid()) {
            format.setForeground(paragraph.swatch);
        } else if (paragraph.severity) {
            format.setForeground(Theme::of(m_palette).severity(*paragraph.severity));
        }
        return format;
    }

    [[nodiscard]] QTextCharFormat scaled(QTextCharFormat format, double factor) const {
        if (m_size > 0) {
            format.setFontPointSize(m_size * factor);
        }
        return format;
    }

    [[nodiscard]] QTextCharFormat fixed() const {
        QTextCharFormat format;
        format.setFontFamilies({QFontDatabase::systemFont(QFontDatabase::FixedFont).family()});
        return scaled(format, 0.95);
    }

    QTextCursor m_cursor;
    QTextTable* m_lastButton = nullptr;
    const QPalette& m_palette;
    double m_size;
    QTextCharFormat m_faint;
    QTextCharFormat m_bold;
};

} // namespace

DetailsView::DetailsView(const QString& name, Document& target, QWidget* parent) : QTextBrowser(parent) {
    named(this, name);
    setOpenLinks(false);
    setFrameShape(QFrame::NoFrame);
    setUndoRedoEnabled(false);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    document()->setDocumentMargin(12);
    connect(this, &QTextBrowser::anchorClicked, this, [this, &target](const QUrl& link) {
        // A copy, because the action may replace the page.
        if (const std::size_t index = link.path().toUInt(); index < m_paragraphs.size()) {
            const Paragraph clicked = m_paragraphs[index];
            clicked.action(target);
        }
    });
}

void DetailsView::setParagraphs(Paragraphs paragraphs) {
    const bool isSameSubject =
        !paragraphs.empty() && !m_paragraphs.empty() && paragraphs.front().text == m_paragraphs.front().text;
    const int scrolled = isSameSubject ? verticalScrollBar()->value() : 0;
    m_paragraphs = std::move(paragraphs);
    write();
    verticalScrollBar()->setValue(scrolled);
}

void DetailsView::changeEvent(QEvent* event) {
    QTextBrowser::changeEvent(event);
    if (event->type() == QEvent::PaletteChange) {
        setParagraphs(m_paragraphs);
    }
}

QString DetailsView::buttonAt(QPointF point) const {
    point.ry() += verticalScrollBar()->value();
    for (QTextFrame* button : document()->rootFrame()->childFrames()) {
        QTextCursor label = button->firstCursorPosition();
        if (document()->documentLayout()->blockBoundingRect(label.block()).adjusted(-10, -5, 10, 5).contains(point)) {
            label.movePosition(QTextCursor::NextCharacter);
            return label.charFormat().anchorHref();
        }
    }
    return {};
}

void DetailsView::mouseMoveEvent(QMouseEvent* event) {
    QTextBrowser::mouseMoveEvent(event);
    const bool isOnLink = !anchorAt(event->pos()).isEmpty() || !buttonAt(event->position()).isEmpty();
    viewport()->setCursor(isOnLink ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void DetailsView::mouseReleaseEvent(QMouseEvent* event) {
    const bool isClick = event->button() == Qt::LeftButton && !textCursor().hasSelection();
    const QString link = isClick && anchorAt(event->pos()).isEmpty() ? buttonAt(event->position()) : QString();
    QTextBrowser::mouseReleaseEvent(event);
    if (!link.isEmpty()) {
        emit anchorClicked(QUrl(link));
    }
}

void DetailsView::write() {
    document()->clear();
    {
        PageWriter writer(document(), palette(), font());
        for (std::size_t index = 0; index < m_paragraphs.size(); ++index) {
            writer.add(m_paragraphs[index], index);
        }
    }
    moveCursor(QTextCursor::Start);
}

} // namespace jitscope
