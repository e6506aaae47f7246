# shellcheck shell=bash
# Completion for perfregion, which works out the offer itself. Needs the package bash-completion.
_perfregion() {
    # shellcheck disable=SC2034 # _init_completion sets all four
    local cur prev words cword lines kind number
    _init_completion -n =: || return
    mapfile -t lines < <("${1/#\~\//$HOME/}" complete "${words[@]:1:cword}" 2>/dev/null)
    read -r kind number <<<"${lines[0]-}"
    if [ "$kind" = program ]; then
        # COMP_WORDS is also split at = and :, so the program may come later there.
        local before index=0
        printf -v before %s "${words[@]:0:number}"
        while [ -n "$before" ] && ((index < COMP_CWORD)); do
            before=${before:${#COMP_WORDS[index]}}
            index=$((index + 1))
        done
        _command_offset "$index"
        return
    fi
    local kept=${cur:0:number}
    cur=${cur:number}
    lines=("${lines[@]:1}")
    case $kind in
    words) mapfile -t COMPREPLY < <(compgen -W "${lines[*]%%$'\t'*}" -- "$cur") ;;
    files) _filedir ;;
    directories) _filedir -d ;;
    pids) _pids ;;
    esac
    COMPREPLY=("${COMPREPLY[@]/#/${kept##*[=:]}}")
}
complete -F _perfregion perfregion
