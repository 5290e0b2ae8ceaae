# Holds the board for as long as lines keep arriving. The caller sets $owner and $period.
claim "$owner" || exit 1
# Each contender claims first and looks second, so two can never both go on. A dead claim's last step may have just
# claimed too, so removing one means looking again.
again=yes
while [ "$again" ]; do
    again=
    for other in .nnship/locks/*; do
        [ "$other" = "$mine" ] && continue
        if alive "$other"; then rm "$mine"; echo "busy ${other#*locks/*.*.*.}"; exit 0; fi
        rm -f "$other" || exit 1
        again=yes
    done
done
for left in .nnship/work/*; do [ -e "$left" ] || [ -h "$left" ] && rm -rf "$left"; done
beat=.nnship/work/beat-$$
true >$beat
# On a slow link the beats queue behind an upload, so files that are still growing count as a beat.
watch() {
    size=
    while sleep $period; do
        before=$size size=$(du -sk .nnship/work)
        rm $beat || [ "$size" != "$before" ] || break
    done
    alive "$mine" && kill -KILL $$
}
watch </dev/null >/dev/null 2>&1 &
echo "held $mine"
while read -r _; do true >$beat; echo; done
kill $!
rm -f "$mine" $beat
