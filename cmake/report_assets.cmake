# Adds the report's page, style and script to a target, as the strings that jit/report/assets.h declares.

function(vjit_embed_report_assets target)
  set(page ${PROJECT_SOURCE_DIR}/jit/report/page)
  set(generated ${PROJECT_BINARY_DIR}/generated/report_assets.cpp)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/report_assets.cpp.in ${generated} @ONLY)
  set_property(SOURCE ${generated} PROPERTY OBJECT_DEPENDS ${page}.html ${page}.css ${page}.js)
  target_sources(${target} PRIVATE ${generated})
endfunction()
