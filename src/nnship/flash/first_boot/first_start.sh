# Runs once, as the board's account, in a release that came on the card. The variables above this text describe it.
# The release goes live, with its service, only if the built-in model is right and the health command passes.
set -e
mkdir -p "$job/out"
bin/nnship-runner run --protocol 1 --backends "$backends" --cases "$cases" --timeout 300 "$job"
set -- $(cd "$job/out" && od -An -v -td1 $outputs)
for wanted in $answers; do
    if [ $# = 0 ] || [ $(($1 - wanted)) -gt $steps ] || [ $((wanted - $1)) -gt $steps ]; then
        echo "the built-in model gives a wrong answer, so the service was not started"
        exit 1
    fi
    shift
done
(. ./env.sh && exec timeout "$seconds" sh -ec "$health")

units=$HOME/.config/systemd/user
mkdir -p "$units/default.target.wants"
printf %s "$text" >"$units/$unit"
ln -sf "../$unit" "$units/default.target.wants/"
ln -s "releases/${PWD##*/}" ../../current
