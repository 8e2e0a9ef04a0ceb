#include "ui/panels/widgets/row_view.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QSortFilterProxyModel>
#include <QStyledItemDelegate>

namespace jitscope {
namespace {

constexpr int checkBoxWidth = 22;

class NameDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        option->textElideMode = Qt::ElideLeft;
    }
};

class StackingDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const override {
        return {0, (2 * option.fontMetrics.height()) + 9};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& given, const QModelIndex& index) const override {
        QStyleOptionViewItem option = given;
        initStyleOption(&option, index);
        const QStyle& style = *option.widget->style();
        const QRect room =
            style.subElementRect(QStyle::SE_ItemViewItemText, &option, option.widget).adjusted(3, 4, -3, -4);
        const QString first = std::exchange(option.text, {});
        style.drawControl(QStyle::CE_ItemViewItem, &option, painter, option.widget);
        QStringList later;
        for (int column = 1; column < index.model()->columnCount(); ++column) {
            later.append(index.siblingAtColumn(column).data().toString());
        }
        later.removeAll("");
        const auto draw = [&](const QString& text, QPalette::ColorRole role, Qt::Alignment place) {
            painter->setPen(option.palette.color(role));
            painter->drawText(room, int(place), option.fontMetrics.elidedText(text, Qt::ElideRight, room.width()));
        };
        painter->save();
        draw(first, QPalette::Text, later.isEmpty() ? Qt::AlignVCenter : Qt::AlignTop);
        draw(later.join(" · "), QPalette::PlaceholderText, Qt::AlignBottom);
        painter->restore();
    }
};

QStringList pathOf(const Row* row) {
    QStringList keys;
    for (; row != nullptr && row->parent != nullptr; row = row->parent) {
        keys.prepend(row->key);
    }
    return keys;
}

const Row* findRow(const Row& root, const QStringList& path) {
    const Row* row = &root;
    for (const QString& key : path) {
        const auto found = std::ranges::find(row->children, key, &Row::key);
        if (found == row->children.end()) {
            return nullptr;
        }
        row = &*found;
    }
    return path.isEmpty() ? nullptr : row;
}

} // namespace

RowView::RowView(const QString& name, const std::vector<Column>& columns, QWidget* parent)
    : QTreeView(parent), m_rows(new RowModel(columns, this)), m_sorted(new QSortFilterProxyModel(this)) {
    setObjectName(name);
    setAccessibleName(name);
    m_sorted->setSourceModel(m_rows);
    m_sorted->setSortRole(RowModel::sortRole);
    m_sorted->setSortCaseSensitivity(Qt::CaseInsensitive);
    m_sorted->setFilterCaseSensitivity(Qt::CaseInsensitive);
    m_sorted->setFilterKeyColumn(-1);
    m_sorted->setRecursiveFilteringEnabled(true);
    m_sorted->setAutoAcceptChildRows(true);
    setModel(m_sorted);
    setUniformRowHeights(true);
    setAllColumnsShowFocus(true);
    setFrameShape(QFrame::NoFrame);
    setIndentation(14);
    setIconSize({16, 16});
    header()->setStretchLastSection(false);
    header()->setSortIndicator(-1, Qt::AscendingOrder);
    header()->setSectionsMovable(false);
    for (int section = 0; const Column& column : columns) {
        if (column.width == 0) {
            header()->setSectionResizeMode(section, QHeaderView::Stretch);
        } else {
            header()->resizeSection(section, column.width * fontMetrics().horizontalAdvance('0') + 16);
        }
        if (column.holdsNames) {
            setItemDelegateForColumn(section, new NameDelegate(this));
        }
        ++section;
    }
    connect(this, &QTreeView::expanded, [this](const QModelIndex& index) { m_openRows.insert(pathOf(rowAt(index))); });
    connect(this, &QTreeView::collapsed, [this](const QModelIndex& index) { m_openRows.remove(pathOf(rowAt(index))); });
}

void RowView::setRows(std::shared_ptr<const Row> root) {
    const QStringList current = pathOf(currentRow());
    const int scrolled = verticalScrollBar()->value();
    m_rows->setRoot(std::move(root));
    for (const QStringList& path : std::exchange(m_openRows, {})) {
        if (const Row* row = findRow(*m_rows->root(), path)) {
            expand(indexOf(*row));
        }
    }
    if (const Row* row = findRow(*m_rows->root(), current)) {
        setCurrentRow(row);
    } else {
        emit currentRowChanged();
    }
    if (scrolled > 0) {
        executeDelayedItemsLayout();
        verticalScrollBar()->setValue(scrolled);
    }
}

int RowView::itemAfter(int by, int count) const {
    const Row* current = currentRow();
    if (current == nullptr || current->item < 0) {
        return by > 0 ? 0 : count - 1;
    }
    return (current->item + by + count) % count;
}

void RowView::chooseRow(const Row& row) {
    setCurrentRow(&row);
    chooseCurrent();
}

void RowView::setEmptyText(const QString& text) {
    m_emptyText = text;
    setAccessibleDescription(text);
    viewport()->update();
}

void RowView::stackCells() {
    setHeaderHidden(true);
    for (int column = 1; column < m_rows->columnCount(); ++column) {
        hideColumn(column);
    }
    setItemDelegateForColumn(0, new StackingDelegate(this));
}

void RowView::setFilter(const QString& text) { m_sorted->setFilterFixedString(text.trimmed()); }

const Row* RowView::currentRow() const { return selectionModel()->hasSelection() ? rowAt(currentIndex()) : nullptr; }

const Row* RowView::rowAt(const QModelIndex& index) const {
    return index.isValid() ? &m_rows->rowAt(m_sorted->mapToSource(index)) : nullptr;
}

void RowView::setCurrentRow(const Row* row) {
    selectionModel()->setCurrentIndex(row != nullptr ? indexOf(*row) : QModelIndex(),
                                      QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
    emit currentRowChanged();
}

QModelIndex RowView::indexOf(const Row& row) const { return m_sorted->mapFromSource(m_rows->indexOf(row)); }

void RowView::mousePressEvent(QMouseEvent* event) {
    const QModelIndex index = indexAt(event->position().toPoint());
    const bool isOnBranch = index.column() == 0 && event->position().x() < visualRect(index).left();
    const bool isOnCheckBox = index.flags().testFlag(Qt::ItemIsUserCheckable) &&
                              event->position().x() < visualRect(index).left() + checkBoxWidth;
    QTreeView::mousePressEvent(event);
    if (!isOnBranch && !isOnCheckBox) {
        chooseCurrent();
    }
}

void RowView::keyPressEvent(QKeyEvent* event) {
    const Row* before = currentRow();
    if (event->matches(QKeySequence::Copy) && before != nullptr) {
        QStringList texts;
        for (const Cell& cell : before->cells) {
            texts.append(cell.text);
        }
        QApplication::clipboard()->setText(texts.join('\t'));
        return;
    }
    const bool isEnter = state() != EditingState && (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter);
    if (isEnter) {
        setCurrentRow(rowAt(currentIndex()));
    } else {
        QTreeView::keyPressEvent(event);
    }
    if (isEnter || currentRow() != before) {
        chooseCurrent();
    }
}

void RowView::paintEvent(QPaintEvent* event) {
    QTreeView::paintEvent(event);
    if (m_sorted->rowCount() == 0) {
        QPainter painter(viewport());
        painter.setPen(palette().color(QPalette::PlaceholderText));
        painter.drawText(viewport()->rect().adjusted(14, 4, -14, -4), Qt::AlignCenter | Qt::TextWordWrap,
                         rows().empty() ? m_emptyText : tr("Nothing matches the filter."));
    }
}

void RowView::chooseCurrent() {
    // Whoever listens may replace the rows.
    const std::shared_ptr<const Row> keepAlive = m_rows->root();
    const Row* row = currentRow();
    emit currentRowChanged();
    if (row != nullptr) {
        emit chosen(*row);
    }
}

} // namespace jitscope
