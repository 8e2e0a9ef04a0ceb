#pragma once

#include "ui/canvas/colours/categories.h"
#include "ui/canvas/outline/outline.h"

namespace jitscope {

struct Share {
    CategoryId category;
    float fraction = 0;
};

/// How one item is coloured and badged.
struct Tone {
    /// The category with the largest share.
    CategoryId main;
    /// For a group, in the order in which they occur in it. Empty when there is only `main`.
    std::vector<Share> mix;
    std::uint32_t clusters = 0;
    /// The nodes in it that stop compilation, and those that split clusters or have a warning.
    std::uint32_t errors = 0;
    std::uint32_t warnings = 0;
    /// The colour of a scope that is painted in it, or 0, and the share of its ops that are in some scope.
    QRgb scope = 0;
    float scopeShare = 0;
    bool isNeverCompiled = false;
    float seconds = 0;
    /// Its ops as a Summary counts them, and their share of the model's work or measured time.
    std::uint32_t ops = 0;
    float share = 0;
    /// Equal for twins in a Repeat that fare alike, though their clusters may be others.
    std::uint64_t pattern = 0;
};

/// The colours of one outline for one analysis. They suit both themes. Immutable, and shared between threads.
class Colouring {
public:
    Colouring(std::shared_ptr<const Outline> outline, ColourSource source);

    [[nodiscard]] const Outline& outline() const { return *m_outline; }
    [[nodiscard]] const ColourSource& source() const { return m_source; }
    const Tone& operator[](ItemId id) const { return m_tones[id]; }
    const Category& operator[](CategoryId id) const { return m_categories.all[id]; }
    [[nodiscard]] CategoryId categoryOf(ShownId shown) const { return m_categories.of[shown]; }

    /// In the order of the legend.
    [[nodiscard]] std::span<const CategoryId> legend() const { return m_legend; }
    /// Its ops as a Summary counts them.
    [[nodiscard]] std::size_t sizeOf(CategoryId id) const { return m_sizes[id]; }
    /// Of the model's work or, where the source has them, of its measured times.
    [[nodiscard]] double shareOf(CategoryId id) const { return m_shares[id]; }
    /// What the shares are of: "work", "time", or "ops" where nothing is known of either.
    [[nodiscard]] const QString& measure() const { return m_measure; }
    /// Whether it is a Repeat whose blocks do not all fare alike.
    [[nodiscard]] bool hasUnlikeBlocks(ItemId id) const;
    /// The line under the title of a closed group, after its size: "9 clusters", "3.1 ms". May be empty.
    [[nodiscard]] QString noteOn(ItemId id) const;

private:
    void weighNodes();
    void makeLegend();
    void mixGroup(ItemId id, IdVector<CategoryId, double>& weights);
    void markPaint();
    void countFindings();
    void findPatterns();

    std::shared_ptr<const Outline> m_outline;
    ColourSource m_source;
    Categories m_categories;
    IdVector<CategoryId, std::size_t> m_sizes;
    IdVector<CategoryId, double> m_shares;
    IdVector<ShownId, std::uint32_t> m_opsOf;
    IdVector<ShownId, double> m_shareOf;
    QString m_measure;
    std::vector<CategoryId> m_legend;
    IdVector<ItemId, Tone> m_tones;
};

/// See percentText().
QString percentOf(double share);

} // namespace jitscope
