#include "engine/api/states.h"

namespace jitscope {

api::Error::Error(Kind kind, const std::string& message, std::string code)
    : std::runtime_error(message), m_kind(kind), m_code(std::move(code)) {}
api::Error::~Error() = default;

api::Error::Kind api::Error::kind() const { return m_kind; }
const std::string& api::Error::code() const { return m_code; }

api::Error publicError(const Error& error) {
    const api::Error::Kind kind = error.kind() == Error::Kind::Usage  ? api::Error::Kind::Usage
                                  : error.kind() == Error::Kind::File ? api::Error::Kind::File
                                                                      : api::Error::Kind::Model;
    return {kind, error.what(), std::string(error.code().name)};
}

} // namespace jitscope
