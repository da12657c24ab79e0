# Installs what goes with the programs. The paths are those that the shells and systemd search under /usr,
# /usr/local and ~/.local.
install(FILES completions/souk.bash DESTINATION share/bash-completion/completions RENAME souk)
install(FILES completions/souk.fish DESTINATION share/fish/vendor_completions.d)
install(FILES completions/_souk DESTINATION share/zsh/site-functions)
install(FILES systemd/system/souk.service systemd/souk.slice DESTINATION lib/systemd/system)
install(FILES systemd/user/souk.service systemd/souk.slice DESTINATION share/systemd/user)
install(FILES systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME souk.conf)
install(DIRECTORY snakemake DESTINATION share/souk USE_SOURCE_PERMISSIONS)
install(DIRECTORY ../docs DESTINATION share/doc/souk)
install(FILES ../README.md ../CHANGELOG.md DESTINATION share/doc/souk)

# Each program writes its own man page.
foreach(program souk souk-sim)
  add_custom_command(OUTPUT ${program}.1 COMMAND ${program} --manual > ${program}.1 DEPENDS ${program})
  list(APPEND pages ${CMAKE_CURRENT_BINARY_DIR}/${program}.1)
endforeach()
add_custom_target(souk_manuals ALL DEPENDS ${pages})
install(FILES ${pages} DESTINATION share/man/man1)
