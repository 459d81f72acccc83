install(FILES flowcurve-studio.desktop DESTINATION share/applications)
install(FILES flowcurve.xml DESTINATION share/mime/packages)
install(FILES ${PROJECT_SOURCE_DIR}/resources/icons/flowcurve.svg DESTINATION share/icons/hicolor/scalable/apps)
install(FILES org.flowcurve.studio.metainfo.xml DESTINATION share/metainfo)
