# What `cmake --install` lays out. The packages are all made from this.
if(SKBUILD)  # A wheel.
  set(programs ${SKBUILD_SCRIPTS_DIR})
  set(texts ${SKBUILD_METADATA_DIR}/licenses)
elseif(WIN32)
  set(programs .)
  set(texts .)
else()
  set(programs bin)
  set(texts share/doc/gpuvigil)
  install(FILES service/gpuvigil.desktop DESTINATION share/applications)
  install(FILES web/icon.svg DESTINATION share/icons/hicolor/scalable/apps RENAME gpuvigil.svg)
endif()

install(TARGETS gpuvigil DESTINATION ${programs})
if(WIN32)
  install(TARGETS gpuvigilw DESTINATION ${programs})
endif()

if(GPUVIGIL_LIBRARY_SOURCES)
  install(DIRECTORY ${GPUVIGIL_LIBRARY_SOURCES}/licences DESTINATION ${texts})
endif()
if(NOT SKBUILD)
  install(FILES LICENSE NOTICES.md README.md DESTINATION ${texts})
  # With the files that the docs link to.
  install(DIRECTORY docs DESTINATION ${texts})
  install(FILES service/alerts.yml DESTINATION ${texts}/service)
  install(FILES schema/report.schema.json DESTINATION ${texts}/schema)
endif()
