jitscope_library(analysis PUBLIC jitscope_explain nlohmann_json::nlohmann_json)
jitscope_embed(jitscope_analysis reportStyle ${PROJECT_SOURCE_DIR}/resources/findings/report.css)
