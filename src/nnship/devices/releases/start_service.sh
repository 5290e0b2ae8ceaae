# Installs and starts $unit from $text, and watches it for $seconds. It follows units.sh; $name is the application's.
for file in "$units/nnship-$name.service" "$units/nnship-$name"-??????.service; do
    prefix_of "$file"
    # Its prefix has been moved here, or removed.
    case $named in /*) [ -e "$named/current" ] || own="$own ${file##*/}" ;; esac
done
for other in $own; do [ "$other" = "$unit" ] || remove "$other" || exit 1; done
if [ "$(cat "$units/$unit" 2>/dev/null)" != "$text" ] || [ ! -e "$units/$target.wants/$unit" ]; then
    mkdir -p "$units" && printf '%s\n' "$text" >"$units/.$unit" && mv -f "$units/.$unit" "$units/$unit" || exit 1
    ctl enable --quiet "$unit" || exit 1
    sync -f "$units" 2>/dev/null || sync
fi
ctl reset-failed "$unit" 2>/dev/null
ctl stop "$unit" || exit 1
echo "Began=$(date +%s)"
ctl start "$unit" || exit 1
pid=$(ctl show -p MainPID --value "$unit")
echo "FirstPID=$pid"
watched=0
while [ $watched -lt $seconds ] && [ -d "/proc/$pid" ]; do
    sleep 1
    watched=$((watched + 1))
    echo "Watched=$watched"
done
show "$unit"
