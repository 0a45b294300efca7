# Bash completion for fabricsim. Every word comes from the program itself.
# shellcheck shell=bash

_fabricsim_commands() {
    "$1" --help | awk 'NR > 4 && /^$/ { exit } NR > 4 { print $1 }'
}

# Dotted keys, but for those under a name or in a list.
_fabricsim_keys() {
    "$1" settings | awk -F '`' '
        /^## / { part = $0 == "## Top level" ? "" : substr($0, 4) "." }
        /^\| `/ && part !~ /^(jobs|faults|expect)\./ && $2 !~ /\[/ { print part $2 "=" }'
}

_fabricsim() {
    local program=${1/#\~/$HOME} word=$2 previous=$3 command=${COMP_WORDS[1]} words
    if ((COMP_CWORD == 1)); then
        words="$(_fabricsim_commands "$program") --help --version"
    elif [[ $previous == --set ]]; then
        words=$(_fabricsim_keys "$program")
        compopt -o nospace 2>/dev/null
    elif [[ $word == -* ]]; then
        words=$("$program" "$command" --help 2>/dev/null | grep -oE '^  (-., )?--[a-z-]+' | tr -d ,)
    elif [[ $command == presets ]]; then
        words=$("$program" presets --csv | awk -F , 'NR > 1 { print $2 }')
    elif [[ $command == settings ]]; then
        words=$("$program" settings | awk '$1 == "##" && NF == 2 { print $2 }')
    fi
    mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$word")
}

# With no word to offer, files' names are completed.
complete -o default -F _fabricsim fabricsim
