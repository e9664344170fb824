heddle_layer(frontend ir)

pkg_check_modules(DECOMPRESSORS REQUIRED IMPORTED_TARGET libzstd liblz4)
target_link_libraries(heddle_frontend PRIVATE PkgConfig::DECOMPRESSORS)
