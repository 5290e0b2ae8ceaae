# A claim on the board is an empty file named BOOT.PID.START.OWNER, so it takes no space, and it holds only while
# that very process lives. These run in the prefix.
read -r boot </proc/sys/kernel/random/boot_id
identify() {
    stat=
    { read -r stat </proc/$1/stat; } 2>/dev/null
    set -- $1 ${stat##*) }
    identity=$boot.$1.${21}
    [ "$stat" ] && [ "$2" != Z ]
}
alive() {
    pid=${1#*locks/*.}
    identify ${pid%%.*} && [ "${1#*locks/$identity.}" != "$1" ]
}
claim() {
    identify $$
    mine=.nnship/locks/$identity.$1
    true >"$mine"
}
