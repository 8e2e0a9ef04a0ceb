#include "ui/window/help/manual_window.h"

#include "ui/panels/widgets/controls.h"

#include <QAbstractTextDocumentLayout>
#include <QAction>
#include <QApplication>
#include <QDesktopServices>
#include <QFile>
#include <QLineEdit>
#include <QScrollBar>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>
#include <QToolButton>
#include <QVBoxLayout>

#include <algorithm>

namespace jitscope {
namespace {

constexpr int pictureWidth = 720;

QUrl docsFolder() { return {"qrc:/manual/docs/"}; }

void addAir(QTextDocument& page, const QPalette& palette) {
    for (QTextBlock block = page.begin(); block.isValid(); block = block.next()) {
        QTextCursor cursor(block);
        QTextBlockFormat format = block.blockFormat();
        if (format.headingLevel() > 0) {
            format.setTopMargin(block == page.begin() ? 0 : 22);
            format.setBottomMargin(8);
        } else if (format.hasProperty(QTextFormat::BlockCodeLanguage) || format.nonBreakableLines()) {
            format.setNonBreakableLines(false);
            format.setBackground(palette.alternateBase());
        }
        cursor.setBlockFormat(format);
        for (const QTextLayout::FormatRange& range : block.textFormats()) {
            QTextCharFormat changed;
            if (range.format.isImageFormat()) {
                changed.setProperty(QTextFormat::ImageWidth, pictureWidth);
            } else if (range.format.isAnchor()) {
                changed.setForeground(palette.link());
            } else {
                continue;
            }
            cursor.setPosition(block.position() + range.start);
            cursor.setPosition(cursor.position() + range.length, QTextCursor::KeepAnchor);
            cursor.mergeCharFormat(changed);
        }
    }
    for (QTextFrame* frame : page.rootFrame()->childFrames()) {
        if (auto* table = qobject_cast<QTextTable*>(frame)) {
            QTextTableFormat format = table->format();
            format.setBorderCollapse(true);
            format.setBorder(1);
            format.setBorderBrush(palette.mid());
            format.setCellPadding(5);
            format.setTopMargin(6);
            format.setBottomMargin(10);
            table->setFormat(format);
        }
    }
}

/// For a worker: the longest pages take several frames to parse.
std::shared_ptr<QTextDocument> readPage(const QUrl& address, const QFont& font, const QPalette& palette) {
    QFile file(':' + address.path());
    std::shared_ptr<QTextDocument> page(new QTextDocument, [](QTextDocument* old) { old->deleteLater(); });
    page->setUndoRedoEnabled(false);
    page->setDefaultFont(font);
    page->setBaseUrl(address);
    page->setMarkdown(file.open(QFile::ReadOnly) ? QString::fromUtf8(file.readAll())
                                                 : ManualWindow::tr("The manual has no such page."),
                      QTextDocument::MarkdownFeatures(QTextDocument::MarkdownDialectGitHub) |
                          QTextDocument::MarkdownNoHTML);
    page->setDocumentMargin(20);
    addAir(*page, palette);
    page->moveToThread(qApp->thread());
    return page;
}

} // namespace

QString anchorOf(const QString& heading) {
    QString anchor = heading.toLower().replace(' ', '-');
    return anchor.removeIf([](QChar each) { return !each.isLetterOrNumber() && each != '-' && each != '_'; });
}

ManualWindow::ManualWindow(QWidget* parent)
    : QDialog(parent), m_browser(named(new QTextBrowser, tr("Page of the manual"))),
      m_find(filterField(tr("Find on this page"))), m_back(makeAction(
                                                        this, tr("Back"),
                                                        [this] {
                                                            m_history.removeLast();
                                                            load(m_history.back());
                                                        },
                                                        QKeySequence::Back)) {
    named(this, tr("Manual"));
    setWindowTitle(tr("Jitscope Manual"));
    resize(860, 680);
    m_browser->setOpenLinks(false);
    m_browser->setFrameShape(QFrame::NoFrame);
    m_find->setMaximumWidth(260);
    auto* bar = new QWidget;
    auto* row = new QHBoxLayout(bar);
    row->setContentsMargins(6, 4, 6, 4);
    for (QAction* action : {m_back, makeAction(this, tr("Contents"), [this] { showPage({}); }, tr("Alt+Home"))}) {
        auto* button = named(new QToolButton, action->text());
        button->setDefaultAction(action);
        row->addWidget(button);
    }
    row->addStretch();
    row->addWidget(m_find);
    addAction(makeAction(this, tr("Find"), [this] { m_find->setFocus(); }, QKeySequence::Find));
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(bar);
    column->addWidget(m_browser);
    connect(m_browser, &QTextBrowser::anchorClicked, this,
            [this](const QUrl& link) { go(m_history.back().resolved(link)); });
    connect(m_find, &QLineEdit::returnPressed, this, &ManualWindow::findNext);
}

ManualWindow::~ManualWindow() { m_browser->setDocument(nullptr); }

void ManualWindow::showPage(const QString& page) {
    go(docsFolder().resolved(page.isEmpty() ? QUrl("../README.md#manual") : QUrl(page)));
    show();
    raise();
    activateWindow();
    m_browser->setFocus();
}

void ManualWindow::go(const QUrl& address) {
    if (address.scheme() != docsFolder().scheme()) {
        QDesktopServices::openUrl(address);
        return;
    }
    m_history.append(address);
    load(address);
}

void ManualWindow::load(const QUrl& address) {
    m_back->setEnabled(m_history.size() > 1);
    m_job.start([this, address, font = font(), palette = palette()](const Job&) -> BackgroundJob::Delivery {
        return [this, anchor = address.fragment(), page = readPage(address, font, palette)] {
            m_browser->setDocument(page.get());
            m_page = page;
            for (QTextBlock block = page->begin(); block.isValid() && !anchor.isEmpty(); block = block.next()) {
                if (block.blockFormat().headingLevel() > 0 && anchorOf(block.text()) == anchor) {
                    m_browser->setTextCursor(QTextCursor(block));
                    const int top = int(page->documentLayout()->blockBoundingRect(block).top()) - 10;
                    // The rest of the page is laid out bit by bit.
                    QScrollBar& bar = *m_browser->verticalScrollBar();
                    bar.setMaximum(std::max(bar.maximum(), top));
                    bar.setValue(top);
                    break;
                }
            }
        };
    });
}

void ManualWindow::findNext() {
    if (!m_browser->find(m_find->text())) {
        m_browser->moveCursor(QTextCursor::Start);
        m_browser->find(m_find->text());
    }
}

} // namespace jitscope
