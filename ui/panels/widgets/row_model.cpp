#include "ui/panels/widgets/row_model.h"

#include "engine/explain/findings/finding.h"
#include "ui/document/background_job.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/icons.h"

#include <QApplication>
#include <QLocale>
#include <QPalette>

namespace jitscope {
namespace {

QVariant decorationOf(const Row& row) {
    if (row.severity) {
        return severityIcon(*row.severity);
    }
    if (row.swatch.isValid()) {
        return swatchIcon(row.swatch);
    }
    return row.iconName.isEmpty() ? QVariant() : icon(row.iconName);
}

} // namespace

Cell Cell::count(std::size_t value) {
    return {QLocale(QLocale::English).toString(qulonglong(value)), static_cast<double>(value)};
}

std::shared_ptr<const Row> rowTree(std::vector<Row> rows) {
    auto root = std::make_shared<Row>();
    root->children = std::move(rows);
    for (std::vector<Row*> pending{root.get()}; !pending.empty();) {
        Row* row = pending.back();
        pending.pop_back();
        for (Row& child : row->children) {
            child.parent = row;
            pending.push_back(&child);
        }
    }
    return root;
}

Row moreRow(std::size_t leftOut) {
    return {.key = "…", .cells = {{RowModel::tr("… and %1 more").arg(Cell::count(leftOut).text)}}, .isFaint = true};
}

RowModel::RowModel(std::vector<Column> columns, QObject* parent)
    : QAbstractItemModel(parent), m_columns(std::move(columns)), m_root(rowTree({})) {}

void RowModel::setRoot(std::shared_ptr<const Row> root) {
    beginResetModel();
    std::shared_ptr<const Row> old = std::exchange(m_root, root ? std::move(root) : rowTree({}));
    endResetModel();
    releaseInBackground(std::move(old));
}

const Row& RowModel::rowAt(const QModelIndex& index) const {
    return index.isValid() ? *static_cast<const Row*>(index.constInternalPointer()) : *m_root;
}

QModelIndex RowModel::indexOf(const Row& row) const {
    return row.parent != nullptr ? createIndex(int(&row - row.parent->children.data()), 0, &row) : QModelIndex();
}

QModelIndex RowModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent) ? createIndex(row, column, &rowAt(parent).children[std::size_t(row)])
                                         : QModelIndex();
}

QModelIndex RowModel::parent(const QModelIndex& index) const {
    return index.isValid() ? indexOf(*rowAt(index).parent) : QModelIndex();
}

int RowModel::rowCount(const QModelIndex& parent) const {
    return parent.column() > 0 ? 0 : int(rowAt(parent).children.size());
}

int RowModel::columnCount(const QModelIndex& /*parent*/) const { return int(m_columns.size()); }

QVariant RowModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    static const Cell empty;
    const Row& row = rowAt(index);
    const auto column = std::size_t(index.column());
    const Cell& cell = column < row.cells.size() ? row.cells[column] : empty;
    switch (role) {
    case Qt::DisplayRole:
    case Qt::EditRole:
        return cell.text;
    case Qt::AccessibleTextRole:
        return column == 0 && row.severity ? toQt(severityName(*row.severity)) + ": " + cell.text : cell.text;
    case Qt::AccessibleDescriptionRole:
        return row.toolTip;
    case sortRole:
        return cell.number ? QVariant(*cell.number) : QVariant(cell.text);
    case Qt::ToolTipRole:
        return plainToolTip(row.toolTip.isEmpty() ? cell.text : row.toolTip);
    case Qt::TextAlignmentRole:
        return alignment(index.column());
    case Qt::ForegroundRole:
        return row.isFaint ? QApplication::palette().placeholderText() : QVariant();
    case Qt::DecorationRole:
        return column == 0 ? decorationOf(row) : QVariant();
    case Qt::CheckStateRole:
        return column == 0 && row.check ? QVariant(int(*row.check)) : QVariant();
    default:
        return {};
    }
}

QVariant RowModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) {
        return {};
    }
    if (role == Qt::DisplayRole) {
        return m_columns[std::size_t(section)].title;
    }
    return role == Qt::TextAlignmentRole ? alignment(section) : QVariant();
}

Qt::ItemFlags RowModel::flags(const QModelIndex& index) const {
    Qt::ItemFlags result = QAbstractItemModel::flags(index);
    if (index.isValid() && index.column() == 0) {
        result.setFlag(Qt::ItemIsUserCheckable, rowAt(index).check.has_value());
        result.setFlag(Qt::ItemIsEditable, rowAt(index).isEditable);
    }
    return result;
}

bool RowModel::setData(const QModelIndex& index, const QVariant& value, int role) {
    const QString key = rowAt(index).key;
    if (role == Qt::CheckStateRole && flags(index).testFlag(Qt::ItemIsUserCheckable)) {
        emit checkRequested(key, value.toInt() == Qt::Checked);
        return true;
    }
    if (role == Qt::EditRole && flags(index).testFlag(Qt::ItemIsEditable)) {
        emit renameRequested(key, value.toString());
        return true;
    }
    return false;
}

QVariant RowModel::alignment(int column) const {
    return int(Qt::AlignVCenter | (m_columns[std::size_t(column)].isNumeric ? Qt::AlignRight : Qt::AlignLeft));
}

} // namespace jitscope
