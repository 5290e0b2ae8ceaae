# Ends the processes that were started in the release $folder and have no terminal, and prints how many there were.
find_them() {
    pids=
    for file in $(grep -lsF -e "NNSHIP_RELEASE=$folder" /proc/[0-9]*/environ); do
        { read -r stat <"${file%/*}/stat"; } 2>/dev/null || continue
        set -- ${stat%% *} ${stat##*) }
        [ "$6" = 0 ] && pids="$pids $1"
    done
    [ "$pids" ]
}
find_them || { echo 0; exit 0; }
set -- $pids
echo $#
kill $pids 2>/dev/null
for _ in 1 2 3 4 5 6 7 8 9 10; do find_them || exit 0; sleep 1; done
kill -KILL $pids 2>/dev/null
true
