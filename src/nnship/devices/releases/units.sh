# Finds the account's systemd, and the units of one prefix, which name it in their first line. The caller sets $prefix.
uid=$(id -u)
scope=system target=multi-user.target units=/etc/systemd/system
if [ "$uid" != 0 ]; then
    scope=user target=default.target units=$HOME/.config/systemd/user
    export XDG_RUNTIME_DIR=/run/user/$uid
fi
ctl() { systemctl --$scope --no-ask-password "$@" </dev/null; }
prefix_of() { named=; { IFS= read -r named <"$1"; } 2>/dev/null; named=${named#"# nnship: "}; }
own=
for file in "$units"/nnship-*.service; do
    prefix_of "$file"
    if [ "$named" -ef "$prefix" ]; then own="$own ${file##*/}"; fi
done
remove() {
    ctl disable --quiet --now "$1" && rm -f "$units/$1" && ctl daemon-reload
}
show() {
    echo "Unit=$1"
    ctl show -p ActiveState -p SubState -p NRestarts -p MainPID -p ExecMainStartTimestamp -p UnitFileState "$1"
}
