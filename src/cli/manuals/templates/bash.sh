# Completes strobo's arguments. It needs the bash-completion package.
# shellcheck shell=bash

# For the command $1, sets the kind of each of its `options` and `positionals`, and of the `rest`.
_strobo_describe() {
@BASH_CASES@
}

_strobo_offer() {
  local choices=${1#* } before=
  case $1 in
    file) _filedir ;;
    folder) _filedir -d ;;
    choice* | subcommand* | list*)
      [[ $1 == list* && $cur == *,* ]] && before=${cur%,*},
      mapfile -t COMPREPLY < <(compgen -P "$before" -W "$choices" -- "${cur#"$before"}")
      ;;
  esac
}

# The profiled command begins at words[$1]. _command_offset counts COMP_WORDS, which are also split at = and :.
_strobo_offer_command() {
  local before offset
  printf -v before %s "${words[@]:0:$1}"
  for ((offset = 0; ${#before} > 0 && offset < COMP_CWORD; ++offset)); do before=${before:${#COMP_WORDS[offset]}}; done
  _command_offset "$offset"
}

_strobo() {
  # shellcheck disable=SC2034 # _init_completion sets prev.
  local cur prev words cword
  _init_completion -n =: || return

  local -A options
  local positionals rest path=strobo position=0 awaited=flag takes_options=yes index word kind
  _strobo_describe "$path"
  for ((index = 1; index < cword; ++index)); do
    word=${words[index]} kind=${positionals[position]-$rest}
    if [[ $awaited != flag && ($awaited != optional || $word != -*) ]]; then
      awaited=flag
    elif [[ $takes_options && $word == -- ]]; then
      awaited=flag takes_options=
    elif [[ $takes_options && $word == -?* ]]; then
      awaited=${options[$word]-flag}
    elif [[ $kind == command ]]; then
      _strobo_offer_command "$index"
      return
    elif [[ $kind == subcommand* && "${kind#subcommand} " == *" $word "* ]]; then
      path+=_$word position=0
      _strobo_describe "$path"
    else
      ((++position))
    fi
  done

  kind=${positionals[position]-$rest}
  if [[ $awaited != flag && $awaited != optional ]]; then
    _strobo_offer "$awaited"
  elif [[ $takes_options && $cur == --*=* ]]; then
    kind=${options[${cur%%=*}]-text} cur=${cur#*=}
    _strobo_offer "$kind"
  elif [[ $takes_options && $cur == -* ]]; then
    _strobo_offer "choice ${!options[*]}"
  elif [[ $kind == command ]]; then
    _strobo_offer_command "$cword"
  else
    _strobo_offer "$kind"
  fi
}

complete -F _strobo strobo
