#pragma once

#include "ui/panels/widgets/panel.h"

class QFormLayout;
class QLabel;

namespace jitscope {

class CodeField;
struct Setting;
struct Settings;
struct XlaFlags;

/// How TensorFlow is set up: TF_XLA_FLAGS as pasted text and as a form, Grappler's options, feeds and fetches.
class FlagsPanel : public Panel {
    Q_OBJECT

public:
    explicit FlagsPanel(Document& document);

protected:
    void refresh() override;

private:
    void addPasteField();
    void addFlagForm();
    void addSettings();
    void addSwitch(const Setting& setting);
    void addChoice(const Setting& setting);
    void addSwitches(const Setting& setting);
    void addWords(const Setting& setting);

    void addHeading(const QString& text);
    void addFlagSwitch(const QString& label, const std::string& flag, bool XlaFlags::* value);
    void addFlagValue(const QString& label, const std::string& flag, const QString& hint);

    void change(const QString& label, std::string_view key, SettingValue value);
    /// A flag without a value is taken out.
    void setFlag(const std::string& flag, const std::optional<std::string>& value);
    void checkPastedText();
    /// The project's flags or, while it sets none, those that were chosen for it.
    [[nodiscard]] XlaFlags flags() const;

    QFormLayout* m_form;
    CodeField* m_paste;
    QLabel* m_pasteStatus;
    /// Each shows the settings in one control.
    std::vector<std::function<void(const Settings&, const XlaFlags&)>> m_showers;
};

} // namespace jitscope
