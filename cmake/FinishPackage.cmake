# Run by CPack on the installed tree, before that is packed.
set(tree ${CPACK_TEMPORARY_DIRECTORY})

if(CPACK_GENERATOR STREQUAL "DEB")
  # Debian's zsh has a directory of its own for packages.
  file(RENAME ${tree}/usr/share/zsh/site-functions ${tree}/usr/share/zsh/vendor-completions)
  # With this, `snakemake --profile souk` finds it.
  file(MAKE_DIRECTORY ${tree}/etc/xdg/snakemake)
  file(CREATE_LINK ../../../usr/share/souk/snakemake ${tree}/etc/xdg/snakemake/souk SYMBOLIC)
  return()
endif()

file(GLOB programs ${tree}/bin/*)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES ${CPACK_SOUK_HOST_LIBRARIES})
file(COPY ${libraries} DESTINATION ${tree}/lib/souk FOLLOW_SYMLINK_CHAIN)
