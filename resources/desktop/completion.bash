# shellcheck shell=bash
# Completion for jitscope. The build appends _jitscope_describe, which it makes from the program's commands.

# Joins what bash has split at = and :, up to the cursor.
_jitscope_words() {
    local line=${COMP_LINE:0:COMP_POINT} piece
    for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        if [[ ${#words[@]} == 0 || $line == [[:space:]]* ]]; then words+=(""); fi
        line=${line#"${line%%[![:space:]]*}"}
        words[-1]+=${line:0:${#piece}}
        line=${line:${#piece}}
    done
}

_jitscope() {
    # `values` says what follows an option, or stands at a position: "<path>", "<name=path>" or a list of words.
    local -A values=()
    local words=() commands="" options="" word option="" position=1 first=1
    _jitscope_words
    _jitscope_describe ""
    if [[ ${#words[@]} -gt 2 && " $commands " == *" ${words[1]} "* ]]; then
        _jitscope_describe "${words[1]}"
        first=2
    fi
    for word in "${words[@]:first:${#words[@]}-first-1}"; do
        if [[ $option ]]; then
            option=""
        elif [[ $word != -* ]]; then
            position=$((position + 1))
        elif [[ ${values[$word]+given} ]]; then
            option=$word
        fi
    done

    local current=${words[-1]}
    if [[ ! $option && $current == --*=* ]]; then
        option=${current%%=*}
        current=${current#*=}
    fi
    local offer=${values[${option:-$position}]:-}
    if [[ ! $option && $current == -* ]]; then
        offer=$options
    elif [[ ${#words[@]} == 2 && ! $option ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current")
        [[ ${#COMPREPLY[@]} == 0 ]] || offer=$commands
    fi
    case $offer in
    "<path>") compopt -o default ;;
    "<name=path>") [[ $current != *=* ]] || compopt -o default ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$current") ;;
    esac
}

complete -F _jitscope jitscope
