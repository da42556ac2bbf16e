# shellcheck shell=bash
# Bash completion for perfdecode. Commands and options come from --help, so they are never stale.

_perfdecode() {
    local program=$1 word=$2 before=$3 commands command='' given choices
    if [[ $before == = ]]; then
        before=${COMP_WORDS[COMP_CWORD - 2]}
    elif [[ $word == = ]]; then
        word=
    fi
    commands=$("$program" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    for given in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ ! $command ]] && grep -qxF -- "$given" <<<"$commands"; then command=$given; fi
    done

    COMPREPLY=()
    case $before in
    -o | --output | --kallsyms) return ;; # the shell offers file names
    --symbols)
        compopt -o filenames +o default 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -d -- "$word")
        return
        ;;
    --weight) choices="period samples" ;;
    --type) choices="SAMPLE MMAP MMAP2 COMM FORK EXIT LOST LOST_SAMPLES SWITCH KSYMBOL BPF_EVENT AUX" ;;
    *)
        if [[ $word == -* ]]; then
            choices=$("$program" "${command:-summary}" --help 2>/dev/null |
                sed -n 's/^ *\(-., \)\?\(--[a-z-]*\).*/\2/p')
        elif [[ ! $command ]]; then
            choices=$commands
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "${choices:-}" -- "$word")
    # With no command yet, the word may as well be the input.
    if [[ ! $command && $word != -* && ${#COMPREPLY[@]} -gt 0 ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
    fi
}

complete -o default -F _perfdecode perfdecode
