#pragma once

class QLineEdit;

/// Text fields that show a part of the project. What is typed there is a draft until it is entered.
namespace jitscope {

class CodeField;
class Document;

/// Undo and redo act on the project unless the field holds a draft. A save first enters the draft or, if it has a
/// mistake, takes it back and says so.
void settleWith(Document& document, CodeField& field);
void settleWith(Document& document, QLineEdit& field);

} // namespace jitscope
