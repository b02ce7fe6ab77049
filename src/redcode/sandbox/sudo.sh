#!/bin/bash -p
# sudo for root. Other users get the real one.
#
# The real one fails without /etc/sudoers, /etc/passwd or /etc/shadow, and where root is the only id.
# To run a command as root, this one reads no file and runs no other program. It keeps the caller's
# environment, which is why its own variables have a prefix.

[ "$EUID" = 0 ] || exec /usr/libexec/sudo/sudo "$@"

fail() {
    printf 'sudo: %s\n' "$1" >&2
    exit 1
}

usage() {
    echo 'usage: sudo -h | -K | -k | -V | -v | -l [command]'
    echo 'usage: sudo [-bEHnS] [-D directory] [-g group] [-u user] [VAR=value] [-i | -s] [command [arg ...]]'
}

# Takes an option's letter, and its value if it has one.
apply() {
    case $1 in
        u | U) case $2 in root | '#0') ;; *) _sudo_user=$2 ;; esac ;;
        g) case $2 in root | '#0') ;; *) _sudo_group=$2 ;; esac ;;
        D) _sudo_folder=$2 ;;
        i) _sudo_shell=-l ;;
        s) _sudo_shell=--norc ;;
        l) _sudo_list=1 ;;
        b) _sudo_background=1 ;;
        k | K | v) _sudo_may_be_bare=1 ;;
        h) usage; exit 0 ;;
        V) echo 'Sudo version 1.9.13p3'; exit 0 ;;
        # Root is never asked for a password, so -S leaves standard input to the command.
        A | B | C | E | H | N | n | P | p | S | T) ;;
        *) printf "sudo: invalid option -- '%s'\n" "$1" >&2; usage >&2; exit 1 ;;
    esac
}

letter_of() {
    case $1 in
        --askpass) _sudo_letter=A ;;
        --background) _sudo_letter=b ;;
        --bell) _sudo_letter=B ;;
        --chdir) _sudo_letter=D ;;
        --close-from) _sudo_letter=C ;;
        --command-timeout) _sudo_letter=T ;;
        --group) _sudo_letter=g ;;
        --help) _sudo_letter=h ;;
        --list) _sudo_letter=l ;;
        --login) _sudo_letter=i ;;
        --no-update) _sudo_letter=N ;;
        --non-interactive) _sudo_letter=n ;;
        --other-user) _sudo_letter=U ;;
        --preserve-env) _sudo_letter=E ;;
        --preserve-groups) _sudo_letter=P ;;
        --prompt) _sudo_letter=p ;;
        --remove-timestamp) _sudo_letter=K ;;
        --reset-timestamp) _sudo_letter=k ;;
        --set-home) _sudo_letter=H ;;
        --shell) _sudo_letter=s ;;
        --stdin) _sudo_letter=S ;;
        --user) _sudo_letter=u ;;
        --validate) _sudo_letter=v ;;
        --version) _sudo_letter=V ;;
        *) fail "unrecognized option '$1'" ;;
    esac
}

is_assignment() {
    case ${1%%=*} in "$1" | '' | [0-9]* | *[!A-Za-z0-9_]*) return 1 ;; esac
}

# As sudo's secure_path does, this finds the system's programs whatever the caller has done to PATH.
export PATH="${PATH:+$PATH:}/usr/sbin:/usr/bin" HOME=/root USER=root LOGNAME=root SUDO_USER=root SUDO_UID=0 SUDO_GID=0

while [ $# -gt 0 ]; do
    case $1 in
        --) shift; break ;;
        --*=*) letter_of "${1%%=*}"; apply "$_sudo_letter" "${1#*=}"; shift; continue ;;
        --*) letter_of "$1"; _sudo_rest=$_sudo_letter ;;
        -?*) _sudo_rest=${1#-} ;;
        *) is_assignment "$1" || break; export "$1"; shift; continue ;;
    esac
    shift
    while [ -n "$_sudo_rest" ]; do
        _sudo_letter=${_sudo_rest%"${_sudo_rest#?}"}
        _sudo_rest=${_sudo_rest#?}
        case $_sudo_letter in
            [CDgpTUu])
                if [ -z "$_sudo_rest" ]; then
                    [ $# -gt 0 ] || fail "option requires an argument -- '$_sudo_letter'"
                    _sudo_rest=$1
                    shift
                fi
                apply "$_sudo_letter" "$_sudo_rest"
                _sudo_rest=
                ;;
            *) apply "$_sudo_letter" ;;
        esac
    done
done
while is_assignment "$1"; do
    export "$1"
    shift
done

if [ -n "$_sudo_user$_sudo_group" ]; then
    _sudo_user=${_sudo_user:-root}
    _sudo_entry=$(getent passwd "${_sudo_user#\#}") || fail "unknown user $_sudo_user"
    IFS=: read -r USER _ _sudo_uid _sudo_gid _ HOME _ <<< "$_sudo_entry"
    LOGNAME=$USER
    if [ -n "$_sudo_group" ]; then
        _sudo_entry=$(getent group "${_sudo_group#\#}") || fail "unknown group $_sudo_group"
        IFS=: read -r _ _ _sudo_gid _ <<< "$_sudo_entry"
    fi
fi

[ "$_sudo_shell" != -l ] || _sudo_folder=${_sudo_folder:-$HOME}
if [ -n "$_sudo_folder" ]; then
    cd -- "$_sudo_folder" 2>/dev/null || fail "unable to change directory to $_sudo_folder"
fi

if [ -n "$_sudo_shell" ]; then
    [ $# -eq 0 ] || set -- -c '"$@"' bash "$@"
    set -- /bin/bash "$_sudo_shell" "$@"
elif [ $# -eq 0 ]; then
    if [ -n "$_sudo_list" ]; then
        printf 'User root may run the following commands on workstation:\n    (ALL : ALL) ALL\n'
    elif [ -z "$_sudo_may_be_bare" ]; then
        usage >&2
        exit 1
    fi
    exit 0
fi

# Not `command -v`, which would also find the shell's builtins and this script's functions.
case $1 in
    */*) [ -f "$1" ] && [ -x "$1" ] && _sudo_program=$1 ;;
    *)
        _sudo_rest=$PATH:
        while [ -n "$_sudo_rest" ] && [ -z "$_sudo_program" ]; do
            _sudo_try=${_sudo_rest%%:*}/$1
            _sudo_rest=${_sudo_rest#*:}
            [ -f "$_sudo_try" ] && [ -x "$_sudo_try" ] && _sudo_program=$_sudo_try
        done
        ;;
esac
[ -n "$_sudo_program" ] || fail "$1: command not found"

if [ -n "$_sudo_list" ]; then
    shift
    printf '%s\n' "$_sudo_program${*:+ $*}"
    exit 0
fi

[ -z "$_sudo_user" ] || set -- setpriv "--reuid=$_sudo_uid" "--regid=$_sudo_gid" --init-groups -- "$@"
if [ -n "$_sudo_background" ]; then
    (exec "$@") &
else
    exec -- "$@"
fi
