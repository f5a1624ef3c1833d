#!/bin/sh
# What the marketplace's plugins start: `run.sh hook|before-tool|set-up|mcp HOST`.
# A plugin brings files only, so until set_up.py has installed holdover, this answers in its place.

job=$1
host=$2
here=${0%/*}
state=$HOME/.local/share/holdover/plugin # Not by XDG_DATA_HOME, which Codex keeps from its MCP servers.
python=
[ -r "$state/python" ] && IFS= read -r python <"$state/python"

hook='import holdover.hook as h, sys; h.main(sys.argv[1:])'
no_python="holdover needs Python 3.11 to 3.14, and found none on the PATH. Install one, then start a new session."

# Prints the path of an interpreter for the scripts beside this one. If it is too new for holdover's libraries, set_up.py
# finds them another. It is asked from /, since pyenv and its like choose by the working folder.
find_python() (
    cd / || exit
    for name in python3 python3.14 python3.13 python3.12 python3.11 python "$python"; do
        "$name" -I -c 'import sys; assert sys.version_info >= (3, 11); print(sys.executable)' 2>/dev/null </dev/null && exit
    done
    exit 1
)

# Codex runs both a plugin's hooks and those that `holdover install` wrote, so the plugin's give way. It keeps this
# folder at CODEX_HOME/plugins/cache/MARKETPLACE/PLUGIN/VERSION/plugins. Claude Code loads only the plugin.
is_wired_directly() {
    [ "$host" = codex ] && grep -Eqs '(-m|import) holdover\.hook .*codex' "$here/../../../../../../hooks.json"
}

# Below, -B matters: a new file in the plugin's folder would make Codex distrust its hooks.
if [ "$job" = mcp ]; then
    [ -x "$python" ] || python=$(find_python)
    [ -x "$python" ] && exec "$python" -I -B "$here/server.py" "$host" "$state"
    echo "$no_python" >&2
    exit 1
elif is_wired_directly; then
    cat >/dev/null # Or the host would get a broken pipe.
elif [ "$job" = set-up ]; then
    cat >/dev/null
    if found=$(find_python); then
        "$found" -I -B "$here/set_up.py" "$host" "$state"
    else
        printf '{"systemMessage": "%s"}\n' "$no_python"
    fi
elif [ "$job" = before-tool ] && [ -x "$python" ]; then
    exec "$python" -I -c 'import holdover.before_tool as t; t.main()' "$host"
elif [ "$job" = before-tool ]; then
    [ "$(grep -c '"cursor_version":')" = 0 ] || exit 1 # As holdover.before_tool does.
elif [ -e "$state/notice" ]; then
    # How the set-up ended is told once. A hook gives one answer, so that waits for a prompt that gets no other.
    payload=$(cat)
    answer=$([ -x "$python" ] && printf %s "$payload" | "$python" -I -c "$hook" "$host")
    case $answer:$payload in
    :*'"UserPromptSubmit"'*) cat "$state/notice" 2>/dev/null && rm -f "$state/notice" ;;
    *) printf %s "$answer" ;;
    esac
elif [ -x "$python" ]; then
    exec "$python" -I -c "$hook" "$host"
else
    cat >/dev/null
fi
exit 0
