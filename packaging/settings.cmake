# Only the package has /etc/gyre/gyre.toml, since dpkg keeps a user's changes to it and `cmake --install` would not.
unset(ENV{DESTDIR})  # CPack leaves it at the last component that it staged.
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})
file(INSTALL "${CMAKE_CURRENT_LIST_DIR}/gyre.toml" DESTINATION "${CPACK_TEMPORARY_DIRECTORY}/program/etc/gyre"
  MESSAGE_NEVER)
