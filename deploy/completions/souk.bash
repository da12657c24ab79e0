# Completion for bash. The candidates come from souk itself.
# shellcheck shell=bash

_souk() {
  local typed=${COMP_LINE:0:COMP_POINT} words offer candidate
  # COMP_WORDS is also split at = and @.
  # shellcheck disable=SC2162 # a backslash keeps a space within its word
  read -a words <<<"$typed"
  [[ $typed == *[^\\][[:space:]] ]] && words+=("")
  COMPREPLY=()
  {
    read -r offer
    while IFS=$'\t' read -r candidate _; do
      # Bash replaces only $2, the end of the word.
      printf -v candidate %q "${candidate:${#words[-1]}-${#2}}"
      COMPREPLY+=("$candidate")
    done
  } < <("${1/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)
  case $offer in
    files) compopt -o default ;;
    programs)
      compopt -o filenames
      mapfile -t COMPREPLY < <(compgen -c -- "$2")
      ;;
  esac
}

complete -F _souk souk
