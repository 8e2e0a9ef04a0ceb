jitscope_library(report PUBLIC jitscope_analysis PRIVATE jitscope_live absl::strings nlohmann_json::nlohmann_json)

set(folder ${PROJECT_SOURCE_DIR}/resources/report)
jitscope_embed(jitscope_report reportPageStyle ${folder}/page.css)
jitscope_embed(jitscope_report reportGraphStyle ${folder}/graph.css)
jitscope_embed(jitscope_report reportGraphControls ${folder}/graph_controls.html)

# The page's one script. Its Content-Security-Policy lets nothing run that has another checksum.
set(script "")
foreach(part IN ITEMS dom view camera stage inspector search explorer tables main)
    file(READ ${folder}/${part}.js text)
    string(APPEND script "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${part}.js)
endforeach()
file(CONFIGURE OUTPUT report.js CONTENT "@script@" @ONLY)
file(SHA256 ${CMAKE_CURRENT_BINARY_DIR}/report.js checksum)
file(CONFIGURE OUTPUT report.js.sha256 CONTENT "@checksum@" @ONLY)
jitscope_embed(jitscope_report reportScript ${CMAKE_CURRENT_BINARY_DIR}/report.js)
jitscope_embed(jitscope_report reportScriptChecksum ${CMAKE_CURRENT_BINARY_DIR}/report.js.sha256)
