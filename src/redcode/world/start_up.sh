# Runs in an interactive shell. It reads the start-up files, and prints what they defined, as records that end in NUL.
exec 9>&1 >&2
set +H

__report() {
    builtin set +eux
    builtin local __name
    while IFS= builtin read -r __name; do
        builtin printf 'variable %s %s\0' "$__name" "${!__name}"
    done <<< "$(builtin compgen -e)"
    while IFS= builtin read -r __name; do
        [[ ! $__name ]] || builtin printf 'function %s %s\0' "$__name" "$(builtin declare -f -- "$__name")"
    done <<< "$(builtin compgen -A function)"
    # Scripts expand no aliases. One that only adds options to a program, as `rm -i` does, is meant for a person.
    for __name in "${!BASH_ALIASES[@]}"; do
        if [[ $__name =~ ^[[:alpha:]][[:alnum:]_.-]*$ && "${BASH_ALIASES[$__name]} " != "$__name "* ]] &&
            [[ ! $(builtin type -P -- "$__name") || $__name != *grep ]]; then
            builtin printf 'function %s %s() { eval %q '\''"$@"'\''; }\0' "$__name" "$__name" "${BASH_ALIASES[$__name]}"
        fi
    done
    builtin printf 'end\0'
} >&9

# A file may end the shell or hand over to another, as `exec zsh` does. What it has defined by then still counts.
trap __report EXIT
exec() { ((!$#)) || builtin exit; }

# A distribution's profile sets PATH afresh, which would undo the image's own.
__reset='^[[:space:]]*(export )?PATH="?/usr/(local/)?s?bin:[^$]*$'
if [[ -r /etc/profile ]]; then
    . <(while IFS= read -r __line || [[ $__line ]]; do
        if [[ $__line =~ $__reset ]]; then echo :; else printf '%s\n' "$__line"; fi
    done < /etc/profile)
fi
for __file in ~/.bash_profile ~/.bash_login ~/.profile; do
    if [[ -r $__file ]]; then
        __profile=$(< "$__file")
        . "$__file"
        break
    fi
done
if [[ -r ~/.bashrc && ${__profile-} != *bashrc* ]]; then . ~/.bashrc; fi
if [[ ${BASH_ENV-} ]]; then eval ". \"$BASH_ENV\""; fi
__report
trap - EXIT
