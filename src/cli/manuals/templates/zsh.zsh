#compdef strobo

_strobo__offer() {
  local -a subcommands=("$@")
  _describe -t commands command subcommands
}

# Goes on with the subcommand of the function $1 that the words now begin with.
_strobo__descend() {
  local next=$1_$words[1]
  (( $+functions[$next] )) && $next
}

# The profiled command. A dash before it begins one of our options.
_strobo__command() {
  [[ $CURRENT != 1 || $PREFIX != -* ]] && _normal
}

@ZSH_FUNCTIONS@
_strobo "$@"
