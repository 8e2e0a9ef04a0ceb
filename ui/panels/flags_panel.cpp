#include "ui/panels/flags_panel.h"

#include "engine/analysis/analysis.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/code_field.h"
#include "ui/panels/widgets/controls.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QMenu>
#include <QScrollArea>
#include <QToolButton>

namespace jitscope {
namespace {

std::string_view nameOf(std::string_view word) { return word.substr(0, word.find('=')); }

std::string valueOf(const XlaFlags& flags, std::string_view flag) {
    std::string value;
    for (const std::string& word : flags.words) {
        if (nameOf(word) == flag && word.size() > flag.size()) {
            value = word.substr(flag.size() + 1);
        }
    }
    return value;
}

/// An empty value gives the bare flag.
std::string withFlag(const XlaFlags& flags, const std::string& flag, const std::optional<std::string>& value) {
    std::vector<std::string> words = flags.words;
    const auto position = std::ranges::find(words, flag, nameOf) - words.begin();
    std::erase_if(words, [&](const std::string& word) { return nameOf(word) == flag; });
    if (value) {
        words.insert(words.begin() + position, value->empty() ? flag : concat(flag, "=", *value));
    }
    for (std::string& word : words) {
        if (const std::size_t equals = word.find('=');
            equals != std::string::npos && word.find(' ') != std::string::npos) {
            word = concat(nameOf(word), "='", word.substr(equals + 1), "'");
        }
    }
    return join(words, " ");
}

/// Wrapping would part a flag from its dashes.
QString oneFlagPerLine(const std::string& flags) { return toQt(flags).replace(" --", "\n--"); }

XlaFlags parseLines(QString text) {
    return XlaFlags::parse(text.replace("\\\n", " ").replace('\n', ' ').toStdString());
}

/// Scrolling the form must not change the control that passes under the pointer.
class SteadyComboBox : public QComboBox {
protected:
    void wheelEvent(QWheelEvent* event) override { event->ignore(); }
};

} // namespace

FlagsPanel::FlagsPanel(Document& document)
    : Panel(document), m_form(new QFormLayout), m_paste(new CodeField("TF_XLA_FLAGS", 4)),
      m_pasteStatus(named(faintLabel(), tr("Flags status"))) {
    m_form->setContentsMargins(12, 4, 12, 12);
    m_form->setVerticalSpacing(5);
    m_form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    addPasteField();
    addFlagForm();
    addTensorFlowForm();
    addEntryForm();
    addPredictionForm();
    auto* page = new QWidget;
    page->setLayout(m_form);
    auto* scroller = new QScrollArea;
    scroller->setWidget(page);
    scroller->setWidgetResizable(true);
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setFocusPolicy(Qt::NoFocus);
    arrange({.body = scroller});
    setFocusProxy(m_paste);
    for (const auto changed : {&Document::projectChanged, &Document::analysisChanged}) {
        connect(&document, changed, this, &FlagsPanel::invalidate);
    }
}

void FlagsPanel::refresh() {
    const XlaFlags current = flags();
    for (const auto& show : m_showers) {
        show(document().project().settings, current);
    }
}

void FlagsPanel::addPasteField() {
    addHeading("TF_XLA_FLAGS");
    m_paste->setPlaceholderText(tr("Paste a value, or a whole export line"));
    m_pasteStatus->setWordWrap(true);
    m_pasteStatus->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_form->addRow(m_paste);
    m_form->addRow(m_pasteStatus);
    connect(m_paste, &CodeField::textChanged, this, &FlagsPanel::checkPastedText);
    connect(m_paste, &CodeField::offered, this, [this](const QString& text) {
        change(tr("Set TF_XLA_FLAGS"), [&](Settings& settings) {
            settings.xlaFlags = parseLines(text).text;
            m_paste->setPlainText(oneFlagPerLine(*settings.xlaFlags));
        });
    });
    m_showers.emplace_back([this](const Settings&, const XlaFlags& flags) {
        m_paste->setStoredText(oneFlagPerLine(flags.text));
        checkPastedText();
    });
}

void FlagsPanel::checkPastedText() {
    QString mistake;
    try {
        const XlaFlags pasted = parseLines(m_paste->toPlainText());
        if (!pasted.unknown.empty()) {
            const std::string_view nearest = nearestName(nameOf(pasted.unknown.front()), XlaFlags::knownNames());
            mistake = tr("TensorFlow has no flag %1.").arg(displayText(nameOf(pasted.unknown.front())));
            mistake += nearest.empty() ? QString() : tr(" Did you mean %1?").arg(toQt(nearest));
        }
    } catch (const Error& error) {
        mistake = displayText(error.what());
    }
    const QString note = m_paste->isEdited()                      ? tr("Enter applies it.")
                         : document().project().settings.xlaFlags ? QString()
                                                                  : tr("Chosen to suit the model.");
    m_pasteStatus->setText(mistake.isEmpty() ? note : mistake);
    m_pasteStatus->setVisible(!m_pasteStatus->text().isEmpty());
    showAsMistake(*m_pasteStatus, !mistake.isEmpty());
}

void FlagsPanel::addFlagForm() {
    const std::string autoJit = "--tf_xla_auto_jit";
    auto* level = named(new SteadyComboBox, tr("Auto JIT"));
    level->setToolTip(toQt(autoJit));
    level->addItem(tr("not set"), "");
    level->addItem(tr("-1 (off)"), "-1");
    for (const char* value : {"1", "2", "fusible"}) {
        level->addItem(value, value);
    }
    level->setPlaceholderText(tr("other"));
    m_form->addRow(tr("Auto JIT"), level);
    connect(level, &QComboBox::activated, this, [this, level, autoJit](int index) {
        setFlag(autoJit, index == 0 ? std::nullopt : std::optional(level->itemData(index).toString().toStdString()));
    });
    m_showers.emplace_back([level, autoJit](const Settings&, const XlaFlags& flags) {
        const QString value = toQt(valueOf(flags, autoJit));
        level->setCurrentIndex(value.isEmpty() || value == "0" ? 0 : level->findData(value));
    });
    addFlagSwitch(tr("Auto JIT covers the CPU too"), "--tf_xla_cpu_global_jit", &XlaFlags::cpuGlobalJit);
    addFlagValue(tr("Smallest cluster"), "--tf_xla_min_cluster_size", QString::number(XlaFlags().minClusterSize));
    addFlagValue(tr("Largest cluster"), "--tf_xla_max_cluster_size", tr("no limit"));
    addFlagValue(tr("Only these ops"), "--tf_xla_ops_to_cluster", tr("all"));
    addFlagValue(tr("Fuel"), "--tf_xla_clustering_fuel", tr("no limit"));
    addFlagSwitch(tr("Skip deadness checks"), "--tf_xla_disable_deadness_safety_checks_for_debugging",
                  &XlaFlags::skipDeadnessChecks);
    addFlagSwitch(tr("Skip resource checks"), "--tf_xla_disable_resource_variable_safety_checks_for_debugging",
                  &XlaFlags::skipResourceChecks);
}

void FlagsPanel::addTensorFlowForm() {
    addHeading("TensorFlow");
    addSwitch("set_jit(True)", tr("As under tf.config.optimizer.set_jit(True)"), &Settings::setJit);
    addSwitch(tr("oneDNN is on"), tr("As under TF_ENABLE_ONEDNN_OPTS=1, which is the default of many x86 installs"),
              &Settings::onednn);
    addSwitch(tr("Protect paint from Grappler"),
              tr("Grappler drops the paint of the ops that it rewrites. Protecting them costs their fusions."),
              &Settings::preservePaint);

    auto* menu = new QMenu(this);
    for (const std::string_view optimizer : optimizerNames()) {
        const std::string name(optimizer);
        QAction* action = makeToggle(menu, toQt(name), [this, name](bool on) {
            change((on ? tr("Turn %1 on") : tr("Turn %1 off")).arg(toQt(name)), [&](Settings& settings) {
                if (settings.disabledOptimizers.erase(name) == 0) {
                    settings.disabledOptimizers.insert(name);
                }
            });
        });
        menu->addAction(action);
        m_showers.emplace_back([action, name](const Settings& settings, const XlaFlags&) {
            action->setChecked(!settings.disabledOptimizers.contains(name));
        });
    }
    QToolButton* button = menuButton(tr("Optimizers"), menu);
    m_form->addRow(tr("Optimizers"), button);
    m_showers.emplace_back([button](const Settings& settings, const XlaFlags&) {
        button->setText(settings.disabledOptimizers.empty() ? tr("all on")
                                                            : tr("%1 off").arg(settings.disabledOptimizers.size()));
    });
}

void FlagsPanel::addEntryForm() {
    addHeading(tr("What is run"));
    addWords(
        tr("Feeds"), tr("from the model"), [](const Settings& settings) { return settings.entry.feeds; },
        [](Settings& settings, const std::vector<std::string>& words) { settings.entry.feeds = words; });
    const auto readFetches = [](const Settings& settings) {
        std::vector<std::string> words;
        for (const Fetch& fetch : settings.entry.fetches) {
            words.push_back(fetch.name.empty() ? fetch.tensor : concat(fetch.name, "=", fetch.tensor));
        }
        return words;
    };
    addWords(tr("Fetches"), tr("from the model"), readFetches,
             [](Settings& settings, const std::vector<std::string>& words) {
                 settings.entry.fetches.clear();
                 for (const std::string& word : words) {
                     const std::size_t equals = word.find('=');
                     settings.entry.fetches.push_back(equals == std::string::npos
                                                          ? Fetch{.tensor = word}
                                                          : Fetch{word.substr(0, equals), word.substr(equals + 1)});
                 }
             });
    addWords(
        tr("Nodes to run"), tr("none"), [](const Settings& settings) { return settings.entry.targets; },
        [](Settings& settings, const std::vector<std::string>& words) { settings.entry.targets = words; });
}

void FlagsPanel::addPredictionForm() {
    addHeading(tr("Prediction"));
    auto* rules = named(new SteadyComboBox, tr("Rules"));
    rules->addItems({"2.19", "legacy"});
    m_form->addRow(tr("Rules"), rules);
    connect(rules, &QComboBox::activated, this, [this, rules](int index) {
        change(tr("Use the %1 rules").arg(rules->itemText(index)),
               [&](Settings& settings) { settings.rules = Rules(index); });
    });
    m_showers.emplace_back(
        [rules](const Settings& settings, const XlaFlags&) { rules->setCurrentIndex(int(settings.rules)); });
    addWords(
        tr("Passes"), tr("to suit the model"),
        [](const Settings& settings) {
            return settings.passes ? settings.passes->names() : std::vector<std::string>();
        },
        [](Settings& settings, const std::vector<std::string>& words) {
            settings.passes = words.empty() ? std::nullopt : std::optional(Passes::parse(join(words, ",")));
        });
    addSwitch(tr("Show recorded clusters"), tr("Show the clusters that a dump records instead of predicting them"),
              &Settings::showRecordedClusters);
}

void FlagsPanel::addHeading(const QString& text) {
    QLabel* label = plainLabel(text);
    label->setProperty("isHeading", true);
    label->setContentsMargins(0, 8, 0, 0);
    m_form->addRow(label);
}

void FlagsPanel::addSwitch(const QString& label, const QString& meaning, bool Settings::* setting) {
    auto* box = named(new QCheckBox(label), label);
    box->setToolTip(plainToolTip(meaning));
    m_form->addRow(box);
    connect(box, &QCheckBox::clicked, this, [this, label, setting](bool on) {
        change((on ? tr("Tick “%1”") : tr("Clear “%1”")).arg(label),
               [&](Settings& settings) { settings.*setting = on; });
    });
    m_showers.emplace_back(
        [box, setting](const Settings& settings, const XlaFlags&) { box->setChecked(settings.*setting); });
}

void FlagsPanel::addFlagSwitch(const QString& label, const std::string& flag, bool XlaFlags::* value) {
    auto* box = named(new QCheckBox(label), label);
    box->setToolTip(toQt(flag));
    m_form->addRow(box);
    connect(box, &QCheckBox::clicked, this,
            [this, flag](bool on) { setFlag(flag, on ? std::optional<std::string>("") : std::nullopt); });
    m_showers.emplace_back([box, value](const Settings&, const XlaFlags& flags) { box->setChecked(flags.*value); });
}

void FlagsPanel::addFlagValue(const QString& label, const std::string& flag, const QString& hint) {
    auto* field = named(new QLineEdit, label);
    field->setPlaceholderText(hint);
    field->setToolTip(toQt(flag));
    m_form->addRow(label, field);
    connect(field, &QLineEdit::editingFinished, this, [this, field, flag] {
        if (field->isModified()) {
            const std::string value = join(takeWords(*field), "");
            setFlag(flag, value.empty() ? std::nullopt : std::optional(value));
        }
    });
    m_showers.emplace_back(
        [field, flag](const Settings&, const XlaFlags& flags) { showWords(*field, {valueOf(flags, flag)}); });
}

void FlagsPanel::addWords(const QString& label, const QString& hint,
                          const std::function<std::vector<std::string>(const Settings&)>& read,
                          const std::function<void(Settings&, const std::vector<std::string>&)>& write) {
    auto* field = named(new QLineEdit, label);
    field->setPlaceholderText(hint);
    field->setToolTip(tr("Names, with spaces between them"));
    m_form->addRow(label, field);
    connect(field, &QLineEdit::editingFinished, this, [this, field, label, write] {
        if (field->isModified()) {
            const std::vector<std::string> words = takeWords(*field);
            change(tr("Set %1").arg(label.toLower()), [&](Settings& settings) { write(settings, words); });
        }
    });
    m_showers.emplace_back(
        [field, read](const Settings& settings, const XlaFlags&) { showWords(*field, read(settings)); });
}

void FlagsPanel::change(const QString& label, const std::function<void(Settings&)>& apply) {
    document().edit(label, [&](Project& project) { apply(project.settings); });
    // A refused value has to leave its control again.
    invalidate();
}

void FlagsPanel::setFlag(const std::string& flag, const std::optional<std::string>& value) {
    change((value ? tr("Set %1") : tr("Remove %1")).arg(toQt(flag)),
           [&](Settings& settings) { settings.xlaFlags = XlaFlags::parse(withFlag(flags(), flag, value)).text; });
}

XlaFlags FlagsPanel::flags() const {
    if (!document().isOpen()) {
        return {};
    }
    const std::optional<std::string>& text = document().project().settings.xlaFlags;
    try {
        return text ? XlaFlags::parse(*text) : document().analysis()->prediction->flags;
    } catch (const Error&) {
        return {.text = *text};
    }
}

} // namespace jitscope
